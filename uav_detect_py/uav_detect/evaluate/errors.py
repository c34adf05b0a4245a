"""The one error accumulator, behind both `evaluate` and the evaluator node."""

import math
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from uav_detect.geometry.camera import Camera
from uav_detect.records import INSIDE_95, Array, Target

AXES = ("side", "height", "depth")
RESULTS = ("metrics.json", "frames.csv", "report.html")
PERCENTILES = (50, 95, 99)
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


@dataclass(frozen=True)
class Flight:
    """Every frame of one recording. What a frame lacks is NaN."""

    stamps_ns: Array
    table: Array
    """A row of COLUMNS for each frame."""
    places: Array
    """Where the truth lies in the image, in shares of its width and height."""
    boxes: Array
    """The box of the target that was scored."""

    def column(self, name: str, count: int | None = None) -> Array:
        at = COLUMNS.index(name)
        return self.table[:, at : at + count] if count else self.table[:, at]

    @property
    def estimate(self) -> Array:
        return self.column("x", 3)

    @property
    def truth(self) -> Array:
        return self.column("truth_x", 3)

    @property
    def error(self) -> Array:
        return np.asarray(self.estimate - self.truth)

    @property
    def scored(self) -> Array:
        return np.asarray(np.isfinite(self.column("x") + self.column("truth_x")))

    @property
    def seconds(self) -> Array:
        return np.asarray((self.stamps_ns - self.stamps_ns[0]) / 1e9)


def percentiles(flights: Sequence[Flight]) -> dict[str, dict[str, float]]:
    """Of the size of the error, along each axis and in 3D."""
    errors = np.concatenate([x.error[x.scored] for x in flights])
    sizes = dict(zip(AXES, np.abs(errors.T), strict=True)) | {
        "distance": np.linalg.norm(errors, axis=1)
    }
    return {
        str(n): {name: float(np.percentile(x, n)) for name, x in sizes.items() if len(x)}
        for n in PERCENTILES
    }


class Errors:
    """Scores one target a frame. Predictions count in the error, but not as captures."""

    def __init__(self, keep_frames: bool) -> None:
        self._keep_frames = keep_frames
        self._stamps_ns, self._rows, self._boxes = array("q"), array("d"), array("d")
        self.frames = self.in_view = self.captured = self.scored = self._inside = 0
        self._sum, self._squares = np.zeros(3), np.zeros(3)

    def add(
        self, frame: int, stamp_ns: int, target: Target | None, truth: Array | None, camera: Camera
    ) -> Array | None:
        """Returns this frame's estimate less its truth, where it has both."""
        in_view = truth is not None and camera.sees(truth)
        measured = target is not None and target.measured
        self.frames += 1
        self._camera = camera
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
            self._stamps_ns.append(stamp_ns)
            self._rows.extend((frame, in_view, measured, target.observation.id if target else 0))
            self._rows.extend(target.position if target else _NONE)
            self._rows.extend(_NONE if truth is None else truth)
            self._rows.extend(np.sqrt(target.covariance.diagonal()[:3]) if target else _NONE)
            self._rows.append(math.sqrt(max(distance, 0)))
            self._boxes.extend(target.observation.box if target else (math.nan,) * 4)
        return error

    def flight(self) -> Flight:
        """Shares this object's memory, so nothing more can be added."""
        table = np.frombuffer(self._rows).reshape(-1, len(COLUMNS))
        places, boxes = np.full((len(table), 2), np.nan), np.frombuffer(self._boxes).reshape(-1, 4)
        flight = Flight(np.array(self._stamps_ns), table, places, boxes)
        camera, rows = self._camera, np.flatnonzero(flight.column("in_view"))
        # OpenCV works out a large Jacobian for every point that it is given.
        for part in np.split(rows, range(1000, len(rows), 1000)) if len(rows) else ():
            flight.places[part] = camera.project(flight.truth[part]) / (camera.width, camera.height)
        return flight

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
        return summary(self.metrics())


def summary(metrics: dict[str, Any]) -> str:
    captured = (
        f"captured {metrics['frames_captured']} of {metrics['frames_in_view']} frames in view"
    )
    if not metrics["frames_scored"]:
        return f"no frame has both an estimate and its truth; {captured}"
    rms = {name: f"{100 * value:.1f}" for name, value in metrics["rms"].items()}
    axes = ", ".join(f"{axis} {rms[axis]}" for axis in AXES)
    return f"RMS error {rms['mean']} cm, the mean of {axes}; {rms['distance']} cm in 3D; {captured}"
