from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from uav_detect import offline
from uav_detect.cli import options
from uav_detect.cli.recording import open_recording
from uav_detect.cli.terminal import console
from uav_detect.errors import InputError
from uav_detect.evaluate.errors import RESULTS, Errors
from uav_detect.evaluate.report import write_report
from uav_detect.evaluate.truth import load_truth
from uav_detect.io.results import results
from uav_detect.io.truth_files import Clock
from uav_detect.settings import Settings


@options.with_settings("detector", "geometry", "vicon")
def evaluate(
    settings: Settings,
    out: options.Out,
    bag: options.Flight = None,
    boxes: options.Boxes = None,
    truth: options.TruthFile = None,
    truth_start: Annotated[
        float | None,
        typer.Option(help="Seconds into a Vicon export at the first frame used. Default: fitted."),
    ] = None,
    topic: options.Topic = "",
    fps: options.Fps = None,
    start: options.Start = 0,
    end: options.End = None,
    smooth: options.Smooth = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Track, and score against motion capture. Writes metrics.json, frames.csv and report.html."""
    notes = []
    if settings.world_frame:
        notes.append(f"The filter used the camera's own pose in {settings.world_frame}.")
    if smooth:
        notes.append("Positions are smoothed: each uses later frames too.")
    with (
        open_recording(bag, boxes, truth, topic, fps, settings) as recording,
        results(out, RESULTS, overwrite) as folder,
    ):
        reference = load_truth(recording.source, truth, settings)
        found: Iterable[offline.Result] = recording.observed(start, end, "Evaluating")
        if reference.clock is Clock.NONE:
            found = [x.without_pixels() for x in found]
            if truth_start is None:
                from uav_detect.calibrate.procedure import export_start

                truth_start = export_start(found, recording.lenses, reference, settings)
                notes.append(
                    "The export has no clock. By a fit to this flight's motion, the first frame "
                    f"is {truth_start:.3f} s into it."
                )
            reference.rig.offset_ns = round(truth_start * 1e9) - found[0].shot.stamp_ns
        found = offline.located(found, recording.lenses, settings, reference.rig)
        errors, valid, detector = Errors(keep_frames=True), 0, ""
        for result in offline.smoothed(found) if smooth else found:
            assert result.camera
            pose, shot, detector = reference.at(result.shot), result.shot, result.detector
            valid += pose is not None
            errors.add(
                shot.number,
                shot.stamp_ns,
                result.main,
                None if pose is None else pose[:3, 3],
                result.camera,
            )
        if not valid:
            raise InputError(
                "the motion capture covers none of the frames' stamps; if the clocks differ, "
                "set --time-offset, or run `uav-detect calibrate`"
            )
        if not errors.in_view:
            raise InputError(
                "by the motion capture, the target is never in view; the camera's frame must be "
                "an optical one "
                "(z forward, x right), or run `uav-detect calibrate` to find the mount"
            )
        about = {
            "recording": Path(bag or boxes or "").name,
            "detector": boxes.name if boxes else detector,
        }
        write_report(
            folder, errors, about | {"estimator": settings.estimator} | settings.changed(), notes
        )
    for note in notes:
        console.print(note)
    print(f"{errors.summary()}\nWrote {out / 'report.html'}")
