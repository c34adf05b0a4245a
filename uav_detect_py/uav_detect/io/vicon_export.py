"""The CSV files that Vicon Tracker exports: a rate, the bodies' titles, names, units, then rows."""

import logging
import math
import re
from pathlib import Path

import cv2
import numpy as np

from uav_detect.errors import InputError
from uav_detect.geometry.poses import quaternion
from uav_detect.io.tables import ANGLES, LENGTHS, Line, Table, is_number

Poses = list[tuple[float, tuple[float, ...]]]
"""Each a time, or a frame number, and x, y, z, qx, qy, qz, qw."""

_log = logging.getLogger("uav_detect")
_PLACE, _TURN = ("tx", "ty", "tz"), ("rx", "ry", "rz")
_KIND = re.compile(r"^(global|local) angle\s*(\(.*?\))?\s*", re.IGNORECASE)


def _names(cells: list[str]) -> list[str]:
    return [cell.lower() for cell in cells]


def _cell(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def headings(table: Table) -> list[int]:
    """Where each section's line of names is in `table.lines`. Other files have none."""
    return [
        at
        for at, (_, cells) in enumerate(table.lines)
        if not is_number(cells[0])
        and "frame" in (names := _names(cells))
        and ("sub frame" in names or {"rx", "tx"} <= set(names))
    ]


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
    title = _cell(titles[1], first)
    if not title or any(_cell(titles[1], x) not in ("", title) for x in columns.values()):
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
        known, unit = LENGTHS if name in _PLACE else ANGLES, _cell(units[1], columns[name])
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


def _rate(table: Table, above: list[Line]) -> float:
    filled = (list(filter(None, cells)) for _, cells in above)
    alone = [cells[0] for cells in filled if len(cells) == 1 and is_number(cells[0])]
    if not alone or not 0 < (rate := float(alone[-1].replace(",", "."))) < 1e5:
        raise InputError(
            f"{table.path} gives no rate in Hz above its objects' names; pass it with --truth-rate"
        )
    return rate


def _is_row(line: Line) -> bool:
    return sum(map(is_number, line[1])) > 1


def _nearest(lines: list[Line], columns: list[int], path: Path, what: str) -> Line:
    """The first with something in these columns. Remarks that people add leave those empty."""
    for line in lines:
        if any(_cell(line[1], column) for column in columns):
            return line
    raise InputError(f"{path} lacks the line of {what} that a Vicon export has")


def read_export(table: Table, rate: float) -> dict[str, Poses]:
    """Times are seconds from frame 1. `rate`, unless zero, overrides the file's."""
    starts = headings(table)
    rigid = [at for at in starts if "tx" in _names(table.lines[at][1])]
    if not rigid:
        raise InputError(
            f"{table.path} holds single markers and no rigid body; export Objects or Segments"
        )
    at, heading = rigid[0], table.lines[rigid[0]]
    if len(rigid) > 1:
        _log.warning("%s has %d sections of poses; using the first", table.path, len(rigid))
    above, below = table.lines[:at], table.lines[at + 1 : next((x for x in starts if x > at), None)]
    numeric = [index for index, line in enumerate(below) if _is_row(line)] or [len(below)]
    # After the rows comes the next section's title, or a footer.
    rows, names = below[numeric[0] : numeric[-1] + 1], _names(heading[1])
    groups, bodies = _groups(names), dict[str, Poses]()
    used = [column for columns in groups for column in columns.values()]
    titles = _nearest(above[::-1], used, table.path, "objects' names")
    units = _nearest(below[: numeric[0]], used, table.path, "units")
    rate = rate or _rate(table, above)
    frames = [table.frame(*row, names.index("frame")) for row in rows]
    for columns in groups:
        title = _title(table, titles, columns)
        if title.lower().startswith("local angle"):
            continue
        factors = _factors(table, units, columns)
        poses = bodies.setdefault(_KIND.sub("", title), [])
        for frame, row in zip(frames, rows, strict=True):
            x = [table.number(*row, columns[n], n.upper(), math.nan) * factors[n] for n in factors]
            if math.isfinite(sum(x)) and any(x):
                turn = x[3:] if "rw" in columns else quaternion(cv2.Rodrigues(np.array(x[3:]))[0])
                poses.append(((frame - 1) / rate, (*x[:3], *turn)))
    return bodies
