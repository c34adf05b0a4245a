from pathlib import Path
from typing import Annotated

import typer

from uav_detect import offline
from uav_detect.cli import options
from uav_detect.cli.recording import open_recording
from uav_detect.cli.tracks_file import TRACKS, write_tracks
from uav_detect.io.results import results
from uav_detect.settings import Settings


@options.with_settings("geometry")
def locate(
    settings: Settings,
    boxes: Annotated[
        Path, typer.Argument(help="MOT det.txt, or a CSV with frame, left, top, width and height.")
    ],
    fps: options.Fps,
    out: options.Out,
    start: options.Start = 0,
    end: options.End = None,
    smooth: options.Smooth = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Turn someone else's boxes into 3D positions. Writes tracks.csv."""
    with (
        open_recording(None, boxes, None, "", fps, settings) as recording,
        results(out, [TRACKS], overwrite) as folder,
    ):
        found = offline.located(
            recording.observed(start, end, "Locating"), recording.lenses, settings, None
        )
        summary = write_tracks(folder, offline.smoothed(found) if smooth else found)
    print(f"{summary} Wrote {out / TRACKS}")
