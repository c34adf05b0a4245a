"""One recording's report, and the files beside it. Only the page imports Matplotlib."""

import json
import logging
import platform
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from uav_detect import __version__
from uav_detect.evaluate.boxes import precision_curve
from uav_detect.evaluate.decision import Marks, Weights, marks
from uav_detect.evaluate.document import Document, Part, Table, shown, write_document
from uav_detect.evaluate.errors import AXES, PERCENTILES, percentiles
from uav_detect.evaluate.notes import doubts
from uav_detect.evaluate.scoring import Score, time_metrics
from uav_detect.evaluate.stills import worst_frames
from uav_detect.evaluate.trajectories import write_boxes, write_frames, write_truth, write_tum
from uav_detect.io.sources import Shot

_log = logging.getLogger("uav_detect")
BOX_COLUMNS = {
    "f_score": "F-score",
    "precision": "Precision",
    "recall": "Recall",
    "ap50": "AP50",
    "paper_f_score": "Paper's F-score",
}
BOX_RULES = (
    "A box that misses its label is a false positive, and the label a false negative. The tracker "
    "paper counts only labels with no box at all as false negatives."
)


def decision_table(rows: Mapping[str, Marks], weights: Weights) -> Table:
    columns = ["", *(f"{name.title()} ({x:g})" for name, x in weights), "Score"]
    ranked = sorted(rows.items(), key=lambda entry: -entry[1].score)
    cells = [[name, *(shown(x, 2) for x in found)] for name, found in ranked]
    note = "Ten marks go to 100 frames a second, to an AP50 of 1, and to no error; 30 cm gets none."
    return Table("decision_matrix", "Decision matrix", columns, cells, note=note)


def _position_table(metrics: Mapping[str, Any]) -> Table:
    columns = (*AXES, "distance")
    figures = {"RMS": metrics["rms"], "Bias": metrics["bias"]}
    figures |= {f"{n} % are within": metrics["percentiles"][str(n)] for n in PERCENTILES}
    rows = [[name, *(shown(x.get(key), 1, 100) for key in columns)] for name, x in figures.items()]
    note = (
        f"The estimate less the truth, over the {metrics['frames_scored']} of "
        f"{metrics['frames']} frames that have both. Side is to the camera's right, height is down "
        "and depth is forward."
    )
    return Table("errors", "Position error (cm)", ("", *AXES, "3D"), rows, note=note)


def _headlines(metrics: Mapping[str, Any], positions: bool) -> list[tuple[str, str]]:
    if not positions:
        return [(shown(metrics["boxes"][key], 3), name) for key, name in BOX_COLUMNS.items()]
    captured = f"{metrics['frames_captured']} of {metrics['frames_in_view']} frames in view"
    return [
        (shown(metrics["rms"]["mean"], 1, 100) + " cm", "mean of the axes' RMS"),
        (shown(metrics["rms"]["distance"], 1, 100) + " cm", "RMS in 3D"),
        (shown(metrics["capture_rate"], 1, 100) + " %", f"capture rate: {captured}"),
        (shown(metrics["coverage_95"], 1, 100) + " %", "of truths inside the claimed 95 % region"),
    ]


def _parts(score: Score, metrics: Mapping[str, Any], weights: Weights) -> list[Part]:
    from uav_detect.evaluate import box_plots, position_plots

    parts: list[Part] = []
    if flight := score.flight:
        parts += [_position_table(metrics), *position_plots.of_flights([flight], flight)]
    if len(score.boxes):
        boxes, name = metrics["boxes"], str(metrics["run"].get("tracker", "boxes"))
        row = [*(shown(boxes[key], 3) for key in BOX_COLUMNS), str(boxes["id_switches"])]
        curve = precision_curve(score.ranked, boxes["labels"])
        parts.append(
            Table("boxes", "Boxes", [*BOX_COLUMNS.values(), "Id switches"], [row], 0, BOX_RULES)
        )
        parts.append(box_plots.precision_and_recall({name: curve}))
        if len(score.times):
            parts.append(box_plots.time_spreads({name: [score.times]}))
        if "decision" in metrics:
            parts.append(decision_table({name: Marks(**metrics["decision"])}, weights))
    return parts


def write_report(
    folder: Path,
    score: Score,
    about: Mapping[str, Any],
    notes: Sequence[str] = (),
    shots: Iterable[Shot] = (),
    weights: Weights | None = None,
    page: bool = True,
) -> None:
    """`about` says what was scored and how; it needs a `recording`. `shots` are for pictures."""
    metrics, flight, weights = dict(score.metrics), score.flight, weights or Weights()
    notes = [*notes, *(found := doubts(score))]
    for doubt in found:
        _log.warning("%s", doubt)
    if flight:
        metrics["percentiles"] = percentiles([flight])
        write_frames(folder / "frames.csv", flight)
        write_tum(folder / "estimate.tum", flight.stamps_ns, flight.estimate)
        write_tum(folder / "truth.tum", flight.stamps_ns, flight.truth)
        write_truth(folder / "truth_by_frame.csv", flight)
    if len(score.boxes):
        write_boxes(folder / ("boxes.csv" if flight else "frames.csv"), score.boxes)
    if len(score.times):
        metrics["time"] = time_metrics(score.times)
        if None not in (figures := (metrics["rms"]["mean"], metrics["boxes"]["ap50"])):
            metrics["decision"] = marks(1 / metrics["time"]["mean"], *figures, weights)._asdict()
    metrics |= {"notes": notes, "run": {**about, **versions()}}
    (folder / "metrics.json").write_text(json.dumps(metrics, indent=2) + "\n")
    if page:
        from uav_detect.evaluate.style import styled

        title = f"{'Position error' if flight else 'Boxes'}: {about['recording']}"
        with styled():
            parts, stills = _parts(score, metrics, weights), worst_frames(score, shots)
            parts += [stills] * bool(stills.pictures)
            headlines = _headlines(metrics, bool(flight))
            write_document(folder, Document(title, headlines, parts, metrics["run"], notes))


def versions() -> dict[str, str]:
    import onnxruntime

    return {
        "version": __version__,
        "Python": platform.python_version(),
        "NumPy": np.__version__,
        "OpenCV": cv2.__version__,
        "ONNX Runtime": onnxruntime.__version__,
    }
