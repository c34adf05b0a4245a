"""Folders of labelled pictures and of backdrops, split for training and validation."""

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2

from uav_detect.errors import InputError
from uav_detect.frame import Image, Window, size_of
from uav_detect.io.sources import PICTURE_SUFFIXES, read_picture
from uav_detect.io.storage.layout import is_bag
from uav_detect.learn.annotations import Annotated, read_annotations
from uav_detect.learn.clips import VIDEO_SUFFIXES, empty_frames, holds_clips, read_clips
from uav_detect.learn.drone_classes import drone_classes
from uav_detect.learn.picture_lists import PictureLists, visible_files
from uav_detect.learn.pictures import Label, Picture, patches
from uav_detect.learn.recordings import held_out, is_marked_unseen, recording_of
from uav_detect.learn.shelf import Shelf

_log = logging.getLogger("uav_detect")
_LARGEST_PHOTO = 1280
_MOST_PICTURES, _MOST_WHOLE = 10_000, 500
"""Of one data set, and of those, kept whole for their backgrounds."""


def _skip(reason: str) -> None:
    _log.warning("skipped %s", reason)


def drones_among(found: Sequence[Annotated], named: Sequence[str], root: Path) -> set[str]:
    present = {thing.name for entry in found for thing in entry.things}
    return drone_classes(present, named, root, found[0].classes)


def picture_labels(entry: Annotated, drones: set[str], width: int, height: int) -> list[Label]:
    """Boxes that were drawn on a copy of another size are scaled to this one."""
    across, down = entry.size or (width, height)
    if (across - down) * (width - height) < 0:
        raise InputError(
            f"{entry.image} is {width}x{height}, but its labels are for {across:g}x{down:g}; was "
            "it turned after they were drawn?"
        )
    labels, zoom = [], (width / across, height / down)
    for thing in entry.things:
        box = Label(thing.box).mapped(*zoom, -0.5, -0.5).box
        if not box.clipped(width, height).area:
            raise InputError(f"{entry.image}: a box lies outside the picture")
        look = Label(box, thing.appearance).mapped(*zoom, *(x / 2 - 0.5 for x in zoom)).appearance
        labels.append(Label(box, look, None if thing.ignored else thing.name in drones))
    return labels


def _stills(root: Path, classes: Sequence[str]) -> Iterator[tuple[str, bool, list[Picture]]]:
    """Each picture's recording, whether the data set holds it out, and the parts worth keeping."""
    annotated = read_annotations(root, _skip)
    lists = PictureLists(root, (x.image for x in annotated))
    found = [x for x in annotated if not lists.leaves_out(x.image)]
    if unlisted := len(annotated) - len(found):
        _skip(f"{unlisted} pictures of {root} that are in none of its lists, such as train.txt")
    drones = drones_among(found, classes, root)
    chosen = found[:: -(-len(found) // _MOST_PICTURES)]
    if len(chosen) < len(found):
        _log.info("%s: using %d of its %d pictures, evenly spaced", root, len(chosen), len(found))
    for index, entry in enumerate(chosen):
        try:
            image = read_picture(entry.image)
            picture = Picture(image, tuple(picture_labels(entry, drones, *size_of(image))))
        except (InputError, OSError) as error:
            _skip(str(error))
            continue
        parts = patches(picture)
        if not parts or index % max(len(chosen) // _MOST_WHOLE, 1) == 0:
            height, width = picture.image.shape[:2]
            zoom = min(_LARGEST_PHOTO / max(height, width), 1.0)
            window = Window(0, 0, width, height, round(width * zoom), round(height * zoom))
            parts.append(replace(picture.through(window), whole=True))
        name = str(root / entry.recording) if entry.recording else recording_of(entry.image)
        if entry.image in lists.unseen:
            yield f"{name}, as listed", True, parts
        else:
            yield name, is_marked_unseen(entry.image.relative_to(root)), parts


def _shelved(picture: Picture, shelf: Shelf) -> Picture:
    history = None if picture.history is None else shelf.keep(picture.history)
    return replace(picture, image=shelf.keep(picture.image), history=history)


def _read(root: Path, classes: Sequence[str]) -> list[tuple[str, bool, list[Picture]]]:
    if not root.is_dir():
        raise InputError(f"{root} is not a folder")
    if is_bag(root):
        raise InputError(f"{root} is a bag; make a data set of it with `uav-detect label`")
    clips = ((name, False, pictures) for name, pictures in read_clips(root, _skip) if pictures)
    with Shelf() as shelf:
        return [
            (name, marked, [_shelved(x, shelf) for x in pictures])
            for name, marked, pictures in (clips if holds_clips(root) else _stills(root, classes))
        ]


def split_recordings(
    roots: Sequence[Path], classes: Sequence[str] = (), hold_out: bool = True
) -> tuple[list[Picture], list[Picture]]:
    """For training and for validation: as a data set's own folders say, or else by recording."""
    training: list[Picture] = []
    validation: list[Picture] = []
    for root in roots:
        found = _read(root, classes)
        unseen = {name for name, marked, _ in found if marked} or held_out(
            list(dict.fromkeys(x[0] for x in found))
        )
        # A large data set counts for more than a small one, but does not drown it.
        weight = max(sum(len(pictures) for *_, pictures in found), 1) ** -0.5
        for name, _, pictures in found:
            part = validation if hold_out and name in unseen else training
            part.extend(replace(x, weight=weight) for x in pictures)
    if not any(label.drone for picture in training for label in picture.labels):
        raise InputError(
            f"no labelled drone to train on could be read from {', '.join(map(str, roots))}"
        )
    return training, validation


def _files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    return [x for x in visible_files(folder) if x.suffix.lower() in suffixes]


def _photos(folder: Path) -> Iterator[tuple[int, Image]]:
    files = _files(folder, PICTURE_SUFFIXES)
    if not files and not _files(folder, VIDEO_SUFFIXES):
        raise InputError(f"{folder} holds no pictures or videos")
    for index, file in enumerate(files):
        try:
            photo = read_picture(file)
        except InputError as error:
            _skip(str(error))
            continue
        zoom = min(_LARGEST_PHOTO / max(photo.shape), 1.0)
        yield index, cv2.resize(photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)


def split_photos(folders: Sequence[Path]) -> tuple[list[Image], list[Image]]:
    """Every eighth photo, in the order of their paths, is kept for validation."""
    training: list[Image] = []
    validation: list[Image] = []
    with Shelf() as shelf:
        for folder in folders:
            for index, photo in _photos(folder):
                (validation if index % 8 == 7 else training).append(shelf.keep(photo))
    return training, validation


def split_footage(folders: Sequence[Path]) -> tuple[list[Picture], list[Picture]]:
    """Frames of the videos in these folders. Every eighth video is kept for validation."""
    training: list[Picture] = []
    validation: list[Picture] = []
    videos = [video for folder in folders for video in _files(folder, VIDEO_SUFFIXES)]
    with Shelf() as shelf:
        for index, video in enumerate(videos):
            try:
                frames = [_shelved(x, shelf) for x in empty_frames(video)]
            except InputError as error:
                _skip(str(error))
                continue
            (validation if index % 8 == 7 else training).extend(frames)
    return training, validation
