"""A folder of pictures taken as a film: which are its frames, and where some are missing."""

import itertools
import logging
import re
import statistics
from collections.abc import Sequence
from pathlib import Path

_log = logging.getLogger("uav_detect")
_COPY = re.compile(r"(.*\d)[ (].*\D.*")
"""As file managers name one: `12 - Copy`, `12 copy 2`, `12 (1)`."""
_COUNTED = re.compile(r"(.*?)(\d{1,7})")
_REGULAR = 0.8


def without_copies(files: Sequence[Path]) -> list[Path]:
    stems = {x.stem for x in files}
    copies = [x for x in files if (named := _COPY.fullmatch(x.stem)) and named[1] in stems]
    if copies:
        _log.warning("left out %d copies of other frames, such as %s", len(copies), copies[0].name)
    left_out = set(copies)
    return [x for x in files if x not in left_out]


def ticks(files: Sequence[Path]) -> list[int]:
    """Each picture's place in time, from 1: by its name, where the names count nearly evenly."""
    places = list(range(1, len(files) + 1))
    names = [named for x in files if (named := _COUNTED.fullmatch(x.stem))]
    if len(names) != len(files) or len({x[1] for x in names}) != 1 or len(files) < 3:
        return places
    counts = [int(x[2]) for x in names]
    steps = [b - a for a, b in itertools.pairwise(counts)]
    usual = statistics.mode(steps)
    if (
        min(steps) < 1
        or steps.count(usual) < _REGULAR * len(steps)
        or any(x % usual for x in steps)
    ):
        return places
    found = [(x - counts[0]) // usual + 1 for x in counts]
    if found != places:
        after = files[next(i for i, x in enumerate(steps) if x != usual)].name
        _log.warning(
            "by their names, %d pictures are missing, the first after %s; times allow for that, "
            "but frames are counted as they come, so tables numbered by name will not match",
            found[-1] - len(files),
            after,
        )
    return found
