"""The second half of the pipeline: association, filtering and the choice of the main target."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_camera import LENSES

from samples import AIRFRAME, CAMERA, exact_box, level
from uav_detect.geometry import poses
from uav_detect.geometry.correction import Correction
from uav_detect.geometry.filter import Filter, smooth
from uav_detect.geometry.locator import predicted
from uav_detect.geometry.pursuit import pursue
from uav_detect.learn.labelling import label_of
from uav_detect.pipeline import FOREIGN, Ranger
from uav_detect.records import INSIDE_95, Box, Observation
from uav_detect.settings import Settings

STEP_NS = 33_333_333


def boxed(*position, score=0.9):
    return Observation(exact_box(level(*position)), score)


def sighted(pose):
    """As an exact network would report it, yaw only up to a quarter turn."""
    label = label_of(pose, CAMERA, AIRFRAME)
    yaw = (label.appearance.yaw + np.pi / 4) % (np.pi / 2) - np.pi / 4
    look = label.appearance._replace(
        yaw=yaw, centre_sigma=0.5, scale_sigma=0.01, up_sigma=0.02, yaw_sigma=0.02
    )
    return Observation(label.box, 1.0, 1, appearance=look, box_sigma=0.02)


def run(frames, detector=FOREIGN, **settings):
    ranger = Ranger(AIRFRAME, Settings(**settings))
    return [
        ranger.update(seen, index * STEP_NS, CAMERA, detector) for index, seen in enumerate(frames)
    ]


def test_velocity_is_found_from_irregular_stamps():
    ranger, velocity = Ranger(AIRFRAME, Settings()), np.array([0.4, -0.1, 0.5])
    for time_s in np.cumsum(np.random.default_rng(0).uniform(0.005, 0.09, 40)):
        pose = level(*((-0.5, 0.1, 2.5) + velocity * time_s))
        (target,) = ranger.update([sighted(pose)], round(time_s * 1e9), CAMERA, "net")
    assert target.velocity == pytest.approx(velocity, abs=0.03)
    later = predicted(target, 0.2, 1.0)
    assert later.position == pytest.approx(pose[:3, 3] + 0.2 * velocity, abs=0.02)
    assert later.covariance[0, 0] > target.covariance[0, 0]


def test_a_missed_target_coasts_with_growing_covariance_and_is_then_lost():
    out = run([[boxed(0, 0, 3)]] * 10 + [[]] * 20, max_coast=0.3)
    assert [len(x) for x in out] == [1] * 19 + [0] * 11
    assert [x[0].measured for x in out[:19]] == [True] * 10 + [False] * 9
    assert (np.diff([x[0].covariance[0, 0] for x in out[9:19]]) > 0).all()


def test_one_wrong_box_does_not_move_the_estimate_but_a_lasting_change_does():
    out = run(
        [[boxed(0, 0, 3)]] * 20
        + [[boxed(0, 0, 5)]]
        + [[boxed(0, 0, 3)]] * 5
        + [[boxed(0, 0, 5)]] * 8
    )
    assert out[20][0].position == pytest.approx(out[19][0].position, abs=0.03)
    assert not out[20][0].measured
    assert out[-1][0].position[2] == pytest.approx(5, rel=0.1)


@given(
    st.sampled_from(LENSES),
    st.lists(st.tuples(*[st.floats(-3000, 3000)] * 2, *[st.floats(0.01, 5000)] * 2), max_size=6),
)
def test_any_boxes_give_finite_targets_or_none(camera, boxes):
    ranger = Ranger(AIRFRAME, Settings())
    for index, box in enumerate(boxes):
        for target in ranger.update([Observation(Box(*box), 1, 1)], index * STEP_NS, camera, "net"):
            assert (
                np.isfinite(target.position).all()
                and np.linalg.eigvalsh(target.covariance).min() > 0
            )


def test_the_main_target_stays_the_same_drone_until_it_is_lost():
    first, surer = boxed(-0.8, 0, 3, score=0.6), boxed(0.8, 0, 3, score=0.99)
    out = run([[first]] * 5 + [[surer, first]] * 5 + [[surer]] * 25)
    assert [next(x.observation.id for x in found if x.main) for found in out] == [1] * 25 + [2] * 10


def test_a_speck_gives_way_to_a_plain_drone_unless_it_was_chosen():
    speck, drone, ranger = boxed(-9, -5, 60), boxed(0.5, 0, 3), Ranger(AIRFRAME, Settings())
    mains = []
    for index, seen in enumerate([[speck], [speck], [speck, drone], [speck, drone]]):
        ranger.update(seen, index * STEP_NS, CAMERA, FOREIGN)
        mains.append(ranger.main_id)
        if index == 2:
            ranger.select(1)
    assert mains == [1, 1, 2, 1]


def test_a_doubtful_box_must_last_before_it_is_a_target():
    out = run([[boxed(0, 0, 3, score=0.3)]] * 3 + [[boxed(1, 0, 3, score=0.1)]] * 5)
    assert [len(x) for x in out] == [0, 0] + [1] * 6


def test_a_late_frame_is_dropped_and_a_loop_starts_afresh():
    ranger = Ranger(AIRFRAME, Settings())
    for index in range(40):
        ranger.update([boxed(index * 0.02, 0, 3)], index * STEP_NS, CAMERA, FOREIGN)
    assert ranger.update([boxed(0, 0, 3)], 38 * STEP_NS, CAMERA, FOREIGN) is None
    (target,) = ranger.update([boxed(0, 0, 3)], 0, CAMERA, FOREIGN)
    assert target.velocity == pytest.approx((0, 0, 0))


def test_in_a_world_frame_a_still_target_has_no_velocity_however_the_camera_turns():
    ranger, world_from_target = (
        Ranger(AIRFRAME, Settings(world_frame="world")),
        poses.matrix((3, 0, 0, 0, 0, 0, 1)),
    )
    for index in range(30):
        half_yaw = 0.12 * np.sin(index / 6)
        body = poses.matrix((index * 0.01, 0, 0, 0, 0, np.sin(half_yaw), np.cos(half_yaw)))
        world_from_camera = body @ poses.inverse(poses.matrix(poses.OPTICAL_FROM_AXES))
        pose = poses.inverse(world_from_camera) @ world_from_target
        (target,) = ranger.update(
            [sighted(pose)], index * STEP_NS, CAMERA, "net", world_from_camera
        )
    assert target.position == pytest.approx(pose[:3, 3], abs=0.01)
    assert np.linalg.norm(target.velocity) < 0.03


def test_the_published_yaw_does_not_jump_by_quarter_turns():
    truths = [level(0, 0, 3, 0.1 * index) for index in range(60)]
    out = run([[sighted(pose)] for pose in truths], "net")
    assert out[-1][0].orientation == pytest.approx(truths[-1][:3, :3], abs=0.01)


def test_a_correction_is_applied_only_to_the_detector_that_it_was_fitted_to():
    farther = replace(Correction(0, 1, 9), range_weights=(np.log(1.1), *[0.0] * 7))
    fitted = {"correction": farther.numbers(), "correction_model": "net"}
    depths = [
        run([[sighted(level(0, 0, 3))]], name, **fitted)[0][0].position[2]
        for name in ("net", "other")
    ]
    assert depths == pytest.approx([3.3, 3.0], abs=0.01)


def test_the_filters_covariance_is_true_and_smoothing_helps():
    rng, noise, step_s = np.random.default_rng(1), np.eye(3) * 0.05**2, STEP_NS / 1e9
    truth = np.cumsum(np.cumsum(rng.normal(0, np.sqrt(step_s), (2000, 3)), axis=0) * step_s, axis=0)
    kalman, steps = Filter(0, truth[0], noise), []
    for index, position in enumerate(truth[1:] + rng.normal(0, 0.05, (1999, 3)), 1):
        kalman.predict(index * STEP_NS, 1.0)
        kalman.update(position, noise, 0 * noise)
        steps.append(kalman.step())
    errors = np.array([x.state[:3] for x in steps]) - truth[1:]
    inside = [
        e @ np.linalg.solve(x.covariance[:3, :3], e) < INSIDE_95
        for e, x in zip(errors, steps, strict=True)
    ]
    assert 0.92 < np.mean(inside) < 0.98
    assert (
        np.array([state[:3] for state, _ in smooth(steps)]) - truth[1:]
    ).std() < 0.7 * errors.std()


def test_pursuit_closes_in_turns_towards_the_target_and_keeps_to_its_speed():
    velocity, yaw_rate = pursue(np.array([2.0, -1.0, 9.0]), Settings(max_speed=0.5))
    assert np.linalg.norm(velocity) == pytest.approx(0.5)
    assert np.sign([*velocity, yaw_rate]).tolist() == [1, -1, 1, -1]
    assert pursue(np.array([0.0, 0.0, 2.0]), Settings(follow_distance=2.5))[0] == pytest.approx(
        (-0.5, 0, 0)
    )
