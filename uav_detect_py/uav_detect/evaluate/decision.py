"""The thesis's decision matrix (section 4.4): three marks out of ten, and their weighted mean."""

from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field, model_validator

_FULL_FPS, _WORST_RMS = 100.0, 0.30


class Weights(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    efficiency: float = Field(default=0.2, ge=0)
    accuracy: float = Field(default=0.4, ge=0)
    consistency: float = Field(default=0.4, ge=0)

    @model_validator(mode="after")
    def _not_all_zero(self) -> "Weights":
        if not self.efficiency + self.accuracy + self.consistency:
            raise ValueError("one weight must be above zero")
        return self


class Marks(NamedTuple):
    efficiency: float
    accuracy: float
    consistency: float
    score: float


def marks(fps: float, mean_rms: float, mean_ap: float, weights: Weights) -> Marks:
    parts = (10 * min(fps / _FULL_FPS, 1), 10 * max(1 - mean_rms / _WORST_RMS, 0), 10 * mean_ap)
    shares = (weights.efficiency, weights.accuracy, weights.consistency)
    return Marks(*parts, sum(x * w for x, w in zip(parts, shares, strict=True)) / sum(shares))
