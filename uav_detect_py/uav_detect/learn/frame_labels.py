"""A recording's true boxes, frame by frame, from MOT's gt.txt or a folder of labels."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from uav_detect.errors import InputError
from uav_detect.evaluate.scoring import Labels
from uav_detect.io.tables import Table, read_table
from uav_detect.learn.annotations import Annotated, read_annotations
from uav_detect.learn.datasets import drone_classes, picture_labels
from uav_detect.offline import Result
from uav_detect.records import Box

_MOT = {"frame": 0, "id": 1, "left": 2, "top": 3, "width": 4, "height": 5, "conf": 6}


def _columns(table: Table) -> dict[str, int] | None:
    """None for a table of something else, such as poses, whose quaternions are never so large."""
    if named := table.columns("frame", *Box._fields):
        return named
    rows = [(line, cells) for line, cells in table.rows[:50] if len(cells) >= 6]
    sizes = [table.number(line, cells, at, "a size", 0) for line, cells in rows for at in (4, 5)]
    unnamed = table.columns("bb_left") or not table.columns("frame")
    return (
        _MOT
        if unnamed and len(rows) == len(table.rows[:50]) and max(sizes, default=2) > 1
        else None
    )


def holds_boxes_alone(path: Path) -> bool:
    if path.is_dir():
        return True
    table = read_table(path)
    return bool(_columns(table)) and not table.columns("x", "y", "z") and not table.columns("tx")


def _from_table(path: Path) -> Labels:
    table, frames = read_table(path), defaultdict[int, dict[int, Box]](dict)
    if (columns := _columns(table)) is None:
        raise InputError(
            f"{path} holds no labels: it needs rows of frame, id, left, top, width, height"
        )
    for line, cells in table.rows:
        labels = frames[table.frame(line, cells, columns["frame"])]
        if (box := table.box(line, cells, columns)) is None:
            continue
        key, counted = (
            table.number(line, cells, columns.get(name, len(cells)), name, -1)
            for name in ("id", "conf")
        )
        # MOT marks a box that is not to be scored with a confidence of 0.
        if counted and min(box.width, box.height) > 0:
            labels[int(key) if key >= 0 and key not in labels else -1 - len(labels)] = box
    if 0 in frames:
        raise InputError(f"{path} has a frame 0; frames count from 1")
    return lambda result: frames.get(result.shot.number, {})


def _by_number(found: Sequence[Annotated], folder: Path, recording: str) -> dict[int, Annotated]:
    """By the number that ends each name. Where there is a 0, they count from there."""
    own = [x for x in found if x.recording == recording] or found
    numbers = [int(n[0]) if (n := re.findall(r"(\d+)\D*$", x.image.stem)) else -1 for x in own]
    if min(numbers) < 0 or len(set(numbers)) < len(numbers):
        raise InputError(
            f"the labels in {folder} are not of one recording, each named for its frame's number"
        )
    return {number + (0 in numbers): entry for number, entry in zip(numbers, own, strict=True)}


def _from_folder(folder: Path, recording: Path, classes: Sequence[str]) -> Labels:
    def refuse(reason: str) -> None:
        raise InputError(reason)

    found = read_annotations(folder, refuse, needs_pictures=False)
    drones, by_name = drone_classes(found, classes, folder), {x.image.stem: x for x in found}
    stills = recording.is_dir() and any(x.stem in by_name for x in recording.iterdir())
    by_number = {} if stills else _by_number(found, folder, recording.name)

    def labels(result: Result) -> Mapping[int, Box] | None:
        shot = result.shot
        entry = by_name.get(Path(shot.file).stem) if stills else by_number.get(shot.number)
        if entry is None or result.size is None:
            # YOLO leaves out the file of a picture with nothing in it.
            return {} if stills and found[0].normalised else None
        drawn = picture_labels(entry, drones, *result.size)
        return {-1 - n: x.box.clipped(*result.size) for n, x in enumerate(drawn) if x.drone}

    return labels


def read_labels(path: Path, recording: Path, classes: Sequence[str] = ()) -> Labels:
    return _from_folder(path, recording, classes) if path.is_dir() else _from_table(path)
