from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_camera import LENSES

from samples import AIRFRAME, CAMERA, exact_box, flight, level, seen_at
from uav_detect.errors import InputError
from uav_detect.geometry.airframe import Airframe
from uav_detect.geometry.box_average import box_average, thesis_formula
from uav_detect.geometry.camera import Camera
from uav_detect.geometry.locator import Sight, estimate
from uav_detect.geometry.shape import Recall
from uav_detect.learn.labelling import label_of
from uav_detect.records import Box, Observation
from uav_detect.settings import Settings


def locate(observation, camera=CAMERA, recall=None, stamp_ns=0):
    return estimate(observation, Sight(stamp_ns, camera, AIRFRAME, Settings()), recall or Recall())


@pytest.mark.parametrize(
    ("lens", "side_height_depth_cm"),
    [
        ((551.9831, 552.1858, 321.6096, 183.4031), (-43.0, 29.4, 230.9)),
        ((437.9296, 516.3284, 323.3833, 183.7519), (-46.4, 27.5, 200.7)),
    ],
)
def test_the_thesis_formula_gives_its_table_4_35_as_corrected(lens, side_height_depth_cm):
    box, camera = Box(359, 99, 131, 28), Camera(640, 360, *lens)
    near_face = thesis_formula(box, camera, AIRFRAME)
    assert near_face * (-100, -100, 100) == pytest.approx(side_height_depth_cm, abs=0.06)
    assert box_average(box, camera, AIRFRAME).position - near_face == pytest.approx(
        (0, 0, AIRFRAME.length / 2)
    )


@given(
    st.sampled_from(LENSES),
    st.floats(-0.3, 0.3),
    st.floats(-0.15, 0.15),
    st.floats(2, 8),
    st.floats(0, 7),
)
def test_an_exact_appearance_gives_the_pose_through_any_lens(camera, x, y, depth, yaw):
    pose = level(x * depth, y * depth, depth, yaw)
    label = label_of(pose, camera, AIRFRAME)
    look = label.appearance._replace(
        centre_sigma=0.5, scale_sigma=0.02, up_sigma=0.02, yaw_sigma=0.02
    )
    fix = locate(Observation(label.box, 1, appearance=look, box_sigma=0.02), camera)
    assert fix.position == pytest.approx(pose[:3, 3], abs=0.004 * depth)
    assert fix.orientation == pytest.approx(pose[:3, :3], abs=1e-4)


def test_a_scale_counts_by_how_sure_it_is():
    label = label_of(level(0, 0, 3), CAMERA, AIRFRAME)
    wrong = label.appearance._replace(
        scale=label.appearance.scale / 1.2, centre_sigma=1, up_sigma=0.01, yaw_sigma=0.01
    )
    sure, unsure = (
        locate(
            Observation(label.box, 1, appearance=wrong._replace(scale_sigma=x), box_sigma=0.01)
        ).position[2]
        for x in (0.001, 0.5)
    )
    assert (sure, unsure) == pytest.approx((3.6, 3.0), abs=0.03)


@pytest.mark.parametrize("pattern", ["side_height", "depth", "rotation", "complex", "agile"])
def test_on_boxes_alone_shape_beats_the_thesis_formula(pattern):
    errors = []
    for seed in range(4):
        path, recall = flight(pattern, seed), Recall()
        for frame in range(75):
            pose = seen_at(path, frame / 10)
            box = exact_box(pose)
            found = (
                locate(Observation(box, 1), CAMERA, recall, frame * 10**8),
                box_average(box, CAMERA, AIRFRAME),
            )
            errors.append([fix.position - pose[:3, 3] for fix in found])
    shape, thesis = np.sqrt(np.mean(np.square(errors), axis=0)).mean(axis=1)
    assert shape < thesis


@pytest.mark.parametrize("seen_whole_first", [True, False])
@pytest.mark.parametrize(("x", "y"), [(1.6, 0), (-1.75, 0), (0, 0.78), (1.6, 0.75)])
def test_a_box_cut_by_the_edge_does_not_read_as_a_farther_drone(x, y, seen_whole_first):
    pose, recall = level(x, y, 2.5, 0.4), Recall()
    whole = exact_box(pose)
    cut = whole.clipped(640, 360)
    assert cut.area < 0.8 * whole.area
    if seen_whole_first:
        locate(Observation(whole, 1), replace(CAMERA, width=2000, height=2000), recall)
    fix = locate(Observation(cut, 1), CAMERA, recall, 10**8)
    assert fix.cut
    ratio = np.linalg.norm(fix.position) / np.linalg.norm(pose[:3, 3])
    assert 0.92 < ratio < 1.08 if seen_whole_first else 0.75 < ratio < 1.15
    assert abs(ratio - 1) < 2 * fix.slow[2] / np.linalg.norm(pose[:3, 3])


def test_an_airframe_in_centimetres_is_caught():
    with pytest.raises(InputError, match="in metres"):
        Airframe(50.65, 50.65, 12.59)
