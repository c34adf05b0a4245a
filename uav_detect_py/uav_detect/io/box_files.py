"""Boxes in, as MOT `det.txt` or a CSV with named columns; detections and tracks out."""

import csv
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from uav_detect.errors import InputError
from uav_detect.geometry.poses import quaternion
from uav_detect.io.text import read_table
from uav_detect.records import Box, Observation, Target

MOST_BOXES = 10_000
"""In one frame, from another detector."""
_FARTHEST_PX = 1e6
_BOX = Box._fields
_MOT = {"frame": 0, "left": 2, "top": 3, "width": 4, "height": 5, "score": 6}
DETECTION_COLUMNS = ("frame", "file", *_BOX, "score")
TRACK_COLUMNS = (
    *("frame", "stamp", "id", *_BOX, "score", "measured", "x", "y", "z"),
    *("main", "vx", "vy", "vz", "sigma_x", "sigma_y", "sigma_z", "qx", "qy", "qz", "qw"),
)


def read_boxes(path: Path) -> dict[int, list[Observation]]:
    """By frame number. Ids are left out, and so are rows that are another tracker's predictions."""
    table = read_table(path)
    columns = table.columns("frame", *_BOX) or (_MOT if table.columns("bb_left") else None)
    if columns is None:
        header = table.preamble[-1] if table.preamble else []
        if sum(map(bool, header)) >= 5 or not table.rows:
            raise InputError(
                f"{path} holds no boxes: it needs the columns frame, left, top, width and height, "
                "or MOT rows of frame, id, left, top, width, height, score"
            )
        columns = _MOT
    score_at = next(
        (columns[name] for name in ("score", "conf", "confidence") if name in columns), None
    )
    frames: dict[int, list[Observation]] = defaultdict(list)
    for line, cells in table.rows:
        found = frames[table.frame(line, cells, columns["frame"])]
        if "measured" in columns and not table.number(
            line, cells, columns["measured"], "measured", 1
        ):
            continue
        values = [table.number(line, cells, columns[name], name, math.nan) for name in _BOX]
        if all(map(math.isnan, values)) and len(cells) > columns["left"]:
            continue
        box = Box(*(table.number(line, cells, columns[name], name) for name in _BOX))
        if min(box.width, box.height) < 0 or 0 < box.size < 1:
            raise InputError(
                f"{path}, line {line}: the box is {box.width:g} x {box.height:g}; sizes must be "
                "in pixels"
            )
        if max(map(abs, box)) > _FARTHEST_PX:
            raise InputError(f"{path}, line {line}: the box {tuple(box)} lies outside any image")
        score = -1 if score_at is None else table.number(line, cells, score_at, "score", -1)
        if len(found) == MOST_BOXES:
            raise InputError(
                f"{path}, line {line}: a frame has over {MOST_BOXES:,} boxes, the limit"
            )
        if box.area:
            found.append(Observation(box, 1.0 if score == -1 else score))
    return dict(frames)


def as_text(cell: str) -> str:
    """So that a spreadsheet does not run a file's name as a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def stamp_text(stamp_ns: int) -> str:
    """Seconds, exactly: a float would lose the nanoseconds of a real clock."""
    seconds, nanoseconds = divmod(abs(stamp_ns), 10**9)
    return f"{'-' * (stamp_ns < 0)}{seconds}.{nanoseconds:09d}"


@contextmanager
def csv_rows(path: Path, columns: Sequence[str]) -> Iterator[Any]:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        yield writer


def _box_cells(observation: Observation) -> list[str]:
    return [*(f"{value:.2f}" for value in observation.box), f"{observation.score:.3f}"]


def detection_row(frame: int, file: str, observation: Observation) -> list[object]:
    return [frame, as_text(file), *_box_cells(observation)]


def track_row(
    frame: int, stamp_ns: int, observation: Observation, target: Target | None
) -> list[object]:
    measured = target.measured if target else observation.measured
    row: list[object] = [
        frame,
        stamp_text(stamp_ns),
        observation.id,
        *_box_cells(observation),
        int(measured),
    ]
    if target:
        sigmas = target.covariance.diagonal()[:3] ** 0.5
        attitude = () if target.orientation is None else quaternion(target.orientation)
        row += [f"{value:.5f}" for value in target.position.tolist()]
        row += [
            int(target.main),
            *(f"{value:.4f}" for value in (*target.velocity, *sigmas, *attitude)),
        ]
    return row + [""] * (len(TRACK_COLUMNS) - len(row))
