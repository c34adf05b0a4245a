"""Where frames come from: a bag, a video, a camera, pictures, or nowhere when boxes stand in."""

import itertools
import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import cv2

from uav_detect.errors import InputError
from uav_detect.frame import Image, size_of
from uav_detect.io import images, messages
from uav_detect.io.natural_order import in_natural_order
from uav_detect.io.storage.layout import is_bag

if TYPE_CHECKING:
    from uav_detect.io.bags import Bag
    from uav_detect.io.truth_files import TruthFile

_log = logging.getLogger("uav_detect")
PICTURE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm"}
_USUAL_FPS = 30.0
MOST_FRAMES = 5_000_000
"""Of boxes with no recording, where one stray number would make the run take hours."""


@dataclass(frozen=True)
class Shot:
    """One frame of a source. Its pixels are decoded only if they are asked for."""

    number: int
    stamp_ns: int
    file: str
    pixels: Callable[[], Image] | None
    camera_frame: str = ""
    size: tuple[int, int] | None = None
    """Where it is known without decoding."""


@dataclass(frozen=True)
class Source:
    shots: Iterator[Shot]
    count: int | None
    fps: float
    bag: "Bag | None" = None
    topic: str = ""
    live: bool = False
    truth: "TruthFile | None" = None
    """The truth file, where it had to be read to know the frames."""


def pictures_in(folder: Path) -> list[Path]:
    """In natural order: 2 before 10."""
    return in_natural_order(
        x for x in folder.iterdir() if x.suffix.lower() in PICTURE_SUFFIXES and x.name[0] != "."
    )


def read_picture(path: Path) -> Image:
    try:
        return images.decode_file(path.read_bytes())
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def stamp_of(number: int, fps: float) -> int:
    return round((number - 1) * 1e9 / fps)


def numbered(first: int, last: int, fps: float) -> Source:
    """Frames that have no pixels."""
    if last - first >= MOST_FRAMES:
        raise InputError(
            f"the frames run from {first} to {last}, and the limit is {MOST_FRAMES:,} frames; is "
            "the frame column a time?"
        )
    shots = (Shot(number, stamp_of(number, fps), "", None) for number in range(first, last + 1))
    return Source(shots, last - first + 1, fps)


def _bag_shots(bag: "Bag", topic: str) -> Iterator[Shot]:
    unstamped = any_good = False
    for number, (_, received_ns, message) in enumerate(bag.decoded([topic]), 1):
        if message is None:
            continue  # It keeps its number, or boxes from a file would fall on the wrong frames.
        stamp_ns, any_good = messages.stamp_ns(message.header), True
        if not stamp_ns and not unstamped and number > 1:
            unstamped = True
            _log.warning("%s has zero stamps; using the times of receipt", topic)
        pixels, size = partial(images.decode, message), images.message_size(message)
        yield Shot(number, stamp_ns or received_ns, topic, pixels, message.header.frame_id, size)
    if not any_good:
        raise InputError(f"no frame can be read; all the messages on {topic} are malformed")


def bag_source(bag: "Bag", topic: str, fps: float | None = None) -> Source:
    topic = bag.image_topic(topic)
    rate = fps or bag.rate(topic) or _USUAL_FPS
    return Source(_bag_shots(bag, topic), bag.count(topic), rate, bag, topic)


def _video_shots(
    video: cv2.VideoCapture, name: str, fps: float | None, live: bool
) -> Iterator[Shot]:
    stamp_ns, expected = -1, video.get(cv2.CAP_PROP_FRAME_COUNT)
    for number in itertools.count(1):
        got, image = video.read()
        if not got:
            if number == 1:
                raise InputError(f"{name} holds no frame that OpenCV can decode")
            if live:
                _log.warning("the camera %s stopped after frame %d", name, number - 1)
            elif number < 0.95 * expected:
                _log.warning(
                    "%s ends at frame %d of %d; it may be cut short", name, number - 1, expected
                )
            return
        images.check_size(image.shape[1], image.shape[0])
        # A file's own times hold where its rate varies, as phones' does.
        told_ns = time.time_ns() if live else round(video.get(cv2.CAP_PROP_POS_MSEC) * 1e6)
        if fps:
            told_ns = stamp_of(number, fps)
        stamp_ns = told_ns if told_ns > stamp_ns else stamp_ns + stamp_of(2, _rate(video))
        yield Shot(number, stamp_ns, name, partial(_itself, image), size=size_of(image))


def _itself(image: Image) -> Image:
    return image


def _rate(video: cv2.VideoCapture) -> float:
    rate = video.get(cv2.CAP_PROP_FPS)
    return rate if math.isfinite(rate) and 0 < rate < 1e4 else _USUAL_FPS


@contextmanager
def open_source(name: str, topic: str = "", fps: float | None = None) -> Iterator[Source]:
    """`name` is a path, or a camera's number or device. `fps` overrides a video's own times."""
    path = Path(name)
    live = (name.isdigit() and not path.exists()) or path.is_char_device()
    if not live and not path.exists():
        raise InputError(f"{name} does not exist")
    if not live and is_bag(path):
        from uav_detect.io.bags import Bag

        with closing(Bag(path)) as bag:
            yield bag_source(bag, topic, fps)
    elif path.is_dir() or path.suffix.lower() in PICTURE_SUFFIXES:
        files, rate = pictures_in(path) if path.is_dir() else [path], fps or _USUAL_FPS
        if not files:
            raise InputError(f"{name} holds neither a bag nor pictures")
        shots = (
            Shot(n, stamp_of(n, rate), x.name, partial(read_picture, x))
            for n, x in enumerate(files, 1)
        )
        yield Source(shots, len(files), rate)
    else:
        # An absolute path, so that FFmpeg cannot take a file's name for a URL.
        video = cv2.VideoCapture(int(name) if live and name.isdigit() else str(path.resolve()))
        try:
            if not video.isOpened() or path.suffix.lower() in (".txt", ".csv"):
                raise InputError(
                    f"cannot open {name} as a {'camera' if live else 'video, picture or bag'}"
                )
            if live:
                # Frames are stamped as they are read, so one that has queued would pass for new.
                video.set(cv2.CAP_PROP_BUFFERSIZE, 1)
            count = int(video.get(cv2.CAP_PROP_FRAME_COUNT))
            yield Source(
                _video_shots(video, path.name, fps, live),
                count if count > 0 else None,
                fps or _rate(video),
                live=live,
            )
        finally:
            video.release()
