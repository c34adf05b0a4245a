"""The CSV files that OptiTrack's Motive exports: settings, five lines of headings, then rows."""

import math
from collections import defaultdict
from itertools import pairwise

from uav_detect.errors import InputError
from uav_detect.io.tables import Table, cell_at, column_names
from uav_detect.io.trajectories import Trajectories, is_seen

_UNITS = {"meters": 1.0, "centimeters": 1e-2, "millimeters": 1e-3}
_POSE = (*(f"position {x}" for x in "xyz"), *(f"rotation {x}" for x in "xyzw"))


def _line(table: Table, *words: str) -> list[str]:
    """The last above the rows that has any of these."""
    return next((x for x in table.preamble[::-1] if set(words) & set(map(str.lower, x))), [])


def recognises(table: Table) -> bool:
    return bool(
        _line(table, "format version") or (_line(table, "position") and _line(table, "type"))
    )


def _bodies(table: Table, axes: list[str]) -> dict[str, list[int]]:
    """Each rigid body's columns, in the order of a pose."""
    kinds, names = _line(table, "rigid body"), _line(table, "name")
    parts, found = _line(table, "position"), defaultdict[str, dict[str, int]](dict)
    for at, kind in enumerate(kinds):
        if kind.lower() == "rigid body" and (name := cell_at(names, at)):
            part = f"{cell_at(parts, at)} {cell_at(axes, at)}".lower()
            if found[name].setdefault(part, at) != at and part in _POSE:
                raise InputError(f"{table.path} has two rigid bodies called {name}; rename one")
    if not found:
        raise InputError(f"{table.path} holds no named rigid body; export Rigid Bodies from Motive")
    for name, columns in found.items():
        if missing := [part for part in _POSE if part not in columns]:
            raise InputError(
                f"{table.path}: {name} has no {missing[0]}; export it with Rotation Type Quaternion"
            )
    return {name: [columns[part] for part in _POSE] for name, columns in found.items()}


def read_export(table: Table, rate: float) -> Trajectories:
    """Times are the file's own seconds, or where `rate` is not zero, from its frame 0."""
    settings = dict(pairwise(map(str.lower, _line(table, "length units"))))
    axes = _line(table, "frame")
    names = column_names(axes)
    if (factor := _UNITS.get(settings.get("length units", ""))) is None or "time" not in names:
        raise InputError(
            f"{table.path} is a Motive export that lacks its Length Units or its Time; export it "
            "with its header, and keep the first line"
        )
    groups, bodies = _bodies(table, axes), Trajectories(table.path)
    for row in table.rows():
        when = (
            table.frame(*row, names.index("frame")) / rate
            if rate
            else table.number(*row, names.index("time"), "time")
        )
        for name, columns in groups.items():
            x = [table.number(*row, at, name, math.nan) for at in columns]
            bodies.add(name, when, [v * factor for v in x[:3]] + x[3:] if is_seen(x) else None)
    return bodies
