"""The CSV files that Vicon Tracker exports: a rate, the bodies' titles, names, units, then rows."""

import logging
import math
import re
from collections import deque
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path

import cv2
import numpy as np

from uav_detect.errors import InputError
from uav_detect.geometry.poses import quaternion
from uav_detect.io.tables import ANGLES, LENGTHS, Line, Table, cell_at, is_number
from uav_detect.io.trajectories import Trajectories, is_seen

_log = logging.getLogger("uav_detect")
_PLACE, _TURN = ("tx", "ty", "tz"), ("rx", "ry", "rz")
_KIND = re.compile(r"^(global|local) angle\s*(\(.*?\))?\s*", re.IGNORECASE)


def _names(cells: list[str]) -> list[str]:
    return [cell.lower() for cell in cells]


def _is_heading(cells: list[str]) -> bool:
    """Whether this is a section's line of names."""
    names = set() if is_number(cells[0]) else set(_names(cells))
    return "frame" in names and ("sub frame" in names or {"rx", "tx"} <= names)


def recognises(table: Table) -> bool:
    return any(_is_heading(cells) for _, cells in islice(table.lines(), 100))


def _groups(names: list[str]) -> list[dict[str, int]]:
    """Each body's columns, by name. The next body begins where a name comes again."""
    groups: list[dict[str, int]] = [{}]
    for column, name in enumerate(names):
        if name in (*_PLACE, *_TURN, "rw"):
            if name in groups[-1]:
                groups.append({})
            groups[-1][name] = column
    return groups


def _title(table: Table, titles: Line, columns: dict[str, int]) -> str:
    first, where = min(columns.values()), f"{table.path}, line {titles[0]}"
    title = cell_at(titles[1], first)
    if not title or any(cell_at(titles[1], x) not in ("", title) for x in columns.values()):
        raise InputError(f"{where}: an object's name must stand over its first column, {first + 1}")
    if missing := [name.upper() for name in (*_PLACE, *_TURN) if name not in columns]:
        raise InputError(f"{where}: {title} has no column {' or '.join(missing)}")
    if "euler" in title.lower().rpartition(" ")[0]:
        raise InputError(f"{table.path} holds Euler angles; export helical angles or quaternions")
    return title


def _factors(table: Table, units: Line, columns: dict[str, int]) -> dict[str, float]:
    """To SI, in the order of a pose."""
    factors = {}
    for name in (*_PLACE, *_TURN):
        known, unit = LENGTHS if name in _PLACE else ANGLES, cell_at(units[1], columns[name])
        if name in _TURN and "rw" in columns:
            factors[name] = 1.0
        elif unit.lower() in known:
            factors[name] = known[unit.lower()]
        else:
            raise InputError(
                f"{table.path}, line {units[0]}: the unit of {name.upper()} is {unit!r}, and must "
                f"be one of {', '.join(known)}"
            )
    return factors | {"rw": 1.0} if "rw" in columns else factors


def _rate(table: Table, above: Iterable[Line]) -> float:
    filled = (list(filter(None, cells)) for _, cells in above)
    alone = [cells[0] for cells in filled if len(cells) == 1 and is_number(cells[0])]
    if not alone or not 0 < (rate := float(alone[-1].replace(",", "."))) < 1e5:
        raise InputError(
            f"{table.path} gives no rate in Hz above its objects' names; pass it with --truth-rate"
        )
    return rate


def _is_row(line: Line) -> bool:
    return sum(map(is_number, line[1])) > 1


def _nearest(lines: Iterable[Line], columns: list[int], path: Path, what: str) -> Line:
    """The first with something in these columns. Remarks that people add leave those empty."""
    for line in lines:
        if any(cell_at(line[1], column) for column in columns):
            return line
    raise InputError(f"{path} lacks the line of {what} that a Vicon export has")


def read_export(table: Table, rate: float) -> Trajectories:
    """Times are seconds from frame 1. `rate`, unless zero, overrides the file's."""
    lines, above = table.lines(), deque[Line](maxlen=100)
    for heading in lines:
        if _is_heading(heading[1]) and "tx" in (names := _names(heading[1])):
            break
        above.append(heading)
    else:
        raise InputError(
            f"{table.path} holds single markers and no rigid body; export Objects or Segments"
        )
    below, groups, bodies = list(islice(lines, 20)), _groups(names), Trajectories(table.path)
    first = next((at for at, line in enumerate(below) if _is_row(line)), len(below))
    used = [column for columns in groups for column in columns.values()]
    titles = _nearest(reversed(above), used, table.path, "objects' names")
    units = _nearest(below[:first], used, table.path, "units")
    rate, frame_at = rate or _rate(table, above), names.index("frame")
    parts = [
        (_KIND.sub("", title), columns, _factors(table, units, columns))
        for columns in groups
        if not (title := _title(table, titles, columns)).lower().startswith("local angle")
    ]
    # After the rows comes the next section's title, or a footer. Among them, that is a fault.
    rest, other = chain(below[first:], lines), None
    for row in rest:
        if _is_heading(row[1]):
            if any(_is_heading(x) and "tx" in _names(x) for _, x in chain([row], rest)):
                _log.warning("%s has several sections of poses; using the first", table.path)
            break
        if not _is_row(row):
            other = other or row
            continue
        if other:
            table.frame(*other, frame_at)
        when, other = (table.frame(*row, frame_at) - 1) / rate, None
        for name, columns, factors in parts:
            x = [table.number(*row, columns[n], n.upper(), math.nan) * factors[n] for n in factors]
            if (seen := is_seen(x)) and "rw" not in columns:
                x[3:] = quaternion(cv2.Rodrigues(np.array(x[3:]))[0])
            bodies.add(name, when, x if seen else None)
    return bodies
