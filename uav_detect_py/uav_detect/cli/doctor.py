import json
import statistics
import time
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer

from uav_detect import __version__, offline
from uav_detect.cli import options
from uav_detect.errors import InputError
from uav_detect.evaluate.truth import load_truth
from uav_detect.frame import ImageFrame, size_of
from uav_detect.io.sources import Source, open_source
from uav_detect.settings import Settings


def _check_install(settings: Settings) -> None:
    import onnxruntime

    from uav_detect.detect.drone import DroneModel

    print(
        f"uav_detect {__version__}, NumPy {np.__version__}, OpenCV {cv2.__version__}, ONNX "
        f"Runtime {onnxruntime.__version__}"
    )
    model, frame = DroneModel(settings), ImageFrame.of(np.zeros((720, 1280, 3), np.uint8))
    print(f"model: {model.describe()}")
    times = []
    for _ in range(10):
        began = time.perf_counter()
        model.detect(frame, settings.min_score, settings.max_targets)
        times.append(time.perf_counter() - began)
    print(f"searching all of an empty 1280x720 frame takes {statistics.median(times) * 1e3:.1f} ms")


def _check_recording(source: Source, settings: Settings) -> None:
    shot, image = next(offline.decoded(source.shots))
    size = size_of(image)
    print(
        f"images: {source.count} of {size[0]}x{size[1]} at about {source.fps:g} a second "
        f"{source.topic}"
    )
    try:
        camera = offline.Lenses(source, settings).camera(size)
        print(
            f"calibration: focal length {camera.fx:.0f} px, "
            f"{camera.model if camera.distortion else 'no distortion'}"
        )
    except InputError as error:
        print(f"calibration: MISSING: {error}")
    try:
        rig, frame = load_truth(source, None, settings).rig, shot.camera_frame
        print(
            "rigid bodies: "
            + ", ".join(f"{name} ({len(x.stamps_ns)} poses)" for name, x in rig.bodies.items())
        )
        rig.truth(frame, shot.stamp_ns)
        print(
            f"the target is {rig.target(frame)}; the camera ({frame}) is on "
            f"{rig.tracker(frame) or 'no body'}"
        )
    except InputError as error:
        print(f"truth: MISSING: {error}")


@options.with_settings("detector", "geometry", "vicon")
def doctor(
    settings: Settings,
    recording: Annotated[
        str | None, typer.Argument(help="A bag or video to check, in place of the install.")
    ] = None,
    topic: options.Topic = "",
    as_json: Annotated[
        bool, typer.Option("--json", help="Print only a bag's input topics, as JSON.")
    ] = False,
) -> None:
    """Check the install and the model, or say what a recording holds and lacks."""
    if recording is None or Path(recording).suffix == ".onnx":
        _check_install(settings.updated({"model": recording}) if recording else settings)
        return
    with open_source(recording, topic) as source:
        if not as_json:
            _check_recording(source, settings)
        elif bag := source.bag:
            found = {
                "image": source.topic,
                "camera_info": bag.info_topic(source.topic) or "",
                "camera_file": settings.camera,
            }
            print(json.dumps(found | {"poses": bag.mocap_topics(settings), "tf": bag.tf_topics()}))
        else:
            raise InputError(f"{recording} is not a bag")
