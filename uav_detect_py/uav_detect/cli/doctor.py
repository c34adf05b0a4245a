import json
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from uav_detect.cli import options
from uav_detect.cli.doctor_model import MODEL_SUFFIXES, check_model
from uav_detect.cli.doctor_recording import check_bag, check_files, check_source, replay_inputs
from uav_detect.errors import InputError
from uav_detect.io.bags import Bag
from uav_detect.io.sources import open_source
from uav_detect.io.storage.layout import is_bag
from uav_detect.settings import Settings


@options.with_settings("detector", "geometry", "vicon")
def doctor(
    settings: Settings,
    recording: Annotated[
        str | None, typer.Argument(help="A bag or video to check, in place of the install.")
    ] = None,
    boxes: options.Boxes = None,
    topic: options.Topic = "",
    as_json: Annotated[
        bool, typer.Option("--json", help="Print only a bag's input topics, as JSON.")
    ] = False,
) -> None:
    """Check the install and the model, or say what a recording holds and lacks."""
    if recording is None or recording.lower().endswith(MODEL_SUFFIXES):
        check_model(settings.updated({"model": recording}) if recording else settings)
        if settings.camera or boxes:
            check_files(boxes, settings)
        return
    if Path(recording).exists() and is_bag(Path(recording)):
        with closing(Bag(Path(recording))) as bag:
            if as_json:
                print(json.dumps(replay_inputs(bag, topic, settings)))
            else:
                check_bag(bag, topic, boxes, settings)
        return
    with open_source(recording, topic) as source:
        if as_json:
            raise InputError(f"{recording} is not a bag")
        check_source(source, boxes, settings)
