"""Poses over time, and a tree of them. Unlike tf2, neither interpolates across a gap."""

import math
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Sequence

import numpy as np

from uav_detect.geometry import poses
from uav_detect.records import Array
from uav_detect.timeline import RESTART_NS


class PoseSeries:
    """`horizon_s` is how much is kept. Live, where it is finite, a jump back in time empties it."""

    def __init__(self, max_gap_s: float, horizon_s: float = math.inf) -> None:
        self.max_gap_ns, self._horizon_ns = max_gap_s * 1e9, horizon_s * 1e9
        self.stamps_ns = array("q")
        self._poses = array("d")

    def add(self, stamp_ns: int, pose: Sequence[float]) -> bool:
        """Leaves a gap, and returns False, for what drivers send of a hidden body: zeros, NaN."""
        length = math.hypot(*pose[3:])
        if not (0.9 < length < 1.1 and math.isfinite(sum(pose))):
            return False
        stamps = self.stamps_ns
        if stamps and math.isfinite(self._horizon_ns):
            looped = stamp_ns < stamps[-1] - RESTART_NS
            if looped or stamp_ns - stamps[0] > 2 * self._horizon_ns:
                old = len(stamps) if looped else bisect_left(stamps, stamp_ns - self._horizon_ns)
                del stamps[:old], self._poses[: 7 * old]
        at = bisect_left(stamps, stamp_ns)
        if at == len(stamps) or stamps[at] != stamp_ns:
            stamps.insert(at, stamp_ns)
            self._poses[7 * at : 7 * at] = array("d", (*pose[:3], *(x / length for x in pose[3:])))
        return True

    def at(self, stamp_ns: int) -> Array | None:
        stamps = self.stamps_ns
        after = bisect_left(stamps, stamp_ns)
        if after == len(stamps):
            return None
        second = self._poses[7 * after : 7 * after + 7]
        if stamps[after] == stamp_ns:
            return poses.matrix(second)
        span = stamps[after] - stamps[after - 1]
        if after == 0 or span > self.max_gap_ns * 1.001:
            return None
        first = self._poses[7 * after - 7 : 7 * after]
        return poses.matrix(poses.between(first, second, (stamp_ns - stamps[after - 1]) / span))

    def table(self) -> Array:
        """A copy of the poses, [N, 7]."""
        return np.array(self._poses).reshape(-1, 7)


class TransformHistory:
    def __init__(self, max_gap_s: float, horizon_s: float = math.inf) -> None:
        self._limits = (max_gap_s, horizon_s)
        self._links: dict[str, tuple[str, PoseSeries | Array]] = {}

    def add(self, parent: str, child: str, stamp_ns: int | None, pose: Sequence[float]) -> None:
        """parent_from_child at a time, or with no stamp, for all time."""
        parent, child = parent.strip("/"), child.strip("/")
        known_parent, link = self._links.get(child, (None, None))
        if known_parent != parent or not isinstance(link, PoseSeries) or stamp_ns is None:
            link = PoseSeries(*self._limits)
        if link.add(stamp_ns or 0, pose):
            self._links[child] = (parent, poses.matrix(pose) if stamp_ns is None else link)

    def ancestors(self, frame: str) -> list[str]:
        """The frame, its parent, and so on."""
        chain = [frame.strip("/")]
        while chain[-1] in self._links and (parent := self._links[chain[-1]][0]) not in chain:
            chain.append(parent)
        return chain

    def moving(self) -> Iterator[tuple[str, str, PoseSeries]]:
        """The parent, child and poses of each link that is not static."""
        for child, (parent, link) in self._links.items():
            if isinstance(link, PoseSeries):
                yield parent, child, link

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
                link = self._links[frame][1]
                step = link.at(stamp_ns) if isinstance(link, PoseSeries) else link
                if step is None:
                    return None
                shared_from_frame = step @ shared_from_frame
            halves.append(shared_from_frame)
        return np.asarray(poses.inverse(halves[0]) @ halves[1])
