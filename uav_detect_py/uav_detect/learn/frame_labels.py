"""A recording's true boxes, frame by frame, from MOT's gt.txt or a folder of labels."""

import re
from array import array
from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path

from uav_detect.errors import InputError
from uav_detect.evaluate.scoring import Labels
from uav_detect.io.box_files import MOST_BOXES
from uav_detect.io.box_tables import NEEDS, ByFrame, box_columns, box_in, class_in
from uav_detect.io.tables import is_number, read_table
from uav_detect.io.truth_files import holds_poses
from uav_detect.learn.annotations import Annotated, class_names, read_annotations
from uav_detect.learn.datasets import drones_among, picture_labels
from uav_detect.learn.drone_classes import drone_classes
from uav_detect.offline import Result
from uav_detect.records import Box


def holds_boxes_alone(path: Path) -> bool:
    return path.is_dir() or (
        not holds_poses(table := read_table(path)) and bool(box_columns(table))
    )


def _by_id(rows: list[list[float]]) -> dict[int, Box]:
    labels: dict[int, Box] = {}
    for *box, key in rows:
        labels[int(key) if key >= 0 and key not in labels else -1 - len(labels)] = Box(*box)
    return labels


def _from_table(path: Path, classes: Sequence[str]) -> Labels:
    table, packed, kinds, present = read_table(path), array("d"), array("q"), dict[str, int]()
    if (columns := box_columns(table)) is None:
        raise InputError(f"{path} holds no labels: {NEEDS}")
    names: dict[str, str] = {}
    if not table.header and {len(cells) for _, cells in table.sample} == {9}:
        # MOT16's form. CVAT names its classes, which count from 1, in a file beside it.
        columns, listed = columns | {"class": 7}, path.with_name("labels.txt")
        names = {str(n): x for n, x in enumerate(class_names(listed) if listed.exists() else (), 1)}
    for line, cells in table.rows():
        frame = table.frame(line, cells, columns["frame"], first=1)
        box = box_in(table, line, cells, columns)
        key, counted = (
            table.number(line, cells, columns.get(name, len(cells)), name, -1)
            for name in ("id", "score")
        )
        # MOT marks a box that is not to be scored with a confidence of 0.
        if box and counted and min(box.width, box.height) > 0:
            packed.extend((frame, *box, key))
            kind = next(iter(class_in(cells, columns)), "-1")
            kinds.append(present.setdefault(names.get(kind, kind), len(present)))
    if len(present) > 1 or not all(map(is_number, present)):
        drones = {present[x] for x in drone_classes(present, classes, path)}
        packed = array("d", compress(packed, (x in drones for x in kinds for _ in range(6))))
    frames = ByFrame(packed, _by_id)
    frames.refuse_crowds(MOST_BOXES, table)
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
    drones, by_name = drones_among(found, classes, folder), {x.image.stem: x for x in found}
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
    return _from_folder(path, recording, classes) if path.is_dir() else _from_table(path, classes)
