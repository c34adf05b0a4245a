import struct
import zlib
from contextlib import suppress
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from uav_detect.errors import InputError
from uav_detect.frame import ImageFrame, Window
from uav_detect.io.images import decode, frame, message_size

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
        ("uyvy", tiled((U, Y, V, Y), (4, 2))),
        ("bayer_bggr16", tiled(np.array([(BLUE, GREEN), (GREEN, RED)]) * 256, (2, 2), "<u2")),
        ("bayer_gbrg8", tiled([(GREEN, BLUE), (RED, GREEN)], (2, 2))),
        ("yuv422", tiled((U, Y, V, Y), (4, 2))),
        ("bayer_rggb8", tiled([(RED, GREEN), (GREEN, BLUE)], (2, 2))),
        ("bayer_grbg8", tiled([(GREEN, RED), (BLUE, GREEN)], (2, 2))),
    ],
)
def test_each_encoding_gives_the_same_colour(encoding, pixels, padding):
    assert decode(message(encoding, pixels, padding)).astype(int) == pytest.approx(
        np.full((4, 4, 3), COLOUR), abs=3
    )


@given(
    st.sampled_from(
        [("rgb8", 3), ("rgba8", 4), ("mono8", 1), ("mono16", 2), ("yuyv", 2), ("bayer_grbg8", 1)]
    ),
    st.lists(
        st.builds(Window, *[st.integers(-20, 50)] * 2, *[st.integers(1, 60)] * 4),
        min_size=1,
        max_size=3,
    ),
)
def test_converting_only_the_crops_gives_the_same_pixels(layout, windows):
    pixels = np.random.default_rng(0).integers(0, 256, (31, 40 * layout[1]), np.uint8)
    sent = message(layout[0], pixels, 2, width=40, height=31)
    lazy, whole = frame(sent, 0).crop(windows), ImageFrame.of(decode(sent)).crop(windows)
    assert all(map(np.array_equal, lazy, whole))


def compressed(suffix, form=""):
    data = cv2.imencode(suffix, np.full((8, 12, 3), COLOUR, np.uint8))[1].tobytes()
    return SimpleNamespace(format=form, data=data)


def test_a_compressed_images_colour_order_follows_its_format():
    forms = ("rgb8; png compressed bgr8", "rgb8; png compressed rgb8")
    assert [tuple(decode(compressed(".png", x))[0, 0]) for x in forms] == [COLOUR, COLOUR[::-1]]


@pytest.mark.parametrize(("suffix", "code"), [(".png", ">II"), (".jpg", ">HH")])
def test_a_huge_picture_is_refused_by_its_header_alone(suffix, code, monkeypatch):
    sent = compressed(suffix)
    assert message_size(sent) == (12, 8)
    small = struct.pack(code, *((12, 8) if suffix == ".png" else (8, 12)))
    sent.data = sent.data.replace(small, struct.pack(code, 30000, 30000))
    if suffix == ".png":
        sent.data = sent.data[:29] + zlib.crc32(sent.data[12:29]).to_bytes(4) + sent.data[33:]
    monkeypatch.delattr(cv2, "imdecode")
    with pytest.raises(InputError, match="30000x30000"):
        decode(sent)


@given(st.sampled_from([".png", ".jpg"]), st.integers(0, 700), st.binary(max_size=4), st.booleans())
def test_a_damaged_compressed_image_is_decoded_or_refused(suffix, at, junk, cut):
    sent = compressed(suffix)
    at %= len(sent.data)
    sent.data = sent.data[:at] + junk + (b"" if cut else sent.data[at + len(junk) :])
    with suppress(InputError):
        assert decode(sent).shape[1::-1] == message_size(sent)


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
