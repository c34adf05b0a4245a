"""What every source of motion capture is turned into."""

import math
from typing import NamedTuple

from uav_detect.errors import InputError

HIDDEN = (0.0,) * 7
"""The pose of a body that is known but not seen."""
UNTURNED = (0.0, 0.0, 0.0, 1.0)
FARTHEST = 300.0
"""No motion-capture volume reaches this many metres, and nearly every flight this many mm."""


class Reading(NamedTuple):
    body: str
    stamp_ns: int
    pose: tuple[float, ...]
    """x, y, z in metres, then qx, qy, qz, qw."""
    world: str = ""
    frame: str = ""
    """The body's own TF name, where the source gives one."""
    has_rotation: bool = True
    estimated: bool = False
    """Whether it may be a drone's own odometry."""

    def in_a_room(self) -> "Reading":
        """Itself, unless its position can only be in the wrong unit."""
        if FARTHEST < (reach := math.hypot(*self.pose[:3])) < math.inf:
            raise InputError(
                f"{self.body} is {reach:.0f} m from the origin; its source must give metres, not "
                "millimetres"
            )
        return self
