"""Folders of labelled pictures and of backdrops, split for training and validation."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2

from uav_detect.errors import InputError
from uav_detect.frame import Image
from uav_detect.io.sources import PICTURE_SUFFIXES, read_picture
from uav_detect.learn.clips import read_clips
from uav_detect.learn.pictures import Picture

_log = logging.getLogger(__name__)
_LARGEST_PHOTO = 1280


def _skip(reason: str) -> None:
    _log.warning("skipped %s", reason)


def read_recordings(root: Path) -> Iterator[tuple[str, list[Picture]]]:
    if (root / "index.csv").exists():
        return read_clips(root, _skip)
    raise InputError(f"{root} is not a data set")


def split_recordings(roots: Sequence[Path]) -> tuple[list[Picture], list[Picture]]:
    """A tenth of the recordings, and at least one of four or more, is kept for validation."""
    recordings = [pictures for root in roots for _, pictures in read_recordings(root) if pictures]
    if not any(label.drone for pictures in recordings for x in pictures for label in x.labels):
        raise InputError(f"no labelled drone could be read from {', '.join(map(str, roots))}")
    training: list[Picture] = []
    validation: list[Picture] = []
    for index, pictures in enumerate(recordings):
        (validation if index % 10 == 3 else training).extend(pictures)
    return training, validation


def split_photos(folders: Sequence[Path]) -> tuple[list[Image], list[Image]]:
    """Every eighth photo, in the order of their paths, is kept for validation."""
    training: list[Image] = []
    validation: list[Image] = []
    for folder in folders:
        files = sorted(x for x in folder.rglob("*") if x.suffix.lower() in PICTURE_SUFFIXES)
        if not files:
            raise InputError(f"{folder} holds no pictures")
        for index, file in enumerate(files):
            try:
                photo = read_picture(file)
            except InputError as error:
                _skip(str(error))
                continue
            zoom = min(_LARGEST_PHOTO / max(photo.shape), 1.0)
            photo = cv2.resize(photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
            (validation if index % 8 == 7 else training).append(photo)
    return training, validation
