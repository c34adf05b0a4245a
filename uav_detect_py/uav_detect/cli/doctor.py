import json
from typing import Annotated

import typer

from uav_detect import offline
from uav_detect.cli import options
from uav_detect.cli.doctor_model import MODEL_SUFFIXES, check_model
from uav_detect.errors import InputError
from uav_detect.evaluate.truth import load_truth
from uav_detect.frame import size_of
from uav_detect.io.sources import Source, open_source
from uav_detect.settings import Settings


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
    if recording is None or recording.lower().endswith(MODEL_SUFFIXES):
        check_model(settings.updated({"model": recording}) if recording else settings)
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
