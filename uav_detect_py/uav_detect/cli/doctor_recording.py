"""What a recording holds, and what it lacks."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from uav_detect import offline
from uav_detect.errors import InputError
from uav_detect.evaluate.truth import Truth, load_truth
from uav_detect.frame import size_of
from uav_detect.io.bags import Bag
from uav_detect.io.box_files import read_boxes
from uav_detect.io.sources import Shot, Source, bag_source
from uav_detect.io.storage.layout import METADATA
from uav_detect.mocap.rig import Rig
from uav_detect.settings import Settings

type Size = tuple[int, int]


@contextmanager
def _finding(title: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        print(f"{title}: MISSING: {error}")


def _list_bodies(rig: Rig) -> None:
    found = (
        f"{name} ({x.count} {'positions, with no rotation' if name in rig.unturned else 'poses'})"
        for name, x in rig.bodies.items()
    )
    print(f"rigid bodies{' on TF' * rig.on_tf}: {', '.join(found)}")


def _check_cover(truth: Truth, shots: Iterable[Shot], lenses: offline.Lenses | None) -> None:
    frames = valid = in_view = 0
    world = truth.rig.settings.world_frame
    for shot in shots:
        frames += 1
        if world:
            truth.rig.frame_from_camera(world, shot.camera_frame, shot.stamp_ns)
        if (pose := truth.at(shot)) is not None:
            valid += 1
            in_view += bool(lenses and lenses.camera(shot.size).sees(pose[:3, 3]))
    if not valid:
        raise InputError(
            "no frame has both bodies' poses at its stamp; if the clocks differ, set --time-offset"
        )
    print(f"truth: in {valid} of {frames} frames" + f", and in view in {in_view}" * bool(lenses))
    if lenses and not in_view:
        raise InputError(
            "the target is never in view; the images' frame must be an optical one, or run "
            "`uav-detect calibrate` to find the mount"
        )


def _check_lens(source: Source, settings: Settings, size: Size | None) -> offline.Lenses | None:
    with _finding("calibration"):
        lenses = offline.Lenses(source, settings)
        camera = lenses.camera(size)
        print(
            f"calibration: focal length {camera.fx:.0f} px, "
            f"{camera.model if camera.distortion else 'no distortion'}"
        )
        return lenses
    return None


def _check_boxes(file: Path, size: Size | None, settings: Settings) -> None:
    with _finding("boxes"):
        boxes = read_boxes(file, settings.classes)
        shots = (Shot(number, 0, "", None, size=size) for number in boxes)
        count = sum(len(x.observations) for x in offline.given(shots, boxes))
        print(f"boxes: {count}, in {len(boxes)} frames")


def check_files(boxes: Path | None, settings: Settings) -> None:
    """A calibration with no recording, and the boxes that go with it."""
    lenses = _check_lens(Source(iter(()), 0, 0.0), settings, None) if settings.camera else None
    if boxes:
        _check_boxes(boxes, lenses.required().image_size if lenses else None, settings)


def check_source(source: Source, boxes: Path | None, settings: Settings) -> None:
    shots = offline.trimmed(source.shots, 0, None)
    shot, image = next(offline.decoded(shots))
    size = size_of(image)
    print(
        f"images: {source.count or 'a stream'} of {size[0]}x{size[1]} at about {source.fps:g} a "
        f"second {source.topic}"
    )
    lenses = _check_lens(source, settings, size)
    if boxes:
        _check_boxes(boxes, size, settings)
    with _finding("truth"):
        truth, frame = load_truth(source, None, settings), shot.camera_frame
        _list_bodies(truth.rig)
        truth.at(shot)
        print(
            f"the target is {truth.rig.target(frame)}; the camera ({frame}) is on "
            f"{truth.rig.tracker(frame) or 'no body'}"
        )
        _check_cover(truth, itertools.chain([shot], shots), lenses)
    if source.bag:
        deque(shots, 0)  # Stray stamps are named once the frames run out.


def check_bag(bag: Bag, topic: str, boxes: Path | None, settings: Settings) -> None:
    print(f"a ROS {1 if bag.is_ros1 else 2} bag of {bag.duration_s:.1f} s")
    for name, kind in sorted(bag.types.items()):
        print(f"  {bag.count(name):8d}  {name}  {kind}")
    with _finding("images"):
        check_source(bag_source(bag, topic), boxes, settings)
        return
    with _finding("truth"):
        _list_bodies(load_truth(Source(iter(()), 0, 0.0, bag), None, settings).rig)


def _unplayable(bag: Bag) -> str:
    if bag.is_ros1:
        problem = "it is a ROS 1 bag, which rosbags-convert can convert"
    elif bag.path.is_dir() and not (bag.path / METADATA).exists():
        problem = f"it has no {METADATA}, which `ros2 bag reindex` can write"
    else:
        return ""
    return f"ros2 bag cannot play {bag.path}: {problem}; `uav-detect evaluate` reads it as it is"


def replay_inputs(bag: Bag, topic: str, settings: Settings) -> dict[str, Any]:
    """What replay.launch.py needs to know."""
    image = bag.image_topic(topic)
    return {
        "image": image,
        "camera_info": bag.info_topic(image) or "",
        "camera_file": settings.camera,
        "poses": bag.mocap_topics(settings),
        "tf": bag.tf_topics(),
        "unplayable": _unplayable(bag),
    }
