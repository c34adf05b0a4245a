"""Motion capture from files: positions by frame, trajectories by time, and Vicon's CSV exports."""

import math
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

import numpy as np

from uav_detect.errors import InputError
from uav_detect.io.tables import DURATIONS, LENGTHS, TIME_COLUMNS, Table, read_table
from uav_detect.io.vicon_export import Poses, headings, read_export
from uav_detect.mocap.reading import FARTHEST, UNTURNED


class Clock(Enum):
    FRAMES = auto()
    """The recording's frame numbers. Such a file is in the optical frame."""
    SECONDS = auto()
    NONE = auto()
    """Seconds from a start that the file does not give."""


@dataclass(frozen=True)
class TruthFile:
    clock: Clock
    bodies: dict[str, Poses]
    has_rotation: bool


def _plain(table: Table) -> TruthFile:
    columns = table.columns("x", "y", "z") or table.columns("tx", "ty", "tz")
    if columns is None and table.rows and len(table.rows[0][1]) == 8 and not table.columns("frame"):
        columns = {name: at for at, name in enumerate(("t", "x", "y", "z", "qx", "qy", "qz", "qw"))}
    time = next((name for name in ("frame", *TIME_COLUMNS) if name in (columns or ())), None)
    if columns is None or time is None or not table.rows:
        raise InputError(
            f"{table.path} is not a truth file: it needs rows under frame, x, y, z or under t, x, "
            "y, z, or to be a TUM trajectory or a Vicon export of objects"
        )
    names = ["x", "y", "z"] if "x" in columns else ["tx", "ty", "tz"]
    has_rotation = {"qx", "qy", "qz", "qw"} <= columns.keys()
    names += ["qx", "qy", "qz", "qw"] * has_rotation
    factors = [table.factor(columns[name], name, LENGTHS) for name in names[:3]] + [1.0] * 4
    tick_s = table.factor(columns[time], time, DURATIONS)
    poses: Poses = []
    for line, cells in table.rows:
        when = (
            table.frame(line, cells, columns[time])
            if time == "frame"
            else table.number(line, cells, columns[time], time) * tick_s
        )
        if abs(when) > 4e9:
            raise InputError(
                f"{table.path}, line {line}: {time} is {when:g}; it must be in seconds"
            )
        pose = tuple(
            table.number(line, cells, columns[name], name, math.nan) * factor
            for name, factor in zip(names, factors, strict=False)
        )
        # Exactly zero is what exports write for a hidden body.
        if any(pose):
            poses.append((when, pose if has_rotation else pose + UNTURNED))
    return TruthFile(
        Clock.FRAMES if time == "frame" else Clock.SECONDS, {"target": poses}, has_rotation
    )


def read_truth(path: Path, export_rate: float = 0.0) -> TruthFile:
    table = read_table(path)
    truth = (
        TruthFile(Clock.NONE, read_export(table, export_rate), True)
        if headings(table)
        else _plain(table)
    )
    reach = [
        math.hypot(*pose[:3])
        for poses in truth.bodies.values()
        for _, pose in poses
        if math.isfinite(sum(pose))
    ]
    if not reach:
        raise InputError(f"{path} holds no valid pose")
    if np.median(reach) > FARTHEST:
        raise InputError(
            f"{path} has positions {np.median(reach):.0f} from the origin; they must be in metres, "
            "or their columns named like `x (mm)`"
        )
    return truth
