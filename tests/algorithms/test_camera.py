from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from samples import AIRFRAME, CAMERA, THESIS_LENS
from uav_detect.errors import InputError
from uav_detect.geometry.camera import Calibration, Camera
from uav_detect.geometry.outline import outline_box
from uav_detect.geometry.shape import Recall, shape
from uav_detect.geometry.view import attitude_in_view, view_from_body
from uav_detect.io.calibration_files import read_calibration
from uav_detect.records import Box, Observation

LENSES = [
    CAMERA,
    THESIS_LENS.camera(True),
    Camera(
        640,
        360,
        400,
        410,
        320,
        180,
        (0.3, -0.1, 0.001, 0.002, 0.01, 0.45, -0.08, 0.005),
        "rational_polynomial",
    ),
    Camera(640, 360, 300, 300, 322, 178, (-0.02, 0.01, -0.004, 0.001), "equidistant"),
    replace(
        THESIS_LENS, r=tuple(Rotation.from_rotvec((0.02, -0.03, 0.01)).as_matrix().ravel())
    ).camera(True),
]


@given(st.sampled_from(LENSES), st.floats(0, 639), st.floats(0, 359))
def test_a_pixels_ray_projects_back_to_it(camera, x, y):
    ray = camera.rays(np.array([x, y]))
    assert camera.project(ray * 3)[0] == pytest.approx((x, y), abs=0.01)
    assert camera.sees(ray[0])


@pytest.mark.parametrize(
    "name", ["ardrone_front.yaml", "tello.yaml", "calib5.ini", "opencv_left_intrinsics.yml"]
)
def test_real_lenses_are_undone_out_to_their_corners(data, name):
    camera = read_calibration(data / "calibration" / name).camera(False)
    pixels = np.array([(x, y) for x in (0, 0.5, 1) for y in (0, 0.5, 1)]) * (
        camera.width,
        camera.height,
    )
    assert camera.project(camera.rays(pixels)) == pytest.approx(pixels, abs=0.05)


def test_rectified_images_use_p_and_no_distortion():
    assert THESIS_LENS.camera(True).project(np.array([1.0, 0, 2]))[0, 0] == pytest.approx(
        344.3869 + 449.2704 / 2
    )


def test_binning_and_roi_move_pixels_as_the_sensor_does():
    point = np.array([0.3, -0.1, 2.0])
    binned = replace(THESIS_LENS, binning=(2, 2), roi=(100, 40, 400, 200)).camera(False, (200, 100))
    assert binned.project(point)[0] == pytest.approx(
        (CAMERA.project(point)[0] - (100, 40) + 0.5) / 2 - 0.5
    )


def test_a_point_that_the_polynomial_folds_into_the_image_is_not_seen():
    camera, far_aside = (
        Camera(640, 360, 500, 500, 320, 180, (-0.3, 0, 0, 0)),
        np.array([1.75, 0, 1.0]),
    )
    assert 0 < camera.project(far_aside)[0, 0] < 640
    assert not camera.sees(far_aside)
    assert not camera.sees(np.array([0, 0, -1.0]))


@pytest.mark.parametrize(
    ("change", "size", "complaint"),
    [
        ({}, (1280, 720), "640x360 but images are 1280x720"),
        ({"k": (0,) * 9}, None, "camera_calibration"),
        ({"k": (568, 0, 0, 0, 568, 0, 330, 193, 1)}, None, "transposed"),
        ({"k": (8, 0, 330, 0, 8, 193, 0, 0, 1)}, None, "must be in pixels"),
        ({"k": (1700, 0, 960, 0, 1700, 540, 0, 0, 1)}, None, "outside its picture"),
        ({"model": "omni"}, None, "omni"),
        ({"d": (0.1, 0.2)}, None, "2 distortion coefficients"),
    ],
)
def test_an_unusable_calibration_is_refused(change, size, complaint):
    with pytest.raises(InputError, match=complaint):
        replace(THESIS_LENS, **change).camera(False, size)


@pytest.mark.parametrize(
    ("change", "doubt"),
    [
        ({}, ""),
        ({"binning": (2, 2), "roi": (400, 0, 200, 100)}, ""),
        ({"width": 960, "height": 540}, "for another resolution"),
        ({"width": 1280, "height": 720, "binning": (2, 2)}, "binned already"),
        ({"k": (568, 0, 330, 0, 5680, 193, 0, 0, 1)}, "focal lengths"),
    ],
)
def test_a_doubtful_calibration_is_said_once(monkeypatch, change, doubt):
    said, calibration = [], replace(THESIS_LENS, **change)
    monkeypatch.setattr("uav_detect.geometry.camera._log.warning", lambda _, x: said.append(x))
    calibration.camera(False)
    calibration.camera(True)
    assert [doubt in x for x in said] == [True] * bool(doubt)


@pytest.mark.parametrize("model", ["Brown Conrady", "Inverse Brown Conrady"])
def test_realsenses_names_for_a_lens_are_known(model):
    assert replace(THESIS_LENS, model=model).camera(False) == CAMERA


FISHEYE = Calibration(
    1000, 1000, (240, 0, 500, 0, 241, 498, 0, 0, 1), (0.01, -0.003, 2e-4, -1e-4), "equidistant"
).camera(False)


def test_in_front_a_fisheye_agrees_with_opencv():
    points, zero = np.random.default_rng(0).uniform((-3, -3, 0.2), 3, (50, 1, 3)), np.zeros(3)
    theirs = cv2.fisheye.projectPoints(
        points, zero, zero, FISHEYE.matrix, np.array(FISHEYE.distortion)
    )
    assert FISHEYE.project(points) == pytest.approx(theirs[0][:, 0])


@pytest.mark.parametrize("degrees", [60, 90, 105, -100])
def test_a_fisheye_locates_a_drone_beside_and_behind_it(degrees):
    pose, up = np.eye(4), np.array([0.0, -1, 0])
    pose[:3, :3] = Rotation.from_euler("xz", (90, 0), degrees=True).as_matrix()
    pose[:3, 3] = 2 * np.sin(np.radians(degrees)), 0, 2 * np.cos(np.radians(degrees))
    seen = Observation(outline_box(pose, FISHEYE, AIRFRAME), 0.9)
    assert shape(seen, FISHEYE, AIRFRAME, up, 0, Recall()).position == pytest.approx(
        pose[:3, 3], abs=0.2
    )


def test_a_box_past_the_fold_of_a_fisheyes_polynomial_gets_no_position():
    folded, up = replace(FISHEYE, distortion=(-0.1, 0, 0, 0)), np.array([0.0, -1, 0])
    inside, across = (Observation(Box(x, 490, 60, 20), 0.9) for x in (600, 750))
    assert shape(inside, folded, AIRFRAME, up, 0, Recall())
    assert shape(across, folded, AIRFRAME, up, 0, Recall()) is None


@given(st.integers(0, 10**6))
def test_an_attitude_survives_the_view_frames_encoding(seed):
    rotation = Rotation.random(random_state=seed).as_matrix()
    assert view_from_body(*attitude_in_view(rotation)) == pytest.approx(rotation, abs=1e-6)
