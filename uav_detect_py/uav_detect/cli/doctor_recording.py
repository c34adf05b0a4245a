"""What a recording holds, and what it lacks."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from uav_detect import offline
from uav_detect.errors import InputError
from uav_detect.evaluate.truth import Truth, load_truth
from uav_detect.frame import size_of
from uav_detect.io.bags import Bag
from uav_detect.io.sources import Shot, Source, bag_source
from uav_detect.io.storage.layout import METADATA
from uav_detect.mocap.rig import Rig
from uav_detect.settings import Settings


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
    for shot in shots:
        frames += 1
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


def check_source(source: Source, settings: Settings) -> None:
    shot, image = next(offline.decoded(source.shots))
    (width, height), lenses = size_of(image), None
    print(
        f"images: {source.count or 'a stream'} of {width}x{height} at about {source.fps:g} a "
        f"second {source.topic}"
    )
    with _finding("calibration"):
        found = offline.Lenses(source, settings)
        camera, lenses = found.camera((width, height)), found
        print(
            f"calibration: focal length {camera.fx:.0f} px, "
            f"{camera.model if camera.distortion else 'no distortion'}"
        )
    with _finding("truth"):
        truth, frame = load_truth(source, None, settings), shot.camera_frame
        _list_bodies(truth.rig)
        truth.at(shot)
        print(
            f"the target is {truth.rig.target(frame)}; the camera ({frame}) is on "
            f"{truth.rig.tracker(frame) or 'no body'}"
        )
        _check_cover(truth, itertools.chain([shot], source.shots), lenses)


def check_bag(bag: Bag, topic: str, settings: Settings) -> None:
    print(f"a ROS {1 if bag.is_ros1 else 2} bag of {bag.duration_s:.1f} s")
    for name, kind in sorted(bag.types.items()):
        print(f"  {bag.count(name):8d}  {name}  {kind}")
    with _finding("images"):
        check_source(bag_source(bag, topic), settings)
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
