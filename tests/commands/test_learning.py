"""simulate and label."""

import json

import cv2
import numpy as np
import pytest

from samples import (
    AIRFRAME,
    SAMPLE,
    blank_flight,
    box_of,
    flight,
    metrics,
    rows,
    sample_boxes,
)
from uav_detect.io.sources import open_source
from uav_detect.learn.datasets import split_recordings
from uav_detect.learn.pictures import Label, Picture
from uav_detect.records import Appearance, Box
from uav_detect.simulate.multirotors import STYLES, multirotor
from uav_detect.simulate.takes import Take, protocol


@pytest.mark.parametrize("options", [[], ["--rectified", "--pattern", "agile"]])
def test_a_rendered_drone_is_where_its_truth_says(cli, tmp_path, opengl, options):
    cv2.imwrite(str(tmp_path / "green.png"), np.full((50, 50, 3), (0, 255, 0), np.uint8))
    cli(
        "simulate",
        "--out",
        tmp_path / "bag",
        "--seconds",
        0.3,
        "--backdrop",
        tmp_path / "green.png",
        "--airframe-seed",
        2,
        *options,
    )
    with open_source(str(tmp_path / "bag")) as source:
        for shot, truth in zip(source.shots, rows(tmp_path / "bag/truth.csv"), strict=True):
            left, top, width, height = cv2.boundingRect(
                (shot.pixels()[..., 1] < 170).astype(np.uint8)
            )
            assert (left - 0.5, top - 0.5, width, height) == pytest.approx(box_of(truth), abs=2)
    cli(
        "evaluate",
        tmp_path / "bag",
        "--boxes",
        tmp_path / "bag/truth.csv",
        "--airframe",
        "ardrone2",
        "--no-report",
        "--out",
        tmp_path / "out",
    )
    assert metrics(tmp_path / "out")["rms"]["height"] < 0.05


def test_the_same_seed_renders_the_same_flight(cli, tmp_path, opengl):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        cli("simulate", "--out", tmp_path / name, "--seconds", 0.1, "--seed", seed)
    first, again, other = ((tmp_path / name / "flight.mcap").read_bytes() for name in "abc")
    assert first == again != other


def test_the_protocols_hold_the_papers_flights():
    thesis = protocol("thesis", Take(AIRFRAME, "hull"))
    assert (
        len({(x.pattern, x.backdrop, x.rectified) for x in thesis.values()}) == 16
        and len(thesis) == 32
    )
    assert list(protocol("trackers", Take(AIRFRAME, "hull"))) == [
        "calm",
        "agile",
        "moving_background",
    ]


@pytest.mark.parametrize("style", STYLES)
def test_each_style_of_airframe_lies_within_its_extent(style):
    for seed in range(10):
        mesh = multirotor(np.random.default_rng(seed), style)
        assert (np.abs(mesh.vertices) <= mesh.extent / 2 + 1e-9).all() and mesh.faces.max() < len(
            mesh.vertices
        )


def test_mirroring_a_picture_mirrors_its_attitude():
    label = Label(Box(0, 0, 4, 2), Appearance(2, 1, 4, 0.6, -0.8, 0, 0.3))
    (mirrored,) = Picture(np.zeros((4, 10, 3), np.uint8), (label,)).mirrored().labels
    assert mirrored == Label(Box(5, 0, 4, 2), Appearance(7, 1, 4, -0.6, -0.8, 0, -0.3))


def test_labels_match_the_exact_boxes_in_both_formats(cli, tmp_path):
    cli("label", SAMPLE, "--airframe", "ardrone2", "--every", 10, "--out", tmp_path)
    coco = json.loads((tmp_path / "annotations/instances_train.json").read_text())
    assert len(coco["images"]) == 12 and cv2.imread(str(tmp_path / "contact_sheet.png")) is not None
    for image, entry in zip(coco["images"], coco["annotations"], strict=True):
        box = Box(*entry["bbox"])
        assert (
            Label(box).mapped(1, 1, -0.5, -0.5).box.iou(sample_boxes()[image["frame"] - 1]) > 0.85
        )
        shares = np.loadtxt(tmp_path / "labels/train" / image["file_name"].replace("jpg", "txt"))
        assert shares[1:] * (640, 360, 640, 360) == pytest.approx(
            (*box.centre, box.width, box.height), abs=0.01
        )
    assert all(x.labels[0].appearance for x in split_recordings([tmp_path])[0])


def test_label_skips_gaps_and_frames_out_of_view_and_holds_out_a_whole_flight(cli, tmp_path):
    for name in "abc":
        blank_flight(tmp_path / name, flight(), 1, hidden=(0.4, 0.8))
    given = [
        "label",
        *(tmp_path / name / "bag" for name in "abc"),
        "--airframe",
        "ardrone2",
        "--out",
    ]
    assert "skipped 10 in gaps" in cli(*given, tmp_path / "set").err
    assert {x.name[:5] for x in (tmp_path / "set/images/val").iterdir()} == {"bag-3"}
    cli(*given, tmp_path / "none", "--camera-mount", "0,0,0,0,0,0,1", fails="15 out of view")
