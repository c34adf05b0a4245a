"""The 6D TSV files that Qualisys Track Manager exports: settings, names of columns, then rows."""

import math
from itertools import dropwhile, islice, pairwise

import numpy as np

from uav_detect.errors import InputError
from uav_detect.geometry.poses import quaternion
from uav_detect.io.tables import Table, cell_at, is_number
from uav_detect.io.trajectories import Trajectories, is_seen

_POSE = ("y", "z", *(f"rot[{n}]" for n in range(9)))
_LONGEST_HEADER = 1000
"""In lines. Each event that was marked in the take has one."""


def recognises(table: Table) -> bool:
    keys = {cell.lower() for cells in table.preamble for cell in cells}
    return bool(keys & {"no_of_frames", "body_names", "rot[0]"})


def _bodies(table: Table, cells: list[str]) -> dict[str, list[int]]:
    """Each body's columns: its position, then its rotation. The first bears its name."""
    names = ["".join(x.lower().split()[-1:]) for x in cells]
    starts = [at for at, x in enumerate(names) if x == "x"]
    bodies = {}
    for start, end in pairwise([*starts, len(names)]):
        name, own = cells[start][:-1].strip(), names[start:end]
        if not name or name in bodies or any(own.count(x) != 1 for x in _POSE):
            raise InputError(
                f"{table.path}: from column {start + 1} on, each body needs a name of its own "
                "before X, then Y, Z and Rot[0] to Rot[8]"
            )
        bodies[name] = [start, *(start + own.index(x) for x in _POSE)]
    return bodies


def read_export(table: Table, rate: float) -> Trajectories:
    """Times are the file's own seconds, or else from frame 1. `rate`, unless zero, overrides."""
    head = list(islice(table.lines(), _LONGEST_HEADER))
    line, cells = next((x for x in head if "rot[0]" in map(str.lower, x[1])), (0, []))
    if not (groups := _bodies(table, cells)):
        raise InputError(
            f"{table.path} is from Qualisys, but names no rigid body's columns; export 6D data as "
            "TSV, with its header and its column header"
        )
    names, bodies = [x.lower() for x in cells], Trajectories(table.path)
    timed = "time" in names and not rate
    stated = (cell_at(x, 1) for _, x in head if x[0].lower() == "frequency")
    rate = rate or next((float(x.replace(",", ".")) for x in stated if is_number(x)), 0.0)
    if not timed and not 0 < rate < 1e5:
        raise InputError(f"{table.path} has no Time and no FREQUENCY; pass --truth-rate")
    rows = dropwhile(lambda row: row[0] <= line, table.lines())
    for count, row in enumerate(x for x in rows if x[1] != cells and not x[1][0].startswith("#")):
        index = table.frame(*row, names.index("frame")) - 1 if "frame" in names else count
        when = table.number(*row, names.index("time"), "time") if timed else index / rate
        for name, columns in groups.items():
            x = [table.number(*row, at, name, math.nan) for at in columns]
            # Positions are in millimetres, and the matrix is listed column by column.
            turn = quaternion(np.reshape(x[3:], (3, 3)).T) if is_seen(x[3:]) else ()
            pose = (*(v / 1000 for v in x[:3]), *turn)
            bodies.add(name, when, pose if turn and is_seen(pose) else None)
    return bodies
