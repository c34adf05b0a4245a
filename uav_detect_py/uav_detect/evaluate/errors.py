"""The one error accumulator, behind both `evaluate` and the evaluator node."""

import math
from array import array
from typing import Any

import numpy as np

from uav_detect.geometry.camera import Camera
from uav_detect.records import INSIDE_95, Array, Target

AXES = ("side", "height", "depth")
RESULTS = ("metrics.json", "frames.csv", "report.html")
COLUMNS = (
    "frame",
    "in_view",
    "measured",
    "id",
    "x",
    "y",
    "z",
    "truth_x",
    "truth_y",
    "truth_z",
    "sigma_x",
    "sigma_y",
    "sigma_z",
    "mahalanobis",
)
_NONE = (math.nan,) * 3


class Errors:
    """Scores the main target. Predictions count in the error, but not as captures."""

    def __init__(self, keep_frames: bool) -> None:
        self._keep_frames = keep_frames
        self.stamps_ns, self._rows = array("q"), array("d")
        self.frames = self.in_view = self.captured = self.scored = self._inside = 0
        self._sum, self._squares = np.zeros(3), np.zeros(3)

    def add(
        self, frame: int, stamp_ns: int, target: Target | None, truth: Array | None, camera: Camera
    ) -> Array | None:
        """Returns this frame's estimate less its truth, where it has both."""
        in_view = truth is not None and camera.sees(truth)
        measured = target is not None and target.measured
        self.frames += 1
        self.in_view += in_view
        self.captured += in_view and measured
        error, distance = None, math.nan
        if target is not None and truth is not None:
            error = target.position - truth
            distance = float(error @ np.linalg.solve(target.covariance[:3, :3], error))
            self.scored += 1
            self._inside += distance <= INSIDE_95
            self._sum += error
            self._squares += error * error
        if self._keep_frames:
            self.stamps_ns.append(stamp_ns)
            self._rows.extend((frame, in_view, measured, target.observation.id if target else 0))
            self._rows.extend(target.position if target else _NONE)
            self._rows.extend(_NONE if truth is None else truth)
            self._rows.extend(np.sqrt(target.covariance.diagonal()[:3]) if target else _NONE)
            self._rows.append(math.sqrt(max(distance, 0)))
        return error

    def table(self) -> Array:
        """A row of COLUMNS for each frame."""
        return np.array(self._rows).reshape(-1, len(COLUMNS))

    def metrics(self) -> dict[str, Any]:
        """Lengths are in metres. A figure that no frame gives is None."""
        rms: dict[str, float | None] = dict.fromkeys((*AXES, "mean", "distance"))
        bias: dict[str, float | None] = dict.fromkeys(AXES)
        if self.scored:
            per_axis = np.sqrt(self._squares / self.scored).tolist()
            rms = dict(zip(rms, [*per_axis, sum(per_axis) / 3, math.hypot(*per_axis)], strict=True))
            bias = dict(zip(AXES, (self._sum / self.scored).tolist(), strict=True))
        return {
            "frames": self.frames,
            "capture_rate": self.captured / self.in_view if self.in_view else None,
            "rms": rms,
            "bias": bias,
            "coverage_95": self._inside / self.scored if self.scored else None,
            "frames_in_view": self.in_view,
            "frames_captured": self.captured,
            "frames_scored": self.scored,
        }

    def summary(self) -> str:
        metrics = self.metrics()
        captured = f"captured {self.captured} of {self.in_view} frames in view"
        if not self.scored:
            return f"no frame has both an estimate and its truth; {captured}"
        rms = {name: f"{100 * value:.1f}" for name, value in metrics["rms"].items()}
        axes = ", ".join(f"{axis} {rms[axis]}" for axis in AXES)
        return (
            f"RMS error {rms['mean']} cm, the mean of {axes}; {rms['distance']} cm in 3D; "
            f"{captured}"
        )
