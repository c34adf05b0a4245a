"""Every reason to doubt a figure is said, and what is scored is what is shown."""

import html

import cv2
import numpy as np
import pytest

from recordings import write_ros2
from rigs import BLANK, PATH, entries, evaluated, exact_boxes
from samples import CAMERA, CAMERA_YAML, boxes_text, exact_box, write
from uav_detect.evaluate import position_plots
from uav_detect.evaluate.boxes import BoxScores
from uav_detect.evaluate.errors import Errors
from uav_detect.evaluate.followers import Followers
from uav_detect.evaluate.scoring import Score
from uav_detect.evaluate.stills import worst_frames
from uav_detect.evaluate.style import styled
from uav_detect.geometry import poses
from uav_detect.io.sources import Shot
from uav_detect.records import Box, Observation, Target


def test_a_sound_run_has_no_notes(cli, tmp_path):
    found = evaluated(cli, tmp_path, entries())
    assert (found["notes"], found["said"], found["frames_scored"]) == ([], "", 50)


def stopping(time_s):
    return PATH.world_from_target(time_s) if time_s <= 1 else None


@pytest.mark.parametrize(
    ("bodies", "options", "frames", "note"),
    [
        (None, ["--airframe", "tello"], 50, "off by a steady factor, 0.3"),
        (None, ["--airframe", "tello"], 50, "holds only 0 % of the truths"),
        (None, [], 5, "only 5 of 50 frames in view were captured"),
        (None, ["--end", 0.38], 50, "rests on 10 frames"),
        ({"target": stopping}, [], 50, "25 of 50 frames have no truth"),
    ],
)
def test_a_doubt_is_noted_and_said(cli, tmp_path, bodies, options, frames, note):
    boxes = boxes_text({n: x for n, x in exact_boxes().items() if n <= frames})
    found = evaluated(cli, tmp_path, entries(bodies=bodies), *options, boxes=boxes)
    assert note in " ".join(found["notes"]) and note in found["said"]


def test_a_warning_is_said_once_and_leads_the_report(cli, tmp_path):
    (bag := write_ros2(tmp_path / "bag", entries())).joinpath("metadata.yaml").unlink()
    found = evaluated(cli, tmp_path, bag, "--report")
    (note,) = found["notes"]
    page = html.unescape((tmp_path / "out/report.html").read_text())
    assert "no usable metadata.yaml" in note and found["said"].count(note) == 1
    assert page.index(note) < page.index('<div class="headlines">')


def beside(time_s):
    pose = PATH.world_from_target(time_s)
    pose[:3, 3] += (0.5, 0.0, -0.45)
    return pose


def boxes_of(pose_at, score):
    seen = {
        n: poses.inverse(PATH.world_from_camera(n / 25)) @ pose_at(n / 25) for n in range(1, 51)
    }
    return boxes_text({n: exact_box(x) for n, x in seen.items()}).replace(",0.9\n", f",{score}\n")


@pytest.mark.parametrize("name", ["alpha", "beta"])
def test_the_named_body_is_scored_as_if_it_flew_alone(cli, tmp_path, name):
    bodies = {"alpha": PATH.world_from_target, "beta": beside}
    bag = write_ros2(tmp_path / "bag", entries(bodies=bodies))
    boxes = {"alpha": boxes_of(bodies["alpha"], 0.9), "beta": boxes_of(beside, 0.8)}
    other = boxes["beta" if name == "alpha" else "alpha"]
    both, alone, absent = (
        evaluated(cli, tmp_path / str(n), bag, "--target-body", name, boxes=x)
        for n, x in enumerate((boxes[name] + other, boxes[name], other))
    )
    assert both["rms"] == pytest.approx(alone["rms"]) and both["rms"]["distance"] < 0.3
    assert both["boxes"]["f_score"] == 1 and both["frames_scored"] == 50
    assert absent["frames_scored"] == 0


def test_the_main_target_is_scored_where_no_body_is_named_and_a_note_says_so(cli, tmp_path):
    boxes = boxes_of(beside, 0.99) + boxes_of(PATH.world_from_target, 0.6)
    found = evaluated(cli, tmp_path, entries(), boxes=boxes)
    assert found["rms"]["distance"] > 0.4 and "is not the main target" in found["notes"][0]


def target(x, z=3.0, key=1, box=(300, 150, 100, 30)):
    seen = Observation(Box(*box), 0.9, key)
    return Target(seen, np.array([x, 0, z]), np.zeros(3), np.eye(6), True, True)


def test_two_drones_that_cross_keep_their_tracks():
    followers = Followers()
    for x in np.linspace(-1, 1, 41):
        bodies = {"a": np.array([x, 0, 3]), "b": np.array([-x, 0, 3.1])}
        # Each estimate lags, and so is for a while nearer to the other drone.
        found = followers.update([target(x - 0.1), target(0.1 - x, 3.1, 2)], bodies, CAMERA)
        assert {name: y.observation.id for name, y in found.items()} == {"a": 1, "b": 2}


def test_a_worst_frame_shows_the_box_that_was_scored_and_not_a_stray():
    errors, boxes, scored = Errors(True), BoxScores(), target(0.1, box=(280, 180, 100, 30))
    errors.add(1, 0, scored, np.array([0.0, 0, 3]), CAMERA)
    stray = Observation(Box(10, 10, 40, 20), 0.95, 2)
    boxes.add(1, [stray, scored.observation], {1: scored.observation.box})
    image = cv2.imdecode(BLANK, cv2.IMREAD_COLOR)
    image[170:220, 270:390], image[5:35, 5:55] = 255, 0
    score = Score(errors.metrics(), errors.flight(), boxes.table())
    ((data, _),) = worst_frames(score, [Shot(1, 0, "", lambda: image)]).pictures
    grey = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert (grey > 240).mean() > 0.05 and not (grey < 20).any()


def test_every_plot_of_several_lines_has_its_legend_on_the_page():
    errors = Errors(True)
    for frame in range(40):
        truth = np.array([np.sin(frame / 9), 0.1, 3 + frame / 40])
        errors.add(frame, frame * 10**8, target(0.1), truth, CAMERA)
    flight = errors.flight()
    with styled():
        for plot in position_plots.of_flights([flight], flight):
            plot.figure.draw_without_rendering()
            legends = [x.get_legend() for x in plot.figure.axes if x.get_legend()]
            assert legends or plot.name == "histograms"
            for corner in (x for legend in legends for x in legend.get_window_extent().corners()):
                assert plot.figure.bbox.padded(1).contains(*corner), plot.name


def test_doctor_checks_a_lens_and_boxes(cli, tmp_path):
    bag = write_ros2(tmp_path / "bag", entries())
    low = {n: x._replace(top=x.top + 400) for n, x in exact_boxes().items()}
    boxes = write(tmp_path / "det.txt", boxes_text(low))
    camera = write(tmp_path / "lens.yaml", CAMERA_YAML)
    for given in ([bag], ["--camera", camera]):
        assert "50 of 50 boxes lie" in cli("doctor", *given, "--boxes", boxes).out
    write(camera, CAMERA_YAML.replace("width: 640", "width: 320").replace("t: 360", "t: 180"))
    assert "calibration: MISSING" in cli("doctor", "--camera", camera).out


def test_a_calibration_from_a_short_flight_is_doubted(cli, tmp_path):
    bag = write_ros2(tmp_path / "bag", entries(seconds=4))
    boxes = write(tmp_path / "det.txt", boxes_text(exact_boxes(4)))
    said = cli(
        "calibrate", bag, "--boxes", boxes, "--airframe", "ardrone2", "--out", tmp_path / "o"
    )
    note = "the boxes span only"
    assert note in said.err and note in (tmp_path / "o/params.yaml").read_text()
