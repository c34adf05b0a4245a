"""Where frames come from: a bag, a video, a camera, pictures, or nowhere when boxes stand in."""

import itertools
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2

from uav_detect.errors import InputError
from uav_detect.frame import Image, size_of
from uav_detect.io import images
from uav_detect.io.natural_order import in_natural_order
from uav_detect.io.picture_sequence import ticks, without_copies
from uav_detect.io.storage.layout import is_bag

if TYPE_CHECKING:
    from uav_detect.io.bags import Bag
    from uav_detect.io.truth_files import TruthFile

_log = logging.getLogger("uav_detect")
PICTURE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm"}
_USUAL_FPS = 30.0
_LARGEST_PICTURE = 2**29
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
    stamped: bool = False
    """Whether it came with a stamp of its own, which may be wrong."""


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
        if (size := path.stat().st_size) > _LARGEST_PICTURE:
            raise InputError(f"it has {size:,} bytes; the limit is {_LARGEST_PICTURE:,}")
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


def _video_shot(
    number: int, stamp_ns: int, frame: Any, file: str, camera_frame: str = "", stamped: bool = False
) -> Shot:
    from uav_detect.io.video_decoder import pixels, size_shown

    size = size_shown(frame) if frame else None
    return Shot(number, stamp_ns, file, partial(pixels, frame), camera_frame, size, stamped)


def _bag_shots(bag: "Bag", topic: str) -> Iterator[Shot]:
    unstamped, camera_frame, video = False, None, None
    for number, (_, received_ns, message) in enumerate(bag.decoded([topic]), 1):
        if message is None:
            continue  # It keeps its number, or boxes from a file would fall on the wrong frames.
        stamp_ns, camera_frame = images.origin(message)
        if not stamp_ns and not unstamped and number > 1:
            unstamped = True
            _log.warning("%s has zero stamps; using the times of receipt", topic)
        if codec := images.codec_of(message):
            from uav_detect.io.video_decoder import TopicDecoder

            video = video or TopicDecoder(codec)
            for found in video.decode(number, stamp_ns or received_ns, message.data):
                yield _video_shot(*found, topic, camera_frame, True)
        else:
            pixels, size = partial(images.decode, message), images.message_size(message)
            yield Shot(number, stamp_ns or received_ns, topic, pixels, camera_frame, size, True)
    if camera_frame is None:
        raise InputError(f"no frame can be read; all the messages on {topic} are malformed")
    for found in video.finish() if video else ():
        yield _video_shot(*found, topic, camera_frame, True)


def bag_source(bag: "Bag", topic: str, fps: float | None = None) -> Source:
    topic = bag.image_topic(topic)
    rate = fps or bag.rate(topic) or _USUAL_FPS
    return Source(_bag_shots(bag, topic), bag.count(topic), rate, bag, topic)


def _camera_shots(camera: cv2.VideoCapture, name: str, fps: float | None) -> Iterator[Shot]:
    for number in itertools.count(1):
        got, image = camera.read()
        if not got:
            if number == 1:
                raise InputError(f"the camera {name} gives no frame")
            _log.warning("the camera %s stopped after frame %d", name, number - 1)
            return
        stamp_ns = stamp_of(number, fps) if fps else time.time_ns()
        yield Shot(number, stamp_ns, name, image.view, size=size_of(image))


@contextmanager
def _open_camera(name: str, fps: float | None) -> Iterator[Source]:
    camera = cv2.VideoCapture(int(name) if name.isdigit() else str(Path(name).resolve()))
    try:
        if not camera.isOpened():
            raise InputError(f"cannot open {name} as a camera")
        # Frames are stamped as they are read, so one that has queued would pass for new.
        camera.set(cv2.CAP_PROP_BUFFERSIZE, 1)
        rate = fps or camera.get(cv2.CAP_PROP_FPS)
        shots = _camera_shots(camera, Path(name).name, fps)
        yield Source(shots, None, rate if 0 < rate < 1e4 else _USUAL_FPS, live=True)
    finally:
        camera.release()


def _pictures(path: Path, fps: float | None, stills: bool) -> Source:
    files, rate = pictures_in(path) if path.is_dir() else [path], fps or _USUAL_FPS
    if not files:
        raise InputError(f"{path} holds neither a bag nor pictures")
    times = list(range(1, len(files) + 1))
    if not stills and len(files) > 1:
        times = ticks(files := without_copies(files))
        if not fps:
            _log.warning(
                "pictures have no times, so they are taken as %g a second; pass --fps N", rate
            )
    shots = (
        Shot(n, stamp_of(tick, rate), x.name, partial(read_picture, x))
        for n, (tick, x) in enumerate(zip(times, files, strict=True), 1)
    )
    return Source(shots, len(files), rate)


@contextmanager
def open_source(
    name: str, topic: str = "", fps: float | None = None, stills: bool = False
) -> Iterator[Source]:
    """`name` is a path, or a camera's number or device. `fps` overrides a video's own times.

    A folder's pictures are a film's frames, unless they are `stills`.
    """
    path = Path(name)
    if (name.isdigit() and not path.exists()) or path.is_char_device():
        with _open_camera(name, fps) as source:
            yield source
    elif not path.exists():
        raise InputError(f"{name} does not exist")
    elif is_bag(path):
        from uav_detect.io.bags import Bag

        with closing(Bag(path)) as bag:
            yield bag_source(bag, topic, fps)
    elif path.is_dir() or path.suffix.lower() in PICTURE_SUFFIXES:
        yield _pictures(path, fps, stills)
    else:
        from uav_detect.io.video_file import VideoFile

        with closing(VideoFile(path)) as video:
            if not (fps or video.timed):
                raise InputError(f"{name} states neither times nor a frame rate; pass --fps N")
            shots = (
                _video_shot(n, stamp_of(n, fps) if fps else round(seconds * 1e9), x, path.name)
                for n, (seconds, x) in enumerate(video.frames(), 1)
            )
            yield Source(shots, video.count, fps or video.rate or _USUAL_FPS)
