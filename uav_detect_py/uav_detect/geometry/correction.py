"""How one detector's answers relate to one airframe, as `calibrate` found on a flight."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np

from uav_detect.geometry.fix import Fix


@dataclass(frozen=True)
class Correction:
    """The `correction` setting is these numbers, in this order."""

    log_range: float
    by_width: float
    by_height: float
    by_outline: float
    by_elevation: float
    """The log of the range grows by `log_range`, and by these times the fix's cues."""
    shift_across: float
    shift_down: float
    """Metres from where the detector puts the centre to where it is, in the view frame."""
    white_across: float
    white_range: float
    slow_across: float
    slow_range: float
    """Factors on the estimator's own standard deviations."""
    shift_sigma: float
    range_sigma: float
    """How well the flight fixed the shifts, in metres, and the range, as a share."""

    @classmethod
    def of(cls, numbers: Sequence[float]) -> "Correction":
        return cls(*numbers)

    def numbers(self) -> tuple[float, ...]:
        return astuple(self)

    def range_factor(self, fix: Fix) -> float:
        weights = (self.by_width, self.by_height, self.by_outline, self.by_elevation)
        return math.exp(self.log_range + sum(w * x for w, x in zip(weights, fix.cues, strict=True)))

    def apply(self, fix: Fix) -> Fix:
        factor, view = self.range_factor(fix), fix.camera_from_view
        position = fix.position * factor + view @ (self.shift_across, self.shift_down, 0.0)
        distance = float(position @ view[:, 2])
        least = 1.0 if fix.cut else 0.0
        return replace(
            fix,
            position=position,
            white=fix.white * (self.white_across, self.white_across, self.white_range),
            slow=fix.slow
            * np.maximum((self.slow_across, self.slow_across, self.slow_range), least),
            constant=np.array([self.shift_sigma, self.shift_sigma, self.range_sigma * distance]),
        )
