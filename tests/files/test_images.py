from contextlib import suppress
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from uav_detect.errors import InputError
from uav_detect.io.images import decode

BLUE, GREEN, RED = COLOUR = (40, 120, 200)
Y, U, V = 132, 81, 169


def message(encoding, pixels, padding=0, **changes):
    pixels = np.asarray(pixels)
    rows = np.pad(pixels.reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, padding)))
    fields = {
        "width": 4,
        "height": 4,
        "step": rows.shape[1],
        "is_bigendian": pixels.dtype.byteorder == ">",
    }
    return SimpleNamespace(encoding=encoding, data=rows.tobytes(), **fields | changes)


def tiled(pattern, times, dtype=np.uint8):
    return np.tile(np.array(pattern), times).astype(dtype)


@pytest.mark.parametrize("padding", [0, 6])
@pytest.mark.parametrize(
    ("encoding", "pixels"),
    [
        ("bgr8", tiled(COLOUR, (4, 4))),
        ("rgb8", tiled(COLOUR[::-1], (4, 4))),
        ("bgra8", tiled((*COLOUR, 255), (4, 4))),
        ("rgba8", tiled((RED, GREEN, BLUE, 255), (4, 4))),
        ("rgb16", tiled(np.array(COLOUR[::-1]) * 256, (4, 4), ">u2")),
        ("yuyv", tiled((Y, U, Y, V), (4, 2))),
        ("yuv422_yuy2", tiled((Y, U, Y, V), (4, 2))),
        ("yuv422", tiled((U, Y, V, Y), (4, 2))),
        ("bayer_rggb8", tiled([(RED, GREEN), (GREEN, BLUE)], (2, 2))),
        ("bayer_grbg8", tiled([(GREEN, RED), (BLUE, GREEN)], (2, 2))),
    ],
)
def test_each_encoding_gives_the_same_colour(encoding, pixels, padding):
    assert decode(message(encoding, pixels, padding)).astype(int) == pytest.approx(
        np.full((4, 4, 3), COLOUR), abs=3
    )


def test_twelve_bits_in_sixteen_are_not_black():
    assert decode(message("mono16", np.full((4, 4), 3200, np.uint16))).min() == 200


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_compressed_images_are_decoded(suffix):
    data = cv2.imencode(suffix, np.full((8, 8, 3), COLOUR, np.uint8))[1]
    assert decode(SimpleNamespace(format=suffix[1:], data=data))[4, 4].astype(int) == pytest.approx(
        COLOUR, abs=3
    )


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"step": 11}, "step of 11"),
        ({"height": 9}, "48 bytes"),
        ({"width": 10**5}, "8192"),
        ({"height": 0}, "4x0"),
    ],
)
def test_a_malformed_image_is_refused(changes, complaint):
    with pytest.raises(InputError, match=complaint):
        decode(message("bgr8", tiled(COLOUR, (4, 4)), **changes))


@given(
    st.sampled_from(["bgr8", "mono16", "yuyv", "bayer_bggr8", "32FC1"]),
    st.integers(0, 5),
    st.integers(0, 5),
    st.integers(0, 16),
)
def test_any_image_message_is_decoded_at_its_size_or_refused(encoding, width, height, step):
    with suppress(InputError):
        image = decode(
            SimpleNamespace(
                encoding=encoding,
                width=width,
                height=height,
                step=step,
                is_bigendian=0,
                data=bytes(step * height),
            )
        )
        assert image.shape == (height, width, 3)
