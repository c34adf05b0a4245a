"""Folders of pictures as people leave them, and other slips that must not pass in silence."""

import cv2
import numpy as np
import pytest

from samples import rows, write
from uav_detect.io.airframe_files import load_airframe
from uav_detect.io.sources import open_source
from uav_detect.settings import Settings

LENS = "image_width: 64\nimage_height: 48\ncamera_matrix: [60, 0, 32, 0, 60, 24, 0, 0, 1]\n"
LENS += "distortion_coefficients: [0, 0, 0, 0, 0]\n"


def folder(root, names, size=(48, 64)):
    for index, name in enumerate(names):
        cv2.imwrite(str(root / f"{name}.png"), np.full((*size, 3), index, np.uint8))
    return root


def read(root, **options):
    with open_source(str(root), **options) as source:
        return [(x.number, round(x.stamp_ns / 1e8), x.file[:-4]) for x in source.shots]


@pytest.mark.parametrize("copy", ["f2 - Copy", "f2 copy 2", "f2 (1)", "f2 - Kopie (2)"])
def test_a_file_managers_copy_is_no_frame_but_is_a_still(tmp_path, warned, copy):
    folder(tmp_path, ["f1", "f2", copy, "f3"])
    assert read(tmp_path, fps=10) == [(1, 0, "f1"), (2, 1, "f2"), (3, 2, "f3")]
    assert copy in " ".join(warned) and len(read(tmp_path, stills=True)) == 4


@pytest.mark.parametrize("step", [1, 5])
def test_a_missing_picture_leaves_a_gap_in_time_and_is_named(tmp_path, warned, step):
    folder(tmp_path, [f"f{n * step}" for n in range(1, 12) if n != 5])
    assert [x[1] for x in read(tmp_path, fps=10)] == [0, 1, 2, 3, *range(5, 11)]
    assert f"1 pictures are missing, the first after f{4 * step}.png" in " ".join(warned)


@pytest.mark.parametrize(
    "names", [["f1", "f7", "f9", "f30"], ["a1", "b2", "c4"], ["5", "10", "15"]]
)
def test_names_that_count_evenly_or_not_at_all_are_taken_as_they_come(tmp_path, warned, names):
    assert [x[1] for x in read(folder(tmp_path, names), fps=10)] == list(range(len(names)))
    assert not warned


def test_an_assumed_rate_is_said(tmp_path, warned):
    read(folder(tmp_path, ["f1", "f2"]))
    assert "--fps" in " ".join(warned)


def test_a_picture_of_another_size_is_named(cli, tmp_path):
    folder(folder(tmp_path, ["f1", "f2"]), ["f3"], (20, 20))
    given = ["--camera", write(tmp_path / "lens.yaml", LENS), "--airframe", "tello", "--fps", 5]
    cli("track", tmp_path, *given, "--out", tmp_path / "out", fails="frame 3 (f3.png)")


def test_locate_keeps_a_frame_0_and_doctor_reads_boxes_with_no_lens(cli, tmp_path):
    boxes = write(
        tmp_path / "boxes.csv", "frame,left,top,width,height\n0,20,20,20,8\n1,20,20,20,8\n"
    )
    given = ["--camera", write(tmp_path / "lens.yaml", LENS), "--airframe", "tello", "--fps", 5]
    cli("locate", boxes, *given, "--out", tmp_path / "out")
    assert [x["frame"] for x in rows(tmp_path / "out/tracks.csv")] == ["0", "1"]
    assert "boxes: 2, in 2 frames" in cli("doctor", "--boxes", boxes).out


def test_an_airframe_that_stands_on_end_is_doubted(warned):
    load_airframe(Settings(airframe_size=(0.52, 0.52, 0.13)))
    assert not warned
    load_airframe(Settings(airframe_size=(0.13, 0.52, 0.52)))
    assert "length, width, height" in " ".join(warned)
