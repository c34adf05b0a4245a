"""The poses that a truth file holds of each rigid body."""

import math
from array import array
from collections.abc import Iterator, Sequence
from pathlib import Path

from uav_detect.errors import InputError
from uav_detect.io.tables import MOST_ROWS
from uav_detect.mocap.bodies import MOST_BODIES


class Poses:
    """Each a time, or a frame number, and x, y, z, qx, qy, qz, qw. They are kept packed."""

    def __init__(self) -> None:
        self.packed = array("d")

    def __len__(self) -> int:
        return len(self.packed) // 8

    def __iter__(self) -> Iterator[tuple[float, tuple[float, ...]]]:
        packed = self.packed
        return ((packed[at], tuple(packed[at + 1 : at + 8])) for at in range(0, len(packed), 8))


class Trajectories(dict[str, Poses]):
    def __init__(self, path: Path) -> None:
        self._path, self._count = path, 0

    def add(self, name: str, when: float, pose: Sequence[float] | None) -> None:
        """A body that is hidden throughout is still known, so that another is not taken for it."""
        if name not in self:
            self[name] = Poses()
        if pose:
            self[name].packed.extend((when, *pose))
            self._count += 1
        if self._count > MOST_ROWS or len(self) > MOST_BODIES:
            raise InputError(
                f"{self._path} is past the limit of {MOST_ROWS:,} poses, of {MOST_BODIES} bodies; "
                "export only the camera's body and the target's"
            )


def is_seen(values: Sequence[float]) -> bool:
    """Exports write blanks, NaN or exactly zero for a hidden body."""
    return math.isfinite(sum(values)) and any(values)
