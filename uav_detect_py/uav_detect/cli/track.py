import math
import signal
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from uav_detect import offline
from uav_detect.cli import options
from uav_detect.cli.terminal import console, counted
from uav_detect.cli.tracks_file import TRACKS, write_tracks
from uav_detect.detect.scoring import SURE
from uav_detect.io.annotate import annotated
from uav_detect.io.results import results
from uav_detect.io.sources import Shot, open_source
from uav_detect.settings import Settings
from uav_detect.track.main_target import MainTarget

_VIDEO = "tracks.mp4"


def _filmed(found: Iterable[offline.Result], path: Path, fps: float) -> Iterator[offline.Result]:
    from uav_detect.io.video_writer import video_writer

    # With no positions there is no main target yet, so one is chosen here by the same rule.
    in_image = MainTarget()
    with video_writer(path, fps) as write:
        for result in found:
            assert result.image is not None
            seen, stamp_ns = result.observations, result.shot.stamp_ns
            if not result.camera:
                in_image.update(seen, [x.id for x in seen], stamp_ns, SURE)
            main_id = result.main.observation.id if result.main else in_image.id
            ranges = {x.observation.id: math.hypot(*x.position) for x in result.targets}
            write(annotated(result.image, seen, ranges, main_id), stamp_ns)
            yield result


def _until_interrupted(shots: Iterable[Shot]) -> Iterator[Shot]:
    """A camera has no end, so Ctrl-C is its end, and the results are kept."""
    presses: list[int] = []
    stops = (signal.SIGINT, signal.SIGTERM)
    usual = {x: signal.signal(x, lambda number, _: presses.append(number)) for x in stops}
    console.print("Press Ctrl-C to stop and save.")
    try:
        for shot in shots:
            yield shot
            if presses:
                return
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)


@options.with_settings("detector", "geometry")
def track(
    settings: Settings,
    source: Annotated[
        str, typer.Argument(help="A video, a folder of pictures, a bag or a camera's number.")
    ],
    out: options.Out,
    video: Annotated[
        bool, typer.Option("--video", help=f"Also write {_VIDEO}, with the boxes drawn.")
    ] = False,
    topic: options.Topic = "",
    fps: options.Fps = None,
    start: options.Start = 0,
    end: options.End = None,
    smooth: options.Smooth = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Follow drones through a recording, in 3D where there is a calibration. Writes tracks.csv."""
    names = [TRACKS, _VIDEO] if video else [TRACKS]
    with (
        open_source(source, topic, fps) as opened,
        results(out, names, overwrite) as folder,
    ):
        shots = offline.trimmed(
            _until_interrupted(opened.shots) if opened.live else opened.shots, start, end
        )
        found = offline.found_in(counted(shots, "Tracking", opened.count), settings)
        lenses = offline.Lenses(opened, settings)
        wanted = settings.airframe or settings.airframe_size or smooth
        if wanted or (lenses.calibration and any(lenses.calibration.k)):
            rig = opened.bag.rig(settings) if opened.bag and settings.world_frame else None
            found = offline.located(found, lenses, settings, rig)
        else:
            console.print("Boxes only: for x, y and z, pass --camera FILE and --airframe NAME.")
        if video:
            found = _filmed(found, folder / _VIDEO, opened.fps)
        summary = write_tracks(folder, offline.smoothed(found) if smooth else found)
    print(f"{summary} Wrote {', '.join(str(out / name) for name in names)}")
