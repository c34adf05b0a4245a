"""Labelled video clips, laid out as in the Halmstad data set's repackaging."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np

from uav_detect.frame import Image
from uav_detect.learn.pictures import Label, Picture, patches
from uav_detect.records import Box

_EVERY = 4
"""Neighbouring frames are nearly alike."""
_WHOLE_EVERY = 48
_SPECK_PIXELS = 12
_LOOSENESS = 2.2
"""Roughly how much wider than its object one of these data's drawn boxes is."""


def _boxes(path: Path) -> dict[int, dict[str, Box]]:
    """Rows of frame, name, left, top, width, height."""
    frames: dict[int, dict[str, Box]] = defaultdict(dict)
    if path.exists():
        for frame, name, *box in csv.reader(path.read_text("utf-8-sig").split()):
            key = name if name.isdigit() else f"{name}{len(frames[int(frame)])}"
            left, top, width, height = map(float, box[:4])
            frames[int(frame)][key] = Box(left - 0.5, top - 0.5, width, height)
    return frames


def _look_alike(image: Image, loose: Box) -> Label:
    """A far aircraft in the sun is the same few bright pixels as a far white drone: not taught."""
    grey = cv2.getRectSubPix(image, (15, 15), loose.centre).mean(axis=2)
    contrast = grey - np.median(grey)
    speck = (
        contrast.max() > -contrast.min() and (contrast > contrast.max() / 2).sum() <= _SPECK_PIXELS
    )
    box = Box.around(*loose.centre, loose.width / _LOOSENESS, loose.height / _LOOSENESS)
    return Label(box, drone=None if speck else False)


def _clip(folder: Path) -> list[Picture]:
    loose, tight, others = (
        _boxes(folder / name) for name in ("gt.txt", "gt_tight_auto.txt", "others.txt")
    )
    video, pictures, number = cv2.VideoCapture(str(folder / "video.mp4")), [], 0
    while video.grab():
        number += 1
        if number % _EVERY:
            continue
        # Where a drone clip's frame has no label, the drone may still be in it.
        if loose[number] or others[number]:
            image = video.retrieve()[1]
            labels = [
                Label(tight[number][key]) if key in tight[number] else Label(box, drone=None)
                for key, box in loose[number].items()
            ]
            picture = Picture(
                image,
                (*labels, *(_look_alike(image, x) for x in others[number].values())),
                whole=True,
            )
            pictures += patches(picture) if number % _WHOLE_EVERY else [picture]
    if not number:
        raise ValueError("its video.mp4 cannot be read")
    return pictures


def _index(root: Path) -> "csv.DictReader[str]":
    return csv.DictReader((root / "index.csv").read_text("utf-8-sig", "replace").splitlines())


def holds_clips(root: Path) -> bool:
    """A data set of stills may have an `index.csv` of its own."""
    rows = _index(root) if (root / "index.csv").exists() else ()
    return any((root / name / "video.mp4").exists() for x in rows if (name := x.get("name")))


def read_clips(root: Path, skip: Callable[[str], None]) -> Iterator[tuple[str, list[Picture]]]:
    """The clips that `index.csv` marks `train`. The others are never opened."""
    for row in _index(root):
        if row.get("split", "train") == "train":
            try:
                yield row["name"], _clip(root / row["name"])
            except ValueError as error:
                skip(f"{root / row['name']}: {error}")
