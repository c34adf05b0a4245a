"""Another detector's boxes, as MOT `det.txt` or a CSV with named columns."""

import logging
from array import array
from collections.abc import Mapping, Sequence
from pathlib import Path

from uav_detect.errors import InputError
from uav_detect.io.box_tables import NEEDS, ByFrame, box_columns, box_in, class_in
from uav_detect.io.tables import read_table
from uav_detect.records import Array, Box, Observation

MOST_BOXES = 10_000
"""In one frame, from another detector."""
_FARTHEST_PX, _MOST_SHOWN = 1e6, 12
_NO_BOX = Box(0, 0, 0, 0)
_log = logging.getLogger("uav_detect")


def _observations(rows: list[list[float]]) -> list[Observation]:
    return [Observation(Box(*row[:4]), row[4]) for row in rows if row[2] * row[3]]


def _to_shares(scores: Array, path: Path, factor: float) -> None:
    """In place. MOT writes -1 for no score."""
    given = scores[scores != -1] * factor
    low, high = given.min(initial=0), given.max(initial=0)
    # Logits and the margins of older detectors pass 1 too, but seldom 10.
    if low >= 0 and 10 < high <= 100:
        _log.warning("%s has scores up to %g, which are read as per cent", path, high)
        given /= 100
    elif low < 0 or high > 1.01:
        raise InputError(
            f"{path} has scores from {given.min():g} to {given.max():g}; they must run from 0 to "
            "1, or their column be named `score (%)`"
        )
    elif given.size and not high:
        _log.warning("every score in %s is 0; is that column the class?", path)
    scores[scores != -1] = given.clip(max=1)
    scores[scores == -1] = 1


def read_boxes(path: Path, classes: Sequence[str] = ()) -> Mapping[int, list[Observation]]:
    """By frame number. Ids are left out, and so are rows that are another tracker's predictions."""
    table = read_table(path)
    if not (columns := box_columns(table)) or not (table.sample or table.header):
        raise InputError(f"{path} holds no boxes: {NEEDS}")
    packed, wanted, present, kept = array("d"), {x.lower() for x in classes}, set[str](), 0
    for line, cells in table.rows():
        frame = table.frame(line, cells, columns["frame"])
        if len(cells) <= columns["left"]:
            raise InputError(f"{path}, line {line}: the row ends before its box; is it cut short?")
        box = box_in(table, line, cells, columns)
        if box and (called := class_in(cells, columns)):
            present.update(called[: len(present) <= _MOST_SHOWN])
            box = box if not wanted or wanted.intersection(map(str.lower, called)) else None
        kept += bool(box)
        if not box or not table.number(
            line, cells, columns.get("measured", len(cells)), "measured", 1
        ):
            packed.extend((frame, *_NO_BOX, -1))
            continue
        if min(box.width, box.height) < 0 or 0 < box.size < 1:
            raise InputError(
                f"{path}, line {line}: the box is {box.width:g} x {box.height:g}; sizes must be "
                "in pixels"
            )
        if max(map(abs, box)) > _FARTHEST_PX:
            raise InputError(f"{path}, line {line}: the box {tuple(box)} lies outside any image")
        score = table.number(line, cells, columns.get("score", len(cells)), "score", -1)
        packed.extend((frame, *box, score))
    listed = ", ".join(sorted(present)) + " and more" * (len(present) > _MOST_SHOWN)
    if present and not kept:
        raise InputError(f"{path} has no box of the class {' or '.join(classes)}, only {listed}")
    if not wanted and len(present) > 1:
        _log.warning("%s has the classes %s; all count as drones without --classes", path, listed)
    if wanted and kept and not present:
        _log.warning("%s has no column named class, so --classes leaves nothing out", path)
    frames = ByFrame(packed, _observations)
    frames.refuse_crowds(MOST_BOXES, table)
    factor = table.factor(columns["score"], {"%": 0.01}) if "score" in columns else 1.0
    _to_shares(frames.rows[:, 5], path, factor)
    return frames
