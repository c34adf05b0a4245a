"""A flight's positions as files: every frame's row, and TUM trajectories."""

import math
from pathlib import Path

import numpy as np

from uav_detect.evaluate import boxes
from uav_detect.evaluate.errors import AXES, COLUMNS, Flight
from uav_detect.io.csv_files import csv_rows, stamp_text
from uav_detect.records import Array


def _cells(values: Array) -> list[str]:
    return ["" if math.isnan(x) else f"{x:.5f}" for x in values.tolist()]


def write_frames(path: Path, flight: Flight) -> None:
    names = ("frame", "stamp", *COLUMNS[1:], *(f"error_{axis}" for axis in AXES))
    with csv_rows(path, names) as rows:
        for stamp_ns, row, error in zip(flight.stamps_ns, flight.table, flight.error, strict=True):
            frame, *flags = row[:4].astype(int).tolist()
            rows.writerow(
                [frame, stamp_text(int(stamp_ns)), *flags, *_cells(row[4:]), *_cells(error)]
            )


def write_truth(path: Path, flight: Flight) -> None:
    """In the form that `--truth` reads: by frame, and in the optical frame."""
    with csv_rows(path, ("frame", "x", "y", "z")) as rows:
        for frame, position in zip(flight.column("frame"), flight.truth, strict=True):
            rows.writerow([int(frame), *_cells(position)])


def write_boxes(path: Path, table: Array) -> None:
    with csv_rows(path, boxes.COLUMNS) as rows:
        rows.writerows([*row[:5].astype(int).tolist(), *_cells(row[5:])] for row in table)


def write_tum(path: Path, stamps_ns: Array, positions: Array) -> None:
    """Positions alone: every rotation is the identity."""
    known = np.isfinite(positions[:, 0])
    with path.open("w") as file:
        for stamp_ns, position in zip(stamps_ns[known], positions[known], strict=True):
            print(stamp_text(int(stamp_ns)), *_cells(position), "0 0 0 1", file=file)
