"""A constant-velocity Kalman filter that discounts wrong measurements, and its smoother."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from uav_detect.records import Array

_START_SPEED = 1.0
_DOUBTFUL = 12.0
"""A squared Mahalanobis distance past which a measurement counts for less and less."""
_WRONG = 30.0
_PATIENCE = 3
"""After this many wrong measurements in a row, it is the filter that is wrong."""


class Step(NamedTuple):
    """What a smoother needs of one frame. `transition` is None where the filter started."""

    transition: Array | None
    predicted: Array
    predicted_covariance: Array
    state: Array
    covariance: Array


@lru_cache(64)
def motion(elapsed_s: float, agility: float, memory_s: float = 0.0) -> tuple[Array, Array]:
    """The transition and its noise, for white acceleration."""
    t, fade = elapsed_s, elapsed_s / memory_s if memory_s else 0.0
    keep, reach = math.exp(-fade), -math.expm1(-fade) * memory_s if fade else t
    noise = agility**2 * np.array([[t**3 / 3, t**2 / 2], [t**2 / 2, t]])
    return np.kron([[1, reach], [0, keep]], np.eye(3)), np.kron(noise, np.eye(3))


class Filter:
    """The state is position and velocity. `noise` is a measurement's white covariance."""

    def __init__(self, stamp_ns: int, position: Array, noise: Array) -> None:
        self.stamp_ns = stamp_ns
        self._start(position, noise)

    def _start(self, position: Array, noise: Array) -> None:
        self.state = np.concatenate([position, np.zeros(3)])
        self.covariance = np.eye(6) * _START_SPEED**2
        self.covariance[:3, :3] = noise
        self._refused = 0
        self._prediction: tuple[Array | None, Array, Array] = (None, self.state, self.covariance)

    def predict(self, stamp_ns: int, agility: float, memory_s: float = 0.0) -> None:
        transition, noise = motion(round((stamp_ns - self.stamp_ns) * 1e-9, 5), agility, memory_s)
        self.stamp_ns = stamp_ns
        self.state = transition @ self.state
        self.covariance = transition @ self.covariance @ transition.T + noise
        self._prediction = (transition, self.state, self.covariance)

    def update(self, position: Array, noise: Array, lasting: Array) -> bool:
        """False where the measurement is too far off, even allowing for its `lasting` error."""
        surprise, expected = position - self.state[:3], self.covariance[:3, :3] + noise
        if surprise @ _inverse(expected + lasting) @ surprise > _WRONG:
            self._refused += 1
            if self._refused <= _PATIENCE:
                return False
            self._start(position, noise)
            return True
        self._refused = 0
        information = _inverse(expected)
        excess = float(surprise @ information @ surprise) / _DOUBTFUL
        if excess > 1:
            information = _inverse(expected + noise * (excess - 1))
        gain = self.covariance[:, :3] @ information
        self.state = self.state + gain @ surprise
        covariance = self.covariance - gain @ self.covariance[:3]
        self.covariance = (covariance + covariance.T) / 2
        return True

    def step(self) -> Step:
        return Step(*self._prediction, self.state, self.covariance)


def _inverse(covariance: Array) -> Array:
    return np.asarray(cv2.invert(covariance)[1])


def smooth(steps: Sequence[Step]) -> list[tuple[Array, Array]]:
    """Each step's state and covariance given the later ones too (Rauch, Tung and Striebel)."""
    smoothed = [(step.state, step.covariance) for step in steps]
    for index in range(len(steps) - 2, -1, -1):
        here, after = steps[index], steps[index + 1]
        if after.transition is not None:
            gain = np.linalg.solve(after.predicted_covariance, after.transition @ here.covariance).T
            state, covariance = smoothed[index + 1]
            smoothed[index] = (
                here.state + gain @ (state - after.predicted),
                here.covariance + gain @ (covariance - after.predicted_covariance) @ gain.T,
            )
    return smoothed
