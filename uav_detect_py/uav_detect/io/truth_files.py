"""Motion capture from files: positions by frame, trajectories by time, and the makers' exports."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

import numpy as np

from uav_detect.errors import InputError
from uav_detect.io import motive_export, qualisys_export, vicon_export
from uav_detect.io.tables import DURATIONS, LENGTHS, TIME_COLUMNS, Table, cell_at, read_table
from uav_detect.io.trajectories import Poses, Trajectories, is_seen
from uav_detect.mocap.reading import FARTHEST, UNTURNED

_EXPORTS = (motive_export, qualisys_export, vicon_export)
_PLACE, _TURN = ("x", "y", "z"), ("qx", "qy", "qz", "qw")
_OF = r"(.*[._/ ])?"
_SPELLINGS = {
    **{name: name for name in ("frame", "id", *TIME_COLUMNS)},
    **{x: rf"{_OF}(t|p|pos|position|translation|p_rs_r)[._/ ]?{x}" for x in _PLACE},
    **{x: rf"{_OF}(q|o|q_rs|quat(ernion)?|orientation|rot|rotation)[._/ ]?{x[1]}" for x in _TURN},
    "name": r"(rigid[ _]?)?(body|object|subject|drone|robot)([ _]?(name|id))?|.*child_frame_id",
}
_TUM = {name: at for at, name in enumerate(("t", *_PLACE, *_TURN))}


class Clock(Enum):
    FRAMES = auto()
    """The recording's frame numbers. Such a file is in the optical frame."""
    SECONDS = auto()
    NONE = auto()
    """Seconds from a start that the file does not give."""


@dataclass(frozen=True)
class TruthFile:
    clock: Clock
    bodies: Mapping[str, Poses]
    has_rotation: bool


def holds_poses(table: Table) -> bool:
    return any(x.recognises(table) for x in _EXPORTS) or bool(table.columns(_SPELLINGS, *_PLACE))


def _is_tum(table: Table) -> bool:
    rows = [row for row in table.sample if sum(map(bool, row[1])) == 8]
    turns = ([table.number(*row, _TUM[x], x, 0) for x in _TURN] for row in rows)
    return not table.header and any(abs(math.hypot(*turn) - 1) < 0.02 for turn in turns)


def _plain(table: Table, first_frame: int) -> TruthFile:
    columns = table.columns(_SPELLINGS, *_PLACE) or (_TUM if _is_tum(table) else {})
    time = next((name for name in ("frame", *TIME_COLUMNS) if name in columns), None)
    if time is None or not table.sample:
        found = f"its columns are {', '.join(table.header[:12])}, and " * bool(table.header)
        raise InputError(
            f"{table.path} is not a truth file: {found}it needs rows under frame, x, y, z or under "
            "t, x, y, z, or to be a TUM trajectory or an export from Vicon, Motive or Qualisys"
        )
    has_rotation = columns.keys() >= set(_TURN)
    factors = {name: table.factor(columns[name], LENGTHS) for name in _PLACE}
    factors |= dict.fromkeys(_TURN * has_rotation, 1.0)
    tick_s, bodies = table.factor(columns[time], DURATIONS), Trajectories(table.path)
    named_at = columns.get("name")
    if named_at is None and "id" in columns:
        # An id may also count the rows.
        ids = [cell_at(cells, columns["id"]) for _, cells in table.sample]
        named_at = columns["id"] if len(set(ids)) < len(ids) else None
    for line, cells in table.rows():
        when = (
            table.frame(line, cells, columns[time], first_frame)
            if time == "frame"
            else table.number(line, cells, columns[time], time) * tick_s
        )
        if abs(when) > 4e9:
            raise InputError(
                f"{table.path}, line {line}: {time} is {when:g}; it must be in seconds, or its "
                "column named like `time (ns)`"
            )
        pose = [table.number(line, cells, columns[x], x, math.nan) * factors[x] for x in factors]
        if name := "target" if named_at is None else cell_at(cells, named_at):
            bodies.add(name, when, (*pose, *UNTURNED)[:7] if is_seen(pose) else None)
    return TruthFile(Clock.FRAMES if time == "frame" else Clock.SECONDS, bodies, has_rotation)


def read_truth(path: Path, export_rate: float = 0.0, first_frame: int = 1) -> TruthFile:
    table = read_table(path)
    exports = (
        TruthFile(Clock.NONE, maker.read_export(table, export_rate), True)
        for maker in _EXPORTS
        if maker.recognises(table)
    )
    truth = next(exports, None) or _plain(table, first_frame)
    seen = [np.frombuffer(x.packed).reshape(-1, 8) for x in truth.bodies.values() if len(x)]
    if not seen:
        raise InputError(f"{path} holds no valid pose")
    for rows in seen:
        moved = np.abs(np.diff(rows[:, 1:4], axis=0)).max(axis=1, initial=0) > 0.1
        if len(np.unique(rows[:, 0])) < 0.75 * len(rows) and moved.any():
            raise InputError(
                f"{path} has several positions at one time; if they are of several bodies, say "
                "which in a column called name"
            )
    reach = np.median(np.concatenate([np.linalg.norm(x[:, 1:4], axis=1) for x in seen]))
    if reach > FARTHEST:
        raise InputError(
            f"{path} has positions {reach:.0f} from the origin; they must be in metres, or their "
            "columns named like `x (mm)`"
        )
    return truth
