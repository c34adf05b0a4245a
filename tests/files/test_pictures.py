"""Pictures' order, encodings and limits, and boxes that do not fit them."""

import struct
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from samples import CAMERA_YAML, SAMPLE, boxes_text, sample_boxes, write
from uav_detect.errors import InputError
from uav_detect.io import images
from uav_detect.io.natural_order import in_natural_order
from uav_detect.records import Box


@pytest.mark.parametrize(
    "stems",
    [
        "99.95 100.0 100.05 100.1 100.15 100.2 101",
        "t_0.25 t_0.5 t_0.75 t_1.0",
        "1.000 1.050 1.100",
        "take1.2 take1.9 take1.10 take1.11 take2.1",
        "17.50000000 17.100000000 18.0",
        "a2 A10 b1",
    ],
)
def test_names_are_in_the_order_of_their_values(stems):
    paths = [Path(f"{x}.jpg") for x in stems.split()]
    assert in_natural_order(reversed(paths)) == paths


def message(encoding, rows):
    return SimpleNamespace(
        encoding=encoding,
        width=6,
        height=4,
        step=rows[0].nbytes,
        data=rows.tobytes(),
        is_bigendian=0,
    )


@pytest.mark.parametrize(("encoding", "colours"), [("nv12", (90, 240)), ("nv21", (240, 90))])
def test_semi_planar_red_is_red(encoding, colours):
    rows = np.uint8([[81] * 8] * 4 + [colours * 4] * 2)
    assert (
        np.abs(images.decode(message(encoding, rows)) - np.full((4, 6, 3), (0, 0, 255))).max() < 3
    )
    with pytest.raises(InputError, match="cannot have"):
        images.decode(message(encoding, rows[:4]))


def test_16uc1_is_grey():
    image = images.decode(message("16UC1", np.full((4, 6), 0x800, "<u2")))
    assert image.shape == (4, 6, 3) and (image == 128).all()


@pytest.mark.parametrize("suffix", [".tif", ".bmp", ".ppm", ".png", ".jpg", ".webp"])
def test_a_huge_picture_is_refused_before_it_is_decoded(monkeypatch, suffix):
    small, wide = (cv2.imencode(suffix, np.zeros((8, x, 3), np.uint8))[1] for x in (20, 9000))
    assert images.decode_file(small).shape == (8, 20, 3)
    monkeypatch.delattr(cv2, "imdecode")
    with pytest.raises(InputError, match="9000x8"):
        images.decode_file(wide)


def test_a_picture_beyond_pillows_own_limit_is_named_by_its_size():
    header = b"BM" + struct.pack("<IIIIiiHH", 0, 0, 54, 40, 30000, 30000, 1, 24) + bytes(24)
    with pytest.raises(InputError, match="30000x30000"):
        images.decode_file(header)


@pytest.mark.parametrize("command", ["locate", "evaluate"])
def test_boxes_in_a_networks_pixels_are_caught(cli, tmp_path, command):
    def run(lowered, **more):
        boxes = dict(enumerate(sample_boxes()[:40], 1))
        boxes |= {n: Box(boxes[n].left, 365, *boxes[n][2:]) for n in lowered}
        file = write(tmp_path / "det.txt", boxes_text(boxes))
        lens = ["--fps", 30, "--camera", write(tmp_path / "lens.yaml", CAMERA_YAML)]
        given = [file, *lens] if command == "locate" else [SAMPLE, "--boxes", file, "--no-report"]
        out = ["--airframe", "ardrone2", "--out", tmp_path / "out", "--overwrite"]
        return cli(command, *given, *out, **more).err

    assert "outside" not in run([]) and "1 of 40 boxes lie" in run([7])
    run(range(30, 41), fails="640x360")
