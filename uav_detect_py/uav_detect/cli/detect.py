from dataclasses import replace
from typing import Annotated

import typer

from uav_detect import offline
from uav_detect.cli import options
from uav_detect.cli.terminal import console, counted
from uav_detect.detect.detector import open_detector
from uav_detect.frame import ImageFrame
from uav_detect.io.csv_files import DETECTION_COLUMNS, csv_rows, detection_row
from uav_detect.io.results import results
from uav_detect.io.sources import open_source
from uav_detect.settings import MODEL_SETTINGS, Settings


@options.with_settings(only=(*MODEL_SETTINGS, "min_score", "max_targets"))
def detect(
    settings: Settings,
    source: Annotated[str, typer.Argument(help="A picture, a folder of them, a video or a bag.")],
    out: options.Out,
    topic: options.Topic = "",
    fps: options.Fps = None,
    start: options.Start = 0,
    end: options.End = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Find drones in each image on its own. Writes detections.csv."""
    images = boxes = 0
    with (
        open_source(source, topic, fps, stills=True) as opened,
        results(out, ["detections.csv"], overwrite) as folder,
    ):
        model = open_detector(settings)
        shots = counted(offline.trimmed(opened.shots, start, end), "Detecting", opened.count)
        with csv_rows(folder / "detections.csv", DETECTION_COLUMNS) as rows:
            for shot, image in offline.decoded(shots):
                frame = ImageFrame.of(image)
                images += 1
                for found in model.detect(frame, settings.min_score, settings.max_targets):
                    boxes += 1
                    inside = replace(found, box=found.box.clipped(frame.width, frame.height))
                    rows.writerow(detection_row(shot.number, shot.file, inside))
    console.print(model.describe())
    print(f"{boxes} boxes in {images} images. Wrote {out / 'detections.csv'}")
