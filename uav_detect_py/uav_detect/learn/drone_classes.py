"""Which of a data set's classes are drones."""

import logging
import re
from collections.abc import Collection, Sequence
from pathlib import Path

from uav_detect.errors import InputError

_log = logging.getLogger("uav_detect")
_DRONE = re.compile(
    r"drone|uav|(?<![a-z])(s?uas(?![a-z]{2})|quad)|multi.?(rotor|copter)|(hexa|octo).?copter"
)
_OTHER = re.compile(
    r"(?<![a-z])(no[nt]?|fake|false|anti)([\W_]|a?drone|uav)"
    r"|like|shadow|reflection|operator|pilot|controller|bike|pad(?![a-z])"
)
"""A name with one of these is of something else, even if it mentions a drone."""


def drone_classes(
    present: Collection[str], named: Sequence[str], root: Path, declared: Collection[str] = ()
) -> set[str]:
    """The `named`, or those with a drone's name, or the only one. `declared` may have no boxes."""
    known = {*present, *declared}
    if named:
        drones = {x for x in known if x.lower() in map(str.lower, named)}
    else:
        possible = {x for x in known if not _OTHER.search(x.lower())}
        drones = {x for x in possible if _DRONE.search(x.lower())}
        drones = drones or (possible & set(present) if len(present) == 1 else set())
    if present and not drones:
        raise InputError(
            f"{root} has the classes {', '.join(sorted(present)[:80])}; name the drone's with "
            "--class for `train`, or else --classes"
        )
    if others := ", ".join(sorted(set(present) - drones)[:80]):
        _log.info("%s: taking %s for drones, and not %s", root, ", ".join(sorted(drones)), others)
    return drones
