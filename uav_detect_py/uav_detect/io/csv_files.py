"""The CSV files that commands write."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from uav_detect.geometry.poses import quaternion
from uav_detect.records import Box, Observation, Target

_BOX = Box._fields
DETECTION_COLUMNS = ("frame", "file", *_BOX, "score")
TRACK_COLUMNS = (
    *("frame", "stamp", "id", *_BOX, "score", "measured", "x", "y", "z"),
    *("main", "vx", "vy", "vz", "sigma_x", "sigma_y", "sigma_z", "qx", "qy", "qz", "qw"),
)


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
