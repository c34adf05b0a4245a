"""An error budget, after section 4.6 of Wei (2019): repeated readings, and Monte Carlo."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import stats

from uav_detect.errors import InputError
from uav_detect.evaluate.errors import AXES
from uav_detect.geometry.airframe import PRESETS, Airframe
from uav_detect.geometry.box_average import thesis_formula
from uav_detect.geometry.camera import Camera
from uav_detect.geometry.locator import Sight, estimate
from uav_detect.geometry.outline import any_attitude
from uav_detect.geometry.shape import Recall
from uav_detect.records import Array, Box, Observation
from uav_detect.settings import Settings

LENS = ("fx", "fy", "cx", "cy")


def describe(values: Sequence[float] | Array) -> dict[str, Any]:
    """`sd` is one measurement's spread. The intervals are half-widths at 95 %, of the mean."""
    count, sd = len(values), float(np.std(values, ddof=1))
    varies = sd > 1e-9 * abs(np.mean(values))
    skewness = float(stats.skew(values, bias=False)) if varies and count > 2 else None
    kurtosis = float(stats.kurtosis(values, bias=False)) if varies and count > 3 else None
    standard_error = sd / math.sqrt(count)
    return {
        "count": count,
        "mean": float(np.mean(values)),
        "sd": sd,
        "standard_error": standard_error,
        "z_interval": float(stats.norm.ppf(0.975)) * standard_error,
        "t_interval": float(stats.t.ppf(0.975, count - 1)) * standard_error,
        "skewness": skewness,
        "excess_kurtosis": kurtosis,
        # The thesis's rule of thumb.
        "normal": None
        if skewness is None or kurtosis is None
        else abs(skewness) < 2 and abs(kurtosis) < 7,
    }


@dataclass(frozen=True)
class Budget:
    """What an estimate is made from, and one standard deviation of each."""

    camera: Camera
    lens_sigmas: Sequence[float]
    """Of LENS, in pixels."""
    airframe: Airframe
    size_sigma: float
    edge_sigma_px: float

    def draw(self, rng: Generator, box: Box) -> tuple[Box, Camera, Airframe]:
        camera, airframe = self.camera, self.airframe
        lens: dict[str, Any] = {
            name: rng.normal(getattr(camera, name), x)
            for name, x in zip(LENS, self.lens_sigmas, strict=True)
        }
        wider, taller = np.maximum(
            rng.normal(1, self.size_sigma / np.array([airframe.width, airframe.height])), 0.5
        )
        left, top, right, bottom = rng.normal(
            (box.left, box.top, box.right, box.bottom), self.edge_sigma_px
        )
        drawn = Box(left, top, max(right - left, 1), max(bottom - top, 1))
        return drawn, replace(camera, **lens), airframe.stretched(wider, taller)


def _locate(box: Box, camera: Camera, airframe: Airframe, settings: Settings) -> Array:
    fix = estimate(Observation(box, 1.0), Sight(0, camera, airframe, settings), Recall())
    if fix is None:
        raise InputError(f"the lens has no rays through a box at ({box.left:.0f}, {box.top:.0f})")
    return fix.position


def _per_axis(positions: Sequence[Array]) -> dict[str, dict[str, Any]]:
    return {
        axis: describe(values) for axis, values in zip(AXES, np.transpose(positions), strict=True)
    }


def monte_carlo(
    budget: Budget, box: Box, settings: Settings, draws: int, rng: Generator
) -> dict[str, dict[str, Any]]:
    """Where this one box puts the drone, in metres in the optical frame."""
    return _per_axis([_locate(*budget.draw(rng, box), settings) for _ in range(draws)])


def thesis_table(draws: int, rng: Generator) -> dict[str, dict[str, dict[str, Any]]]:
    """Its table 4.35, from the inputs in its appendix A.5. Side is to the left and height is up."""
    lenses = {
        "raw": ((551.9831, 552.1858, 321.6096, 183.4031), (12.5222, 12.5333, 9.1709, 5.9346)),
        "rectified": (
            (437.9296, 516.3284, 323.3833, 183.7519),
            (12.5886, 12.5018, 12.5746, 6.7369),
        ),
    }
    table = {}
    for name, (means, sigmas) in lenses.items():
        budget = Budget(Camera(640, 360, *means), sigmas, PRESETS["ardrone2"], 1e-4, 0.0)
        table[name] = _per_axis(
            [
                thesis_formula(*budget.draw(rng, Box(359, 99, 131, 28))) * (-1, -1, 1)
                for _ in range(draws)
            ]
        )
    return table


def box_ahead(budget: Budget, distance: float, attitude: int = 0) -> Box:
    """Of the airframe on the optical axis, at one of the attitudes that a flying drone has."""
    attitudes = any_attitude(budget.airframe)
    forward, left, up = attitudes[:, :, attitude % attitudes.shape[2]]
    return Box.bounding(budget.camera.project(np.column_stack([-left, -up, forward + distance])))


def error_by_range(budget: Budget, settings: Settings, rng: Generator) -> list[dict[str, float]]:
    """Single frames' RMS error, from a drone a third of the image wide to one of 12 pixels."""
    span = budget.camera.fx * budget.airframe.size
    nearest = max(3 * span / budget.camera.width, 2 * budget.airframe.size)
    distances = np.geomspace(nearest, max(span / 12, 2 * nearest), 12).tolist()
    errors: list[list[Array]] = [[] for _ in distances]
    first_seed = int(rng.integers(2**32))
    for attitude in range(any_attitude(budget.airframe).shape[2]):
        for found, distance in zip(errors, distances, strict=True):
            # The same draws at every range, so that the curve is smooth.
            drawn = budget.draw(
                np.random.default_rng(first_seed + attitude), box_ahead(budget, distance, attitude)
            )
            found.append(_locate(*drawn, settings) - (0, 0, distance))
    rms = np.sqrt(np.mean(np.square(errors), axis=1)).tolist()
    return [
        {"range": x, **dict(zip(AXES, row, strict=True))}
        for x, row in zip(distances, rms, strict=True)
    ]
