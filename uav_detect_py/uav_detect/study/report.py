"""A study's report, and the files beside it."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from uav_detect.evaluate import box_plots, position_plots
from uav_detect.evaluate.boxes import precision_curve
from uav_detect.evaluate.decision import Marks
from uav_detect.evaluate.document import Document, Part, Stills, Table, shown, write_document
from uav_detect.evaluate.report import decision_table, versions
from uav_detect.evaluate.stills import worst_frames
from uav_detect.evaluate.style import styled
from uav_detect.evaluate.trajectories import write_tum
from uav_detect.io.csv_files import as_text, csv_rows
from uav_detect.study import tables
from uav_detect.study.cells import Method, opened
from uav_detect.study.plan import Plan
from uav_detect.study.runner import Findings, Outcome
from uav_detect.study.summary import Figures, flattened, names_of, scores_of, summarise
from uav_detect.study.tables import Names, Rows

FILES = (
    "report.html",
    "metrics.json",
    "summary.csv",
    "cells.csv",
    "plots",
    "tables",
    "trajectories",
)
_MOST_CURVES = 16


def _write_rows(path: Path, rows: Sequence[Figures]) -> None:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    with csv_rows(path, columns) as file:
        for cells in ([row.get(name) for name in columns] for row in rows):
            file.writerow([as_text(x) if isinstance(x, str) else x for x in cells])


def _file_names(names: Iterable[str]) -> dict[str, str]:
    """Safe, and all different."""
    safe = {name: re.sub(r"[^\w-]+", "_", name, flags=re.ASCII)[-100:] for name in names}
    stems = list(safe.values())
    return {
        name: x if stems.count(x) == 1 else f"{x}.{n}" for n, (name, x) in enumerate(safe.items())
    }


def _write_trajectories(folder: Path, outcomes: Sequence[Outcome], names: Names) -> None:
    takes, methods = _file_names(x.cell.take.name for x in outcomes), _file_names(names.values())
    folder.mkdir()
    for cell, method, score, *_ in outcomes:
        if score and (flight := score.flight):
            (place := folder / takes[cell.take.name]).mkdir(exist_ok=True)
            stem = f"estimate_{methods[names[method]]}"
            write_tum(place / f"{stem}.tum", flight.stamps_ns, flight.estimate)
            if not (place / "truth.tum").exists():
                write_tum(place / "truth.tum", flight.stamps_ns, flight.truth)


def _leaders(rows: Rows, names: Names) -> list[tuple[Method, str, str]]:
    """The best method by each measure, the most telling measure first."""
    leaders = []
    if decided := {x: row["decision"]["score"] for x, row in rows.items() if "decision" in row}:
        best = max(decided, key=decided.__getitem__)
        leaders.append((best, f"{decided[best]:.2f} of 10", f"best overall: {names[best]}"))
    best = max(rows, key=lambda x: rows[x]["boxes"]["f_score"] or 0)
    leaders.append((best, shown(rows[best]["boxes"]["f_score"], 3), f"best F-score: {names[best]}"))
    # A method that sees only the easiest frames has no claim to the least error.
    rates = {x: row["over_takes"].get("capture_rate", {}).get("mean", 0) for x, row in rows.items()}
    fair = [x for x, rate in rates.items() if rate >= 0.9 * max(rates.values())]
    best = min(fair, key=lambda x: tables.mean_rms(rows[x]))
    if np.isfinite(rms := tables.mean_rms(rows[best])):
        captured = shown(rates[best], 0, 100)
        leaders.append(
            (
                best,
                f"{100 * rms:.1f} cm",
                f"least mean RMS: {names[best]}, with {captured} % captured",
            )
        )
    if timed := {x: row["time"]["mean"] for x, row in rows.items() if "time" in row}:
        best = min(timed, key=timed.__getitem__)
        leaders.append((best, f"{1e3 * timed[best]:.2f} ms", f"fastest: {names[best]}"))
    return leaders


def _comparisons(rows: Rows, names: Names, findings: Findings) -> list[Part]:
    """Methods that differ only in their estimator have the same boxes, so one stands for them."""
    rows = {x._replace(estimator=""): row for x, row in rows.items()}
    scores = {x._replace(estimator=""): found for x, found in scores_of(findings.outcomes).items()}
    names, families = names_of(rows), names_of(x._replace(frame_limit=0) for x in rows)
    parts: list[Part] = [tables.boxes(rows, names)]
    if len({x.frame_limit for x in rows} - {0}) > 1:
        f_scores = tables.by_limit(rows, families, lambda x: x["boxes"]["paper_f_score"])
        times = tables.by_limit(
            rows, families, lambda x: 1e3 * x["time"]["mean"] if "time" in x else None
        )
        parts += [
            box_plots.by_frame_limit(f_scores),
            tables.limit_table(
                "f_score_by_limit", "The paper's F-score at each frame limit", f_scores, 3
            ),
            tables.limit_table(
                "time_by_limit", "Mean time per frame (ms) at each frame limit", times, 2
            ),
        ]
    best: dict[Method, Method] = {}
    for method in sorted(rows, key=lambda x: -(rows[x]["boxes"]["f_score"] or 0)):
        best.setdefault(method._replace(frame_limit=0), method)
    curves = {
        names[x]: precision_curve(
            np.concatenate([y.ranked for y in scores[x]]), rows[x]["boxes"]["labels"]
        )
        for x in list(best.values())[:_MOST_CURVES]
    }
    spreads = defaultdict(list)
    for method, found in {x._replace(estimator=""): y for x, y in findings.times.items()}.items():
        spreads[families[method._replace(frame_limit=0)]].append(found)
    return [
        *parts,
        box_plots.precision_and_recall(curves),
        *([box_plots.time_spreads(spreads)] if spreads else []),
    ]


def _close_look(outcomes: Sequence[Outcome], name: str) -> list[Part]:
    """Of one method: its errors over all takes, and the course and the frames of its worst take."""

    def badness(outcome: Outcome) -> tuple[float, int]:
        assert outcome.score
        metrics, boxes = outcome.score.metrics, outcome.score.metrics["boxes"]
        return metrics["rms"]["distance"] or 0, boxes["false_positives"] + boxes["false_negatives"]

    cell, method, score, *_ = max(outcomes, key=badness)
    assert score
    parts: list[Part] = []
    which = f"Of its worst take, {cell.take.name}."
    if score.flight:
        flights = [x.score.flight for x in outcomes if x.score and x.score.flight]
        plots = position_plots.of_flights(flights, score.flight, which)
        parts += [x._replace(title=f"{x.title}: {name}") for x in plots]
    with opened(cell.take, cell.settings, method.video) as (source, _):
        stills = worst_frames(score, source.shots)
    return parts + [
        Stills(f"{stills.title}: {name}", stills.pictures, f"{which} {stills.note}")
    ] * bool(stills.pictures)


def _parts(plan: Plan, findings: Findings, rows: Rows, names: Names, best: Method) -> list[Part]:
    outcomes = findings.outcomes
    decided = {names[x]: Marks(**row["decision"]) for x, row in rows.items() if "decision" in row}
    parts: list[Part] = [tables.positions(rows, names), *_comparisons(rows, names, findings)]
    if len({x.cell.take.group for x in outcomes}) > 1:
        kinds = (True, False) if any("percentiles" in x for x in rows.values()) else (False,)
        parts += [tables.by_group(outcomes, names, in_metres) for in_metres in kinds]
    parts += [decision_table(decided, plan.weights), tables.failures(outcomes, names)]
    parts += _close_look([x for x in outcomes if x.method == best and x.score], names[best])
    return [x for x in parts if not isinstance(x, Table) or x.rows]


def notes_of(outcomes: Sequence[Outcome]) -> list[str]:
    """One for each kind of doubt, which is its text less the figures."""
    failed, kinds = sum(bool(x.failure) for x in outcomes), defaultdict(list)
    names = names_of(x.method for x in outcomes)
    for x in outcomes:
        for note in x.notes:
            kinds[re.sub(r"[\d.]+", "", note)].append(
                f"{x.cell.take.name}, {names[x.method]}: {note}"
            )
    return [f"{failed} of {len(outcomes)} cells failed, so some figures cover fewer takes."] * bool(
        failed
    ) + [
        first + f" (and so in {len(more)} more cells)" * bool(more)
        for first, *more in kinds.values()
    ]


def write_report(folder: Path, plan: Plan, findings: Findings, key: str) -> list[tuple[str, str]]:
    """Writes FILES, and returns the headlines. `key` stands for everything that the study used."""
    outcomes, rows = findings.outcomes, summarise(findings, plan.weights)
    names = names_of(x.method for x in outcomes)
    takes = list(dict.fromkeys(x.cell.take.name for x in outcomes))
    run: Mapping[str, Any] = {
        "recordings": ", ".join(takes),
        **{f"detector {name}": x for name, x in plan.models.items()},
        **plan.settings.changed(),
        **versions(),
    }
    cells = [
        {
            "recording": x.cell.take.name,
            "group": x.cell.take.group,
            **x.method._asdict(),
            "failure": x.failure,
        }
        | (x.score.metrics if x.score else {})
        for x in outcomes
    ]
    methods = [x._asdict() | row for x, row in rows.items()]
    whole = {
        "methods": methods,
        "cells": [x | {"notes": list(y.notes)} for x, y in zip(cells, outcomes, strict=True)],
        "notes": (notes := notes_of(outcomes)),
        "weights": dict(plan.weights),
        "run": run,
        "key": key,
    }
    (folder / "metrics.json").write_text(json.dumps(whole, indent=2) + "\n")
    _write_rows(folder / "summary.csv", [flattened(x) for x in methods])
    _write_rows(folder / "cells.csv", [flattened(x) for x in cells])
    _write_trajectories(folder / "trajectories", outcomes, names)
    leaders = _leaders(rows, names)
    headlines = [(figure, meaning) for _, figure, meaning in leaders]
    with styled():
        parts = _parts(plan, findings, rows, names, leaders[0][0])
        write_document(folder, Document(f"Study: {plan.name}", headlines, parts, run, notes))
    return headlines
