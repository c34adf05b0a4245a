"""Video clips as pictures with their histories: labelled ones, and those with no drone."""

import csv
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from uav_detect.detect.motion.background import Background
from uav_detect.errors import InputError
from uav_detect.frame import ImageFrame
from uav_detect.io.sources import open_source
from uav_detect.learn.pictures import Label, Picture, patches
from uav_detect.records import Box

VIDEO_SUFFIXES = (".mp4", ".avi", ".mkv", ".mov", ".webm")
_EVERY = 3
"""Neighbouring frames are nearly alike."""
_WHOLE_EVERY = 38
_PIXELS_OF_A_CLIP = 20_000_000
"""About this many are kept of a clip with no drone, from its larger frames."""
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


def _frames(video: Path, followed: Mapping[int, list[Label]]) -> Iterator[tuple[int, Picture]]:
    """Each with its number. The background learns slowly under what is `followed`."""
    background = None
    boxes: list[Box] = []
    with open_source(str(video)) as source:
        for shot in source.shots:
            assert shot.pixels
            frame = ImageFrame.of(shot.pixels(), shot.stamp_ns)
            background = background or Background(frame.width, frame.height)
            change = background.update(frame, boxes)
            boxes = [x.box for x in followed.get(shot.number, ())] or boxes
            image = frame.image[: background.window.height, : background.window.width]
            history = change.history if change else None
            yield shot.number, Picture(image, whole=True, history=history)


def empty_frames(video: Path) -> Iterator[Picture]:
    """Evenly spaced frames of a clip with no drone; fewer where they are small."""
    with open_source(str(video)) as source:
        count = source.count or 1
    for number, picture in _frames(video, {}):
        pixels = picture.image.size // 3
        wanted = min(_PIXELS_OF_A_CLIP // pixels, pixels // 6000) + 1
        if number % (count // wanted + 1) == 0:
            yield picture


def _labels(folder: Path) -> dict[int, list[Label]]:
    """A frame with no row is unlabelled: the drone may still be in it."""
    drawn, tight, others = (
        _boxes(folder / name) for name in ("gt.txt", "gt_tight_auto.txt", "others.txt")
    )
    if not (folder / "gt_tight_auto.txt").exists():
        tight = drawn
    return {
        number: [
            Label(tight[number][key]) if key in tight[number] else Label(box, drone=None)
            for key, box in drawn[number].items()
        ]
        + [
            Label(Box.around(*x.centre, x.width / _LOOSENESS, x.height / _LOOSENESS), drone=False)
            for x in others[number].values()
        ]
        for number in {*drawn, *others}
    }


def _videos(folder: Path) -> list[Path]:
    return sorted(x for x in folder.glob("*") if x.suffix.lower() in VIDEO_SUFFIXES)


def _clip(folder: Path) -> list[Picture]:
    if not _videos(folder):
        raise InputError("it holds no video")
    labels, pictures, last = _labels(folder), [], 0
    # Half of the clips are seen as after their drone or bird is confirmed, and half as before.
    followed = labels if zlib.crc32(folder.name.encode()) % 2 else {}
    for number, frame in _frames(_videos(folder)[0], followed):
        if number in labels and number >= last + _EVERY:
            picture = replace(frame, labels=tuple(labels[number]))
            whole = number // _WHOLE_EVERY > last // _WHOLE_EVERY
            pictures += [picture] if whole else patches(picture)
            last = number
    return pictures


def _index(root: Path) -> "csv.DictReader[str]":
    return csv.DictReader((root / "index.csv").read_text("utf-8-sig", "replace").splitlines())


def _is_one_clip(root: Path) -> bool:
    return (root / "gt.txt").exists() and len(_videos(root)) == 1


def holds_clips(root: Path) -> bool:
    """A data set of stills may have an `index.csv` of its own."""
    rows = _index(root) if (root / "index.csv").exists() else ()
    listed = any((root / name / "video.mp4").exists() for x in rows if (name := x.get("name")))
    return listed or _is_one_clip(root)


def read_clips(root: Path, skip: Callable[[str], None]) -> Iterator[tuple[str, list[Picture]]]:
    """The one clip in `root`, or those that its `index.csv` marks `train`. No other is opened."""
    rows = [{"name": ""}] if _is_one_clip(root) else _index(root)
    for row in rows:
        if row.get("split", "train") == "train":
            try:
                yield row["name"], _clip(root / row["name"])
            except (InputError, ValueError) as error:
                skip(f"{root / row['name']}: {error}")
