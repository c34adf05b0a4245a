"""A calibration flight as arrays: what the camera saw, and how the bodies moved."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, fields

import numpy as np
from scipy.spatial.transform import Rotation

from uav_detect.errors import InputError
from uav_detect.evaluate.truth import Truth
from uav_detect.geometry.airframe import Airframe
from uav_detect.geometry.history import PoseSeries
from uav_detect.geometry.locator import Sight, estimate
from uav_detect.geometry.shape import Recall
from uav_detect.offline import Lenses, Result
from uav_detect.records import Array
from uav_detect.settings import Settings

_log = logging.getLogger("uav_detect")
FEWEST = 12


@dataclass(frozen=True)
class Sightings:
    """One row for each whole, measured box. A frame may have several, of which some are false."""

    times: Array
    """Seconds from `Flight.origin_ns`."""
    positions: Array
    views: Array
    """camera_from_view."""
    ids: Array
    scores: Array
    sources: Array
    """Each row's `Sight` and `Observation`."""

    def __len__(self) -> int:
        return len(self.times)

    def only(self, rows: Array) -> "Sightings":
        return Sightings(*(getattr(self, field.name)[rows] for field in fields(self)))

    def best_of_each_frame(self, costs: Array) -> Array:
        """Rows, in order of time."""
        order = np.lexsort((costs, self.times))
        return np.asarray(order[np.unique(self.times[order], return_index=True)[1]])


class Motion:
    """A body's poses, interpolated for many times at once. No series means a body that is still."""

    def __init__(self, series: PoseSeries | None, origin_ns: int) -> None:
        self.times, table = np.array([-1e9, 1e9]), np.array([(0, 0, 0, 0, 0, 0, 1.0)] * 2)
        self._max_gap_s = np.inf
        if series is not None:
            if len(series.stamps_ns) < 2:
                raise InputError("a rigid body has no valid poses: it was never seen")
            stamps_ns = np.array(series.stamps_ns)
            fresh = np.ones(len(stamps_ns), bool)
            for start, end in series.freezes.spans():
                fresh[stamps_ns.searchsorted(start, "right") : stamps_ns.searchsorted(end)] = False
            if frozen := np.count_nonzero(~fresh):
                _log.warning("left out %d poses that froze in mid-motion", frozen)
            self.times, table = (stamps_ns[fresh] - origin_ns) / 1e9, series.table()[fresh]
            self._max_gap_s = series.max_gap_ns / 1e9
        flips = np.cumprod(np.where((table[1:, 3:] * table[:-1, 3:]).sum(axis=1) < 0, -1, 1))
        table[1:, 3:] *= flips[:, None]
        self._table = table

    def at(self, times: Array) -> tuple[Array, Rotation, Array]:
        """Positions, rotations, and which of them are valid."""
        after = np.clip(np.searchsorted(self.times, times), 1, len(self.times) - 1)
        span = self.times[after] - self.times[after - 1]
        share = (times - self.times[after - 1]) / span
        valid = (share >= -1e-6) & (share <= 1 + 1e-6) & (span <= self._max_gap_s * 1.001)
        share = np.clip(share, 0, 1)[:, None]
        poses = self._table[after - 1] * (1 - share) + self._table[after] * share
        return poses[:, :3], Rotation.from_quat(poses[:, 3:]), valid

    def mean(self, times: Array) -> Array:
        """Of the 4 x 4 poses."""
        (places, turns, _), mean = self.at(times), np.eye(4)
        mean[:3, :3], mean[:3, 3] = turns.as_matrix().mean(axis=0), places.mean(axis=0)
        return mean


@dataclass(frozen=True)
class Flight:
    sightings: Sightings
    target: Motion
    tracker: Motion
    origin_ns: int
    frames: int
    camera_frame: str
    detector: str

    def relative(self, times: Array) -> tuple[Array, Rotation, Array]:
        """The target's body in the tracker's, or in the world for a fixed camera."""
        (place, turn, valid), (origin, axes, known) = self.target.at(times), self.tracker.at(times)
        back = axes.inv()
        return back.apply(place - origin), back * turn, valid & known


def gather(results: Iterable[Result], lenses: Lenses, truth: Truth, airframe: Airframe) -> Flight:
    rows, frames, origin_ns, last = [], 0, None, None
    for last in results:
        stamp_ns, frames = truth.stamp_ns(last.shot), frames + 1
        origin_ns = stamp_ns if origin_ns is None else origin_ns
        sight = Sight(stamp_ns, lenses.camera(last.size), airframe, Settings())
        for seen in (x for x in last.observations if x.measured and x.box.area):
            fix = estimate(seen, sight, Recall())
            if fix and not fix.cut and np.isfinite(fix.position).all():
                rows.append(
                    (
                        (stamp_ns - origin_ns) / 1e9,
                        fix.position,
                        fix.camera_from_view,
                        seen.id,
                        seen.score,
                        (sight, seen),
                    )
                )
    if len(rows) < FEWEST or last is None or origin_ns is None:
        raise InputError(
            f"the drone was seen whole in {len(rows)} frames, and {FEWEST} or more are needed; "
            "if the model cannot see it yet, draw a few dozen boxes and pass them with --boxes"
        )
    rig, frame = truth.rig, last.shot.camera_frame
    tracker = rig.tracker(frame)
    return Flight(
        Sightings(*map(np.array, zip(*rows, strict=True))),
        Motion(rig.bodies[rig.target(frame)], origin_ns),
        Motion(rig.bodies[tracker] if tracker else None, origin_ns),
        origin_ns,
        frames,
        frame,
        last.detector,
    )
