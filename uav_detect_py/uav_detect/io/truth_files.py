"""Motion capture from files: positions by frame, trajectories by time, and Vicon's CSV exports."""

import math
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

import cv2
import numpy as np

from uav_detect.errors import InputError
from uav_detect.geometry.poses import quaternion
from uav_detect.io.text import Table, read_table

Poses = list[tuple[float, tuple[float, ...]]]
"""Each a time, or a frame number, and x, y, z, qx, qy, qz, qw."""

_UPRIGHT = (0.0, 0.0, 0.0, 1.0)
_TIMES = ("t", "time", "stamp", "timestamp")
_UNITS = {"mm": 1e-3, "cm": 1e-2, "m": 1.0, "rad": 1.0, "deg": math.pi / 180, "": 1.0}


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
    time = next((name for name in ("frame", *_TIMES) if name in (columns or ())), None)
    if columns is None or time is None or not table.rows:
        raise InputError(
            f"{table.path} is not a truth file: it needs rows under frame, x, y, z or under t, x, "
            "y, z, "
            "or to be a TUM trajectory or a Vicon export of objects"
        )
    names = ["x", "y", "z"] if "x" in columns else ["tx", "ty", "tz"]
    has_rotation = {"qx", "qy", "qz", "qw"} <= columns.keys()
    names += ["qx", "qy", "qz", "qw"] * has_rotation
    poses: Poses = []
    for line, cells in table.rows:
        when = (
            table.frame(line, cells, columns[time])
            if time == "frame"
            else table.number(line, cells, columns[time], time)
        )
        if abs(when) > 4e9:
            raise InputError(
                f"{table.path}, line {line}: {time} is {when:g}; it must be in seconds"
            )
        pose = tuple(table.number(line, cells, columns[name], name, math.nan) for name in names)
        # Exactly zero is what exports write for a hidden body.
        if any(pose[:3]) or any(pose[3:]):
            poses.append((when, pose if has_rotation else pose + _UPRIGHT))
    return TruthFile(
        Clock.FRAMES if time == "frame" else Clock.SECONDS, {"target": poses}, has_rotation
    )


def _export(table: Table, at: int) -> TruthFile:
    """`at` is the line of column names. The bodies' names are above it and the units below."""
    path, lines = table.path, table.preamble
    names = [cell.lower() for cell in lines[at]]
    if "tx" not in names:
        raise InputError(
            f"{path} holds single markers and no rigid body; export Objects or Segments"
        )
    try:
        rate = float(lines[at - 2][0].replace(",", "."))
        units = [_UNITS[cell.lower()] for cell in lines[at + 1]]
    except (IndexError, KeyError, ValueError) as error:
        raise InputError(
            f"{path} lacks a Vicon export's rate above its names, or its units below them"
        ) from error
    if not 0 < rate < 1e5:
        raise InputError(f"{path} gives a rate of {rate:g} Hz")
    titles = lines[at - 1]
    starts = [index for index, title in enumerate(titles) if title]
    bodies: dict[str, Poses] = {}
    for start, end in zip(starts, [*starts[1:], len(names)], strict=False):
        own = {name: start + index for index, name in enumerate(names[start:end])}
        wanted = ["tx", "ty", "tz", "rx", "ry", "rz", *["rw"] * ("rw" in own)]
        if not set(wanted) <= own.keys():
            continue
        if "euler" in titles[start].lower():
            raise InputError(f"{path} holds Euler angles; export helical angles or quaternions")
        poses = bodies.setdefault(titles[start].split()[-1], [])
        for line, cells in table.rows:
            if not cells[0][:1].isdigit():
                break  # The next section of the export.
            x = [
                table.number(line, cells, own[n], n, math.nan) * (units[own[n] :] or [1.0])[0]
                for n in wanted
            ]
            if math.isfinite(sum(x)) and any(x):
                turn = (
                    tuple(x[3:]) if "rw" in own else quaternion(cv2.Rodrigues(np.array(x[3:]))[0])
                )
                poses.append(((table.frame(line, cells, 0) - 1) / rate, (*x[:3], *turn)))
    return TruthFile(Clock.NONE, bodies, True)


def read_truth(path: Path) -> TruthFile:
    table = read_table(path)
    heads = [[cell.lower() for cell in cells[:2]] for cells in table.preamble]
    truth = (
        _export(table, heads.index(["frame", "sub frame"]))
        if ["frame", "sub frame"] in heads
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
    if np.median(reach) > 300:
        raise InputError(
            f"{path} has positions {np.median(reach):.0f} from the origin; they must be in metres"
        )
    return truth
