"""How one detector's answers relate to one airframe, as `calibrate` found on a flight."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from uav_detect.geometry.fix import Fix


class Cues(NamedTuple):
    """What an error in the range may be told by."""

    by_width: float
    by_height: float
    by_outline: float
    """Logs of the range from each of these alone, over the fix's."""
    elevation: float
    log_range: float
    score: float
    oddness: float
    """How far the box's proportions are from their usual."""


@dataclass(frozen=True)
class Correction:
    """The `correction` setting is these numbers, in this order."""

    usual_aspect: float
    nearest: float
    farthest: float
    """The flight's ranges. What was learnt of range is not carried past them."""
    wider: float = 1.0
    taller: float = 1.0
    """The airframe that the boxes would fit, over the true one."""
    shift_across: float = 0.0
    shift_down: float = 0.0
    """Metres from where the detector puts the centre to where it is, in the view frame."""
    white_across: float = 1.0
    white_range: float = 1.0
    slow_across: float = 1.0
    slow_range: float = 1.0
    """Factors on the estimator's own standard deviations."""
    shift_sigma: float = 0.0
    range_sigma: float = 0.0
    """How well the flight fixed the shifts, in metres, and the range, as a share."""
    noise_weights: tuple[float, ...] = (1.0, 0.0, 0.0)
    """A further factor on the range's noise: a constant, and weights of score and oddness."""
    range_weights: tuple[float, ...] = (0.0,) * (1 + len(Cues._fields))
    """Added to the log of the range: a constant, and a weight for each of the cues."""

    @classmethod
    @lru_cache(4)
    def of(cls, numbers: tuple[float, ...]) -> "Correction":
        return cls(*numbers[:13], tuple(numbers[13:16]), tuple(numbers[16:]))  # type: ignore[arg-type,call-arg]

    def numbers(self) -> tuple[float, ...]:
        *single, noise_weights, range_weights = vars(self).values()
        return (*single, *noise_weights, *range_weights)

    def cues(self, fix: Fix, score: float) -> Cues:
        by_width, by_height, by_outline, elevation = fix.cues
        distance = min(max(math.hypot(*fix.position), self.nearest), self.farthest)
        oddness = 0.0 if fix.cut else min(abs(by_width - by_height - self.usual_aspect), 0.5)
        return Cues(by_width, by_height, by_outline, elevation, math.log(distance), score, oddness)

    def apply(self, fix: Fix, score: float) -> Fix:
        cues, view = self.cues(fix, score), fix.camera_from_view
        growth = sum(w * x for w, x in zip(self.range_weights, (1, *cues), strict=True))
        noise = sum(
            w * x for w, x in zip(self.noise_weights, (1, score, cues.oddness), strict=True)
        )
        noise = min(max(noise, 0.5), 5.0)
        position = fix.position * math.exp(growth) + view @ (
            self.shift_across,
            self.shift_down,
            0.0,
        )
        slow = np.array([self.slow_across, self.slow_across, self.slow_range * noise])
        return replace(
            fix,
            position=position,
            white=fix.white * (self.white_across, self.white_across, self.white_range * noise),
            # The flight's boxes were whole, so it cannot vouch for one that is cut.
            slow=fix.slow * (np.maximum(slow, 1.0) if fix.cut else slow),
            constant=np.array(
                [self.shift_sigma, self.shift_sigma, self.range_sigma * math.hypot(*position)]
            ),
        )
