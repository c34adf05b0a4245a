import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from samples import (
    AIRFRAME,
    CAMERA,
    blank_flight,
    boxes_text,
    exact_box,
    flight,
    metrics,
    seen_at,
    write,
)
from uav_detect.geometry import poses
from uav_detect.io.parameter_files import read_parameters
from uav_detect.records import Box
from uav_detect.simulate.flights import MOUNT


def any_frame(seed, reach):
    rng = np.random.default_rng(seed)
    return poses.matrix((*rng.normal(0, reach, 3), *Rotation.random(random_state=seed).as_quat()))


def drawn(boxes, every, rng, pixels=0.4, wider=1.0):
    noisy = {
        n: Box(*rng.normal(Box.around(*x.centre, x.width * wider, x.height * wider), pixels))
        for n, x in boxes.items()
    }
    return boxes_text(dict(list(noisy.items())[::every]))


def calibrate(cli, folder, *arguments):
    said = cli(
        "calibrate",
        folder / "bag",
        "--boxes",
        folder / "det.txt",
        "--out",
        folder / "fit",
        *arguments,
    ).out
    return said, read_parameters(folder / "fit/params.yaml")


@pytest.mark.parametrize("every", [1, 8])
def test_a_labs_first_day_needs_no_mount_no_axes_and_no_clock(cli, tmp_path, every):
    turned = any_frame(1, 0.05), any_frame(2, 0.03)
    boxes = blank_flight(tmp_path, flight(), 15, turned=turned, mounted=False, delay_s=0.2)
    write(tmp_path / "det.txt", drawn(boxes, every, np.random.default_rng(0)))
    said, fitted = calibrate(cli, tmp_path, "--airframe", "ardrone2")
    mount = poses.inverse(poses.matrix(MOUNT)) @ turned[0] @ poses.matrix(fitted["camera_mount"])
    assert np.degrees(Rotation.from_matrix(mount[:3, :3]).magnitude()) < 0.3
    assert np.linalg.norm(mount[:3, 3]) < 0.015
    assert fitted["time_offset"] == pytest.approx(-0.2, abs=0.005)
    airframe = turned[1] @ poses.matrix(fitted["target_offset"])
    roll, pitch, yaw = Rotation.from_matrix(airframe[:3, :3]).as_euler("xyz", degrees=True)
    assert (
        np.abs([roll, pitch, (yaw + 45) % 90 - 45]).max() < 3
        and np.linalg.norm(airframe[:3, 3]) < 0.015
    )
    assert "+-" in said and ("correction" in fitted) == (every == 1)


def test_what_the_flight_does_not_determine_is_named_and_left(cli, tmp_path):
    boxes = blank_flight(tmp_path, flight("side_height"), 3)
    write(tmp_path / "det.txt", drawn(boxes, 3, np.random.default_rng(0), pixels=2))
    said, fitted = calibrate(cli, tmp_path, "--airframe", "ardrone2")
    assert "target offset, forward     not determined" in said
    assert fitted["target_offset"][:3] == pytest.approx([0, 0, 0], abs=0.002)


@pytest.mark.parametrize(("pattern", "seed"), [("depth", 1), ("side_height", 3)])
def test_a_round_drone_is_given_no_yaw(cli, tmp_path, pattern, seed):
    path, disc = flight(pattern, seed), replace(AIRFRAME, rotor_radius=0.5)
    boxes = {
        n: exact_box(seen_at(path, 0.04 * n - 0.017), airframe=disc)
        for n in blank_flight(tmp_path, path, 6)
    }
    write(tmp_path / "det.txt", drawn(boxes, 3, np.random.default_rng(0)))
    said, _ = calibrate(cli, tmp_path, "--airframe", "ardrone2")
    assert re.search("target turn, yaw +not determined", said)


def test_a_detectors_bias_is_learnt_on_one_flight_and_removed_on_another(cli, tmp_path):
    for seed in (0, 1):
        boxes = blank_flight(tmp_path / str(seed), flight(seed=seed), 15)
        write(
            tmp_path / f"{seed}/det.txt",
            drawn(boxes, 1, np.random.default_rng(seed), 1.0, wider=1.15),
        )
    _, fitted = calibrate(cli, tmp_path / "0", "--airframe", "ardrone2", "--box-source", "loose")
    assert (fitted["airframe"], fitted["correction_model"]) == (
        "ardrone2",
        "boxes:loose",
    ) and "airframe_size" not in fitted
    given = [
        "evaluate",
        tmp_path / "1/bag",
        "--boxes",
        tmp_path / "1/det.txt",
        "--params",
        tmp_path / "0/fit/params.yaml",
        "--no-report",
    ]
    cli(*given, "--out", tmp_path / "same")
    assert "not applied" in cli(*given, "--box-source", "another", "--out", tmp_path / "other").err
    same, other = metrics(tmp_path / "same"), metrics(tmp_path / "other")
    assert abs(same["bias"]["depth"]) < 0.06 and other["bias"]["depth"] < -0.25
    assert same["coverage_95"] > 0.85


@pytest.mark.parametrize("stretch", [0, 0.01])
def test_the_mounts_sigma_covers_a_bias_that_looks_like_an_offset(cli, tmp_path, stretch):
    rng, boxes = np.random.default_rng(0), blank_flight(tmp_path, flight(), 10)
    # A bias that grows across the view, and one about as large that comes and goes.
    wander = gaussian_filter1d(rng.normal(size=(len(boxes), 2)), 3, axis=0)
    for (n, box), drift in zip(boxes.items(), wander / wander.std(), strict=True):
        bias = stretch * (np.subtract(box.centre, (CAMERA.cx, CAMERA.cy)) + 70 * drift)
        boxes[n] = Box.around(*(box.centre + bias), box.width, box.height)
    write(tmp_path / "det.txt", drawn(boxes, 1, rng))
    said, _ = calibrate(cli, tmp_path, "--airframe", "ardrone2")
    ahead_cm, sigma_cm = map(float, re.search(r"ahead +(\S+) \+- (\S+) cm", said).groups())
    assert abs(ahead_cm - 100 * MOUNT[0]) < 3 * sigma_cm < (9 if stretch else 1.5)


def test_with_no_airframe_its_size_is_fitted(cli, tmp_path):
    blank_flight(tmp_path, flight(), 10)
    assert calibrate(cli, tmp_path)[1]["airframe_size"][:2] == pytest.approx([0.5065] * 2, rel=0.04)


def test_boxes_from_another_flight_or_too_few_are_refused(cli, tmp_path):
    blank_flight(tmp_path / "a", flight(), 10)
    other = blank_flight(tmp_path / "b", flight("agile", 5), 10)
    start = [
        "calibrate",
        tmp_path / "a/bag",
        "--airframe",
        "ardrone2",
        "--out",
        tmp_path / "fit",
        "--boxes",
    ]
    cli(*start, tmp_path / "b/det.txt", fails="do not move as")
    cli(*start, write(tmp_path / "few.txt", boxes_text({1: other[1]})), fails="draw a few dozen")


def test_real_boxes_are_calibrated_on_one_half_and_scored_on_the_other(cli, tmp_path, data):
    folder = data / "dpjait/cam_60881257"
    given = ["--boxes", folder / "det.txt", "--truth", folder / "truth_camera.csv", "--fps", 25]
    cli("calibrate", *given, "--camera", folder / "camera.yaml", "--end", 30.25, "--out", tmp_path)
    cli(
        "evaluate",
        *given,
        "--params",
        tmp_path / "params.yaml",
        "--start",
        30.25,
        "--no-report",
        "--out",
        tmp_path,
    )
    found = metrics(tmp_path)
    assert (
        found["rms"]["distance"] < 0.17
        and found["capture_rate"] > 0.97
        and found["coverage_95"] > 0.88
    )
