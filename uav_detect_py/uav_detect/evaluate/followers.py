"""Which track follows which rigid body. This chooses what is scored, and changes no estimate."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from uav_detect.geometry.camera import Camera
from uav_detect.records import Array, Target

_STICKINESS = 0.5
"""Taken off the cost of the last pairing, so that it holds while two drones cross."""


def _mismatch(target: Target, position: Array, camera: Camera) -> tuple[float, float]:
    """In direction, as a share of the box's size; and in range, as the logarithm of a factor."""
    ours, true = (max(float(np.linalg.norm(x)), 1e-9) for x in (target.position, position))
    angle = float(np.linalg.norm(target.position / ours - position / true))
    return angle * camera.fx / max(target.observation.box.size, 1), abs(math.log(ours / true))


class Followers:
    def __init__(self) -> None:
        self._bodies: dict[int, str] = {}
        """The body that each track last followed."""

    def update(
        self, targets: Sequence[Target], positions: Mapping[str, Array], camera: Camera
    ) -> dict[str, Target]:
        """One track to a body, of those that point at it to within their box's size."""
        costs = []
        for index, target in enumerate(targets):
            for body, position in positions.items():
                aside, along = _mismatch(target, position, camera)
                if aside < 1:
                    kept = self.body_of(target.observation.id) == body
                    costs.append((aside + along - _STICKINESS * kept, index, body))
        chosen: dict[str, int] = {}
        for _, index, body in sorted(costs):
            if body not in chosen and index not in chosen.values():
                chosen[body] = index
                self._bodies[targets[index].observation.id] = body
        return {body: targets[index] for body, index in chosen.items()}

    def body_of(self, track_id: int) -> str | None:
        return self._bodies.get(track_id)
