"""The rig's physical values: the camera's mount, the target's body frame, and the clock offset."""

import math
import warnings
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import approx_fprime, least_squares
from scipy.spatial.transform import Rotation

from uav_detect.calibrate import attitude
from uav_detect.calibrate.align import Alignment
from uav_detect.calibrate.flight import FEWEST, Flight, Sightings
from uav_detect.calibrate.statistics import independent, robust_sigma, unseen_bias
from uav_detect.errors import InputError
from uav_detect.geometry import poses
from uav_detect.geometry.airframe import Airframe
from uav_detect.records import Array


class Value(NamedTuple):
    name: str
    value: float
    sigma: float
    """Infinite for a value that the flight does not determine, which stays at its default."""
    unit: str


# The unknowns, with the sigma past which each counts as undetermined. Of two that a flight cannot
# tell apart, the earlier is the one left at its default.
_UNKNOWNS = (
    *((f"target offset, {axis}", "m", 0.015) for axis in ("up", "left", "forward")),
    ("time offset", "s", 0.02),
    *((f"camera position, {axis}", "m", 0.04) for axis in ("ahead", "down", "right")),
    *((f"camera turn, {axis}", "rad", math.radians(1.5)) for axis in ("roll", "yaw", "pitch")),
)
_TARGET, _TIME, _PLACE, _TURN, _GAIN = slice(0, 3), 3, slice(4, 7), slice(7, 10), 10
_SHIFT = slice(11, 13)
_WORST_YAW_SIGMA, _WORST_TILT_SIGMA = math.radians(5), math.radians(1.5)
_OPTICAL_FROM_AXES = poses.matrix(poses.OPTICAL_FROM_AXES)[:3, :3]
_MOST = 4000


@dataclass(frozen=True)
class Physical:
    mount: Array
    """tracker_from_camera."""
    body_from_airframe: Array
    offset_s: float
    gain: float = 1.0
    shift: tuple[float, float] = (0.0, 0.0)
    """The detector's own bias, in range and across the view, which is no part of the rig."""

    def truth(self, flight: Flight, times: Array) -> tuple[Array, Rotation, Array]:
        """The airframe's positions and rotations in the camera's frame, and which are valid."""
        place, turn, valid = flight.relative(times + self.offset_s)
        place = place + turn.apply(self.body_from_airframe[:3, 3]) - self.mount[:3, 3]
        camera, airframe = (
            Rotation.from_matrix(x[:3, :3]) for x in (self.mount, self.body_from_airframe)
        )
        return place @ self.mount[:3, :3], camera.inv() * turn * airframe, valid

    def stepped(self, step: Array) -> "Physical":
        mount, body = self.mount.copy(), self.body_from_airframe.copy()
        body[:3, 3] += body[:3, :3] @ step[_TARGET][::-1]
        mount[:3, 3] += mount[:3, :3] @ step[_PLACE][::-1]
        mount[:3, :3] = mount[:3, :3] @ Rotation.from_rotvec(step[_TURN][::-1]).as_matrix()
        across, down = self.shift + step[_SHIFT]
        return Physical(
            mount,
            body,
            self.offset_s + step[_TIME],
            self.gain * math.exp(step[_GAIN]),
            (across, down),
        )

    def gaps(self, flight: Flight, seen: Sightings) -> Array:
        """Truth less estimate, as shares of the range: across, down, and along the ray."""
        true = np.einsum("ni,nij->nj", self.truth(flight, seen.times)[0], seen.views)
        own = np.einsum("ni,nij->nj", seen.positions, seen.views)
        distance = np.linalg.norm(true, axis=1, keepdims=True)
        estimate = np.linalg.norm(own, axis=1, keepdims=True)
        across = (true[:, :2] - self.shift) / distance - own[:, :2] / estimate
        return np.hstack([across, np.log(distance / (self.gain * estimate))])


def matched(flight: Flight, rig: Physical) -> Sightings:
    """Of each frame, the box that is on the target, if one is."""
    seen = flight.sightings
    misses = np.linalg.norm(rig.gaps(flight, seen) * (1, 1, 0.1), axis=1)
    rows = seen.best_of_each_frame(misses)
    rows = rows[rig.truth(flight, seen.times[rows])[2]]
    if len(rows) >= FEWEST:
        rows = rows[misses[rows] < max(5 * np.percentile(misses[rows], 30), 0.06)]
    if len(rows) < FEWEST:
        raise InputError(
            f"only {len(rows)} boxes lie where the motion capture puts the target; {FEWEST} are "
            "needed"
        )
    return seen.only(rows)


def _solve(
    flight: Flight, seen: Sightings, rig: Physical, free: list[int]
) -> tuple[Physical, Array, Array]:
    """Moves the free unknowns.

    Returns the sigmas of all, infinite for the rest: from noise alone, which say what the flight
    determines, and with the detector's bias, which say how wrong the result may be.
    """
    sigmas, biases = np.full(_SHIFT.stop, np.inf), np.zeros(_SHIFT.stop)

    def stepped(start: Physical, values: Array) -> Physical:
        step = np.zeros(_SHIFT.stop)
        step[free] = values
        return start.stepped(step)

    def residuals(values: Array, start: Physical, scales: Array) -> Array:
        return np.asarray((stepped(start, values).gaps(flight, seen) / scales).ravel())

    for _ in range(3):
        scales = np.array(
            [
                max(robust_sigma(x), least)
                for x, least in zip(rig.gaps(flight, seen).T, (2e-4, 2e-4, 0.02), strict=True)
            ]
        )
        found = least_squares(
            residuals,
            np.zeros(len(free)),
            args=(rig, scales),
            loss="soft_l1",
            f_scale=2.0,
            x_scale=0.01,
            max_nfev=30,
        )
        rig = stepped(rig, found.x)
    gaps = rig.gaps(flight, seen)
    worth = np.array([independent(x) for x in gaps.T]) / len(seen)
    slopes = found.jac * np.tile(np.sqrt(worth), len(seen))[:, None]
    sigmas[free] = np.sqrt(np.diag(np.linalg.inv(slopes.T @ slopes + 1e-4 * np.eye(len(free)))))
    x, y, z = seen.positions.T
    biases[free] = unseen_bias(
        approx_fprime(np.zeros(len(free)), residuals, 1e-6, rig, scales),
        gaps / scales,
        np.column_stack([x / z, y / z, 1 / z]),
    )
    return rig, sigmas, np.hypot(sigmas, biases)


def _reset(rig: Physical, default: Physical, index: int) -> Physical:
    """With one unknown back at its default."""
    step = np.zeros(_SHIFT.stop)
    step[_TARGET] = (
        (default.body_from_airframe - rig.body_from_airframe)[:3, 3]
        @ rig.body_from_airframe[:3, :3]
    )[::-1]
    step[_TIME] = default.offset_s - rig.offset_s
    step[_PLACE] = ((default.mount - rig.mount)[:3, 3] @ rig.mount[:3, :3])[::-1]
    turn = Rotation.from_matrix(rig.mount[:3, :3].T @ default.mount[:3, :3])
    step[_TURN] = turn.as_rotvec()[::-1]
    return rig.stepped(step * (np.arange(len(step)) == index))


def _turned(
    flight: Flight, seen: Sightings, rig: Physical, airframe: Airframe, up: Array
) -> tuple[Physical, list[Value]]:
    """With the airframe's rotation in its body frame."""
    body, given = (
        rig.body_from_airframe.copy(),
        Rotation.from_matrix(rig.body_from_airframe[:3, :3]),
    )
    level, tilt_sigma = attitude.levelled(flight.target, up)
    tilt = Rotation.align_vectors([level.apply((0, 0, 1))], [given.apply((0, 0, 1))])[0]
    if tilt_sigma > max(_WORST_TILT_SIGMA, tilt.magnitude() / 5):
        tilt, tilt_sigma = Rotation.identity(), math.inf
    body[:3, :3] = (tilt * given).as_matrix()
    positions, rotations, _ = replace(rig, body_from_airframe=body).truth(flight, seen.times)
    yaw, yaw_sigma = attitude.yaw_of(attitude.planes_of(seen), positions, rotations, airframe)
    if yaw_sigma > _WORST_YAW_SIGMA:
        yaw, yaw_sigma = 0.0, math.inf
    body[:3, :3] = body[:3, :3] @ Rotation.from_rotvec((0, 0, yaw)).as_matrix()
    values = [
        Value("target turn, tilt", float(tilt.magnitude()), tilt_sigma, "rad"),
        Value("target turn, yaw", yaw, yaw_sigma, "rad"),
    ]
    return replace(rig, body_from_airframe=body), values


def fit_physical(
    flight: Flight,
    start: Alignment,
    default: Physical,
    has_mount: bool,
    has_rotation: bool,
    airframe: Airframe,
    up: Array,
) -> tuple[Physical, list[Value]]:
    """`default` holds what was known before. Without `has_mount`, its mount is only a guess."""
    rig = replace(default, mount=start.mount, offset_s=start.offset_s, gain=start.gain)
    free = list(range(0 if has_rotation else _TIME, _GAIN + 1))
    for unknowns in ([index for index in free if index >= _TIME], free):
        seen = matched(flight, rig)
        seen = seen.only(np.arange(0, len(seen), -(-len(seen) // _MOST)))
        rig = _solve(flight, seen, rig, unknowns)[0]
    values: list[Value] = []
    if has_rotation:
        rig, values = _turned(flight, seen, rig, airframe, up)
        if seen.sources[0][1].appearance is None and math.isfinite(
            values[0].sigma + values[1].sigma
        ):
            exact = attitude.positions_at(
                attitude.planes_of(seen), rig.truth(flight, seen.times)[1], airframe
            )
            seen = replace(seen, positions=exact)

    while True:
        rig, of_noise, sigmas = _solve(flight, seen, rig, free)
        loose = next((i for i in free[:-1] if of_noise[i] > _UNKNOWNS[i][2]), None)
        if loose is None:
            break
        if loose >= _TURN.start and not has_mount:
            raise InputError(
                f"the flight does not determine the {_UNKNOWNS[loose][0]}; fly the target across "
                "the whole view, near and far"
            )
        rig = _reset(rig, default, loose)
        free.remove(loose)

    with warnings.catch_warnings(action="ignore"):  # Of gimbal lock, for a camera that looks up.
        turn = Rotation.from_matrix(rig.mount[:3, :3] @ _OPTICAL_FROM_AXES).as_euler("xyz")
    shown = np.concatenate(
        [
            (rig.body_from_airframe[:3, 3] @ rig.body_from_airframe[:3, :3])[::-1],
            [rig.offset_s],
            (rig.mount[:3, 3] @ rig.mount[:3, :3])[::-1],
            turn[[0, 2, 1]],
        ]
    )
    found = [
        Value(name, float(x), float(sigma), unit)
        for (name, unit, _), x, sigma in zip(_UNKNOWNS, shown, sigmas, strict=False)
    ]
    return rig, found[::-1] + values


def fit_clock(flight: Flight, default: Physical) -> tuple[Physical, list[Value]]:
    """For truth that is already in the camera's frame, and so leaves only the clocks to differ."""
    free = [_TIME, _GAIN, *range(_SHIFT.start, _SHIFT.stop)]
    rig, of_noise, sigmas = _solve(flight, matched(flight, default), default, free)
    if of_noise[_TIME] > _UNKNOWNS[_TIME][2]:
        rig, sigmas[_TIME] = replace(rig, offset_s=0.0), math.inf
    return rig, [Value("time offset", rig.offset_s, float(sigmas[_TIME]), "s")]
