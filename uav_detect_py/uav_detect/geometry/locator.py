"""One drone's position over time: each observation becomes a fix, and the fixes are filtered."""

import math
from dataclasses import dataclass, replace

import numpy as np

from uav_detect.geometry.airframe import Airframe
from uav_detect.geometry.box_average import box_average
from uav_detect.geometry.camera import Camera
from uav_detect.geometry.correction import Correction
from uav_detect.geometry.filter import Filter, Step, motion
from uav_detect.geometry.fix import Fix
from uav_detect.geometry.shape import Recall, shape
from uav_detect.records import Array, Observation, Target
from uav_detect.settings import Settings

_LEVEL = np.array([0.0, -1.0, 0.0])
_AWAY = np.array([0.0, 0.0, 1.0])
_QUARTER_TURNS = [
    np.linalg.matrix_power(np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]]), n) for n in range(4)
]
_DRIFT_S = 1.0
"""A lasting error changes by its own size in about this time, which looks like velocity."""


@dataclass(frozen=True)
class Sight:
    """Everything about one frame that is the same for all its drones."""

    stamp_ns: int
    camera: Camera
    airframe: Airframe
    settings: Settings
    correction: Correction | None = None
    world_from_camera: Array | None = None

    @property
    def up(self) -> Array:
        if self.world_from_camera is not None:
            return np.asarray(self.world_from_camera[2, :3])
        return up_of(self.settings)


def up_of(settings: Settings) -> Array:
    given = settings.camera_up
    return np.divide(given, math.hypot(*given)) if any(given) else _LEVEL


def estimate(observation: Observation, sight: Sight, recall: Recall) -> Fix | None:
    if sight.settings.estimator == "box-average":
        return box_average(observation.box, sight.camera, sight.airframe)
    airframe, correction = sight.airframe, sight.correction
    if correction and not observation.appearance:
        airframe = airframe.stretched(correction.wider, correction.taller)
    fix = shape(observation, sight.camera, airframe, sight.up, sight.stamp_ns, recall)
    return correction.apply(fix, observation.score) if correction and fix else fix


@dataclass(frozen=True)
class Moment:
    """The filter after one frame, and what turns its state into a `Target`."""

    step: Step
    observation: Observation
    measured: bool
    fix: Fix
    """The last that was used."""
    lasting: Array
    world_from_camera: Array | None
    unfiltered: bool

    def target(self, main: bool, smoothed: tuple[Array, Array] | None = None) -> Target:
        state, covariance = smoothed or (self.step.state, self.step.covariance)
        position, velocity, covariance = state[:3], state[3:], covariance + self.lasting
        if self.world_from_camera is not None:
            rotation = self.world_from_camera[:3, :3]
            position, velocity = (
                (position - self.world_from_camera[:3, 3]) @ rotation,
                velocity @ rotation,
            )
            both = np.zeros((6, 6))
            both[:3, :3] = both[3:, 3:] = rotation
            covariance = both.T @ covariance @ both
        if self.unfiltered and self.measured and not smoothed:
            position = self.fix.position
        return Target(
            self.observation,
            position,
            velocity,
            covariance,
            self.measured,
            main,
            self.fix.orientation,
        )


def _nearest_turn(orientation: Array, before: Array | None) -> Array:
    """Yaw is seen only up to a quarter turn: the one nearest the last, or at first, facing away."""
    forward, left = (_AWAY if before is None else before[:, 0]) @ orientation[:, :2]
    return np.asarray(
        orientation @ _QUARTER_TURNS[round(math.atan2(left, forward) / (math.pi / 2)) % 4]
    )


class Locator:
    def __init__(self) -> None:
        self._filter: Filter | None = None
        self._recall = Recall()
        self._last: Moment | None = None
        self.measured_ns = 0

    def update(self, observation: Observation, sight: Sight) -> Moment | None:
        """None until the drone has been measured."""
        usable = observation.measured and observation.box.area > 0
        return self.follow(
            observation, estimate(observation, sight, self._recall) if usable else None, sight
        )

    def follow(self, observation: Observation, fix: Fix | None, sight: Sight) -> Moment | None:
        world, settings = sight.world_from_camera, sight.settings
        if self._last and (world is None) != (self._last.world_from_camera is None):
            # The camera's pose came or went, and the state is in the other frame.
            self._filter = self._last = None
        if self._filter:
            self._filter.predict(sight.stamp_ns, settings.agility, settings.velocity_memory)
        if fix and (moment := self._measure(observation, fix, sight)):
            self._last, self.measured_ns = moment, sight.stamp_ns
            return moment
        if self._last and self._filter:
            step = self._filter.step()
            return replace(
                self._last,
                step=step,
                observation=observation,
                measured=False,
                world_from_camera=world,
            )
        return None

    def _measure(self, observation: Observation, fix: Fix, sight: Sight) -> Moment | None:
        position, axes, world = fix.position, fix.camera_from_view, sight.world_from_camera
        if world is not None:
            position, axes = world[:3, :3] @ position + world[:3, 3], world[:3, :3] @ axes
        noise, slow = (axes * fix.white**2) @ axes.T, (axes * fix.slow**2) @ axes.T
        unfiltered = sight.settings.estimator == "box-average"
        if not math.isfinite(position.sum() + noise.sum() + slow.sum()):
            return None
        if self._filter is None:
            self._filter = Filter(sight.stamp_ns, position, noise)
        elif not (self._filter.update(position, noise, slow) or unfiltered):
            return None
        # Filtering does not average these away, so they are added to what it reports.
        lasting = np.zeros((6, 6))
        lasting[:3, :3] = slow + (axes * fix.constant**2) @ axes.T
        lasting[3:, 3:] = slow / _DRIFT_S**2
        if fix.orientation is not None:
            before = self._last.fix.orientation if self._last else None
            fix = replace(fix, orientation=_nearest_turn(fix.orientation, before))
        return Moment(self._filter.step(), observation, True, fix, lasting, world, unfiltered)


def predicted(target: Target, ahead_s: float, agility: float) -> Target:
    """The target that much later, in the frame that the camera had at the image's stamp."""
    transition, noise = motion(round(ahead_s, 3), agility)
    covariance = transition @ target.covariance @ transition.T + noise
    return replace(
        target, position=target.position + target.velocity * ahead_s, covariance=covariance
    )
