from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer
from pydantic import ValidationError

from uav_detect import offline
from uav_detect.cli import options
from uav_detect.cli.recording import Recording, open_recording
from uav_detect.cli.terminal import console
from uav_detect.errors import InputError
from uav_detect.evaluate.boxes import Match
from uav_detect.evaluate.decision import Weights
from uav_detect.evaluate.document import shown
from uav_detect.evaluate.errors import RESULTS, summary
from uav_detect.evaluate.notes import collected
from uav_detect.evaluate.report import write_report
from uav_detect.evaluate.scoring import Reference, score, wants_positions
from uav_detect.evaluate.truth import Truth, load_truth
from uav_detect.io.airframe_files import load_airframe
from uav_detect.io.results import results
from uav_detect.io.sources import open_source
from uav_detect.io.truth_files import Clock
from uav_detect.learn.frame_labels import holds_boxes_alone, read_labels
from uav_detect.settings import Settings

_FIT_S = 0.01
"""How well a fit to the motion finds an export's start."""


def _weights(text: str) -> Weights:
    try:
        return Weights(**dict(zip(Weights.model_fields, map(float, text.split(",")), strict=True)))
    except (ValueError, ValidationError) as error:
        raise InputError(f"--weights is {text}; it takes three numbers, none below zero") from error


def _started(
    found: Iterable[offline.Result],
    recording: Recording,
    truth: Truth,
    start_s: float | None,
    notes: list[str],
) -> Iterator[offline.Result]:
    """Sets the clock of an export that has none."""
    kept = [x.without_pixels() for x in found]
    if start_s is None:
        from uav_detect.calibrate.procedure import export_start

        start_s = export_start(kept, recording.lenses, truth, recording.settings)
        # So close to its first row, the export was started together with the camera.
        start_s = start_s if abs(start_s) > _FIT_S else 0.0
        notes.append(
            "The export has no clock. By a fit to this flight's motion, the first frame "
            f"is {start_s:.3f} s into it."
        )
    truth.rig.offset_ns = round(start_s * 1e9) - kept[0].shot.stamp_ns
    return iter(kept)


@options.with_settings("detector", "geometry", "vicon")
def evaluate(
    settings: Settings,
    out: options.Out,
    bag: options.Flight = None,
    boxes: options.Boxes = None,
    truth: options.TruthFile = None,
    truth_start: Annotated[
        float | None,
        typer.Option(
            help="Seconds into a Vicon, Motive or Qualisys export at the first frame used. "
            "Default: fitted."
        ),
    ] = None,
    labels: Annotated[
        Path | None,
        typer.Option(
            help="True boxes: MOT's gt.txt, or a YOLO, VOC or COCO folder.", metavar="PATH"
        ),
    ] = None,
    match: Annotated[
        Match, typer.Option(help="A hit has an IoU above 0.6, or its centre inside a loose label.")
    ] = "iou",
    weights: Annotated[
        str, typer.Option(help="Of efficiency, accuracy and consistency, in the decision matrix.")
    ] = ",".join(str(x) for _, x in Weights()),
    report: Annotated[bool, typer.Option(help="Write the page and its plots too.")] = True,
    topic: options.Topic = "",
    fps: options.Fps = None,
    start: options.Start = 0,
    end: options.End = None,
    smooth: options.Smooth = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Track, and score against motion capture or labels. Writes metrics.json and report.html."""
    notes, shares = [], _weights(weights)
    if settings.world_frame:
        notes.append(f"The filter used the camera's own pose in {settings.world_frame}.")
    if smooth:
        notes.append("Positions are smoothed: each uses later frames too.")
    with ExitStack() as stack:
        warnings = stack.enter_context(collected())
        if truth and not labels and holds_boxes_alone(truth):
            truth, labels = None, truth
        recording = stack.enter_context(open_recording(bag, boxes, truth, topic, fps, settings))
        folder, source = stack.enter_context(results(out, RESULTS, overwrite)), recording.source
        drawn = read_labels(labels, Path(bag or ""), settings.classes) if labels else None
        reference = Reference(labels=drawn, match=match)
        found: Iterable[offline.Result] = recording.observed(start, end, "Evaluating")
        if wants_positions(source, truth, drawn, settings):
            poses = load_truth(source, truth, settings)
            recording.lenses.required()
            reference = Reference(poses, load_airframe(settings), drawn, match)
            if poses.clock is Clock.NONE:
                found = _started(found, recording, poses, truth_start, notes)
            found = offline.located(found, recording.lenses, settings, poses.rig)
            found = offline.smoothed(found) if smooth else found
        scored = score(found, reference)
        about = {
            "recording": Path(bag or boxes or "").name,
            "detector": boxes.name if boxes else scored.detector,
            **({} if boxes else {"tracker": settings.tracker}),
            **({"estimator": settings.estimator} if reference.truth else {}),
            **({"labels": labels.name, "match": match} if labels else {}),
        }
        again = bag and report and not source.live
        shots = stack.enter_context(open_source(str(bag), source.topic, fps)).shots if again else ()
        about |= settings.changed()
        write_report(folder, scored, about, [*notes, *warnings], shots, shares, report)
    for note in notes:
        console.print(note)
    if reference.truth:
        print(summary(scored.metrics))
    if labels:
        figures = scored.metrics["boxes"]
        print(
            ", ".join(
                f"{x} {shown(figures[x], 3)}" for x in ("f_score", "precision", "recall", "ap50")
            )
        )
    print(f"Wrote {out / ('report.html' if report else 'metrics.json')}")
