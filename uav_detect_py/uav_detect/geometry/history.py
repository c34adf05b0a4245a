"""Poses over time, and a tree of them. Unlike tf2, neither interpolates across a gap."""

import math
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from uav_detect.errors import InputError
from uav_detect.geometry import poses
from uav_detect.geometry.freezes import Freezes
from uav_detect.records import Array
from uav_detect.timeline import RESTART_NS

MOST_FRAMES = 50_000
type Stamped = tuple[int, Sequence[float]]


class PoseSeries:
    """`horizon_s` is how much is kept. Live, where it is finite, a jump back in time empties it."""

    def __init__(self, max_gap_s: float, horizon_s: float = math.inf) -> None:
        self.max_gap_ns, self._horizon_ns = max_gap_s * 1e9, horizon_s * 1e9
        self._stamps, self._poses = array("q"), array("d")
        self.freezes = Freezes(self.max_gap_ns, self._horizon_ns)
        """Only of a rigid body do these mean a gap: a joint or a map's correction may stop dead."""

    @staticmethod
    def is_pose(pose: Sequence[float]) -> bool:
        """False for what drivers send of a hidden body: zeros, or NaN."""
        return 0.9 < math.hypot(*pose[3:]) < 1.1 and math.isfinite(sum(pose))

    def add(self, stamp_ns: int, pose: Sequence[float]) -> bool:
        """What is not a pose leaves a gap, and gives False."""
        if valid := self.is_pose(pose):
            length = math.hypot(*pose[3:])
            self._keep(stamp_ns, (*pose[:3], *(x / length for x in pose[3:])))
            self.freezes.add(stamp_ns, tuple(pose))
        return valid

    def at(self, stamp_ns: int) -> Array | None:
        before, after = self._around(stamp_ns)
        if after and after[0] == stamp_ns:
            return poses.matrix(after[1])
        if not (before and after) or (span := after[0] - before[0]) > self.max_gap_ns * 1.001:
            return None
        return poses.matrix(poses.between(before[1], after[1], (stamp_ns - before[0]) / span))

    def _keep(self, stamp_ns: int, pose: Sequence[float]) -> None:
        stamps = self._stamps
        if stamps and math.isfinite(self._horizon_ns):
            looped = stamp_ns < stamps[-1] - RESTART_NS
            if looped or stamp_ns - stamps[0] > 2 * self._horizon_ns:
                old = len(stamps) if looped else bisect_left(stamps, stamp_ns - self._horizon_ns)
                del stamps[:old], self._poses[: 7 * old]
            if looped:
                self.freezes.clear()
        at = bisect_left(stamps, stamp_ns)
        if at == len(stamps) or stamps[at] != stamp_ns:
            stamps.insert(at, stamp_ns)
            self._poses[7 * at : 7 * at] = array("d", pose)

    def _around(self, stamp_ns: int) -> tuple[Stamped | None, Stamped | None]:
        """The last pose before the stamp, and the first that is not."""
        at = bisect_left(self._stamps, stamp_ns)
        before, after = (
            (self._stamps[i], self._poses[7 * i : 7 * i + 7]) if 0 <= i < self.count else None
            for i in (at - 1, at)
        )
        return before, after

    def clear(self) -> None:
        del self._stamps[:], self._poses[:]
        self.freezes.clear()

    @property
    def count(self) -> int:
        return len(self._stamps)

    @property
    def latest_ns(self) -> int | None:
        return self._stamps[-1] if self._stamps else None

    @property
    def stamps_ns(self) -> Sequence[int]:
        return self._stamps

    def table(self) -> Array:
        """A copy of the poses, [N, 7]."""
        return np.array(self._poses).reshape(-1, 7)


@dataclass
class _Link:
    parent: str
    first: tuple[float, ...]
    series: PoseSeries | None
    """None for a static link."""
    repeated: bool = False
    changed: bool = False

    @property
    def fixed(self) -> bool:
        """ROS 1's static publisher sends one pose over and over, often further apart than a gap."""
        return self.series is None or (self.repeated and not self.changed)

    def at(self, stamp_ns: int) -> Array | None:
        moving = None if self.fixed else self.series
        return moving.at(stamp_ns) if moving else poses.matrix(self.first)


class TransformHistory:
    def __init__(self, new_series: Callable[[], PoseSeries]) -> None:
        self._new_series = new_series
        self._links: dict[str, _Link] = {}

    def add(self, parent: str, child: str, stamp_ns: int | None, pose: Sequence[float]) -> None:
        """parent_from_child at a time, or with no stamp, for all time."""
        if not PoseSeries.is_pose(pose):
            return
        parent, child, pose = parent.strip("/"), child.strip("/"), tuple(pose)
        link = self._links.get(child)
        if link and link.parent == parent and link.series and stamp_ns is not None:
            link.repeated, link.changed = True, link.changed or pose != link.first
        elif not link and len(self._links) == MOST_FRAMES:
            raise InputError(f"{child} is one frame on TF more than the limit of {MOST_FRAMES:,}")
        else:
            series = None if stamp_ns is None else self._new_series()
            link = self._links[child] = _Link(parent, pose, series)
        if link.series and stamp_ns is not None:
            link.series.add(stamp_ns, pose)

    def __contains__(self, frame: object) -> bool:
        return frame in self._links

    def ancestors(self, frame: str) -> list[str]:
        """The frame, its parent, and so on."""
        chain = [frame.strip("/")]
        while chain[-1] in self._links and (parent := self._links[chain[-1]].parent) not in chain:
            chain.append(parent)
        return chain

    def moving(self) -> Iterator[tuple[str, str, PoseSeries]]:
        """The parent, child and poses of each link that is not static."""
        for child, link in self._links.items():
            if link.series:
                yield link.parent, child, link.series

    def is_fixed(self, frame: str) -> bool:
        """Whether the frame stands still in the root of its tree."""
        return all(self._links[x].fixed for x in self.ancestors(frame)[:-1])

    def lookup(self, to_frame: str, from_frame: str, stamp_ns: int) -> Array | None:
        """to_from_from, or None where the frames are not linked at that time."""
        chains = self.ancestors(to_frame), self.ancestors(from_frame)
        shared = next((frame for frame in chains[0] if frame in chains[1]), None)
        if shared is None:
            return None
        halves = []
        for chain in chains:
            shared_from_frame = np.eye(4)
            for frame in chain[: chain.index(shared)]:
                if (step := self._links[frame].at(stamp_ns)) is None:
                    return None
                shared_from_frame = step @ shared_from_frame
            halves.append(shared_from_frame)
        return np.asarray(poses.inverse(halves[0]) @ halves[1])
