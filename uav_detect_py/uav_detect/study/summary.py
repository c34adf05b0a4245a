"""Each method's figures over its takes."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from uav_detect.evaluate.boxes import box_metrics
from uav_detect.evaluate.decision import Weights, marks
from uav_detect.evaluate.errors import percentiles
from uav_detect.evaluate.scoring import Score, time_metrics
from uav_detect.study.cells import Method
from uav_detect.study.runner import Findings, Outcome

type Figures = dict[str, Any]


def flattened(metrics: Figures, prefix: str = "") -> Figures:
    flat: Figures = {}
    for name, value in metrics.items():
        nested = isinstance(value, dict)
        flat |= flattened(value, f"{prefix}{name}.") if nested else {prefix + name: value}
    return flat


def over_takes(scores: Sequence[Score]) -> Figures:
    """Each figure's mean and standard deviation, over the takes that have it."""
    columns: dict[str, list[float]] = defaultdict(list)
    for score in scores:
        for name, value in flattened(score.metrics).items():
            columns[name] += [value] * (value is not None)
    return {
        name: {"mean": statistics.fmean(x), "sd": statistics.stdev(x) if len(x) > 1 else None}
        for name, x in columns.items()
        if x
    }


def scores_of(outcomes: Iterable[Outcome]) -> dict[Method, list[Score]]:
    """Of the methods that have any."""
    scores = defaultdict(list)
    for outcome in outcomes:
        if outcome.score:
            scores[outcome.method].append(outcome.score)
    return dict(scores)


def summarise(findings: Findings, weights: Weights) -> dict[Method, Figures]:
    """`boxes` pools every frame, as the tracker paper does. mAP is the mean of the takes' AP50."""
    rows = {}
    for method, scores in scores_of(findings.outcomes).items():
        tables, ranked = (
            np.concatenate(x) for x in zip(*((x.boxes, x.ranked) for x in scores), strict=True)
        )
        takes = over_takes(scores)
        row = rows[method] = {
            "takes": len(scores),
            "boxes": box_metrics(tables, ranked),
            "over_takes": takes,
        }
        row["map50"], rms = (takes.get(x, {}).get("mean") for x in ("boxes.ap50", "rms.mean"))
        if flights := [x.flight for x in scores if x.flight]:
            row["percentiles"] = percentiles(flights)
        if method in findings.times:
            row["time"] = time = time_metrics(findings.times[method])
            if time["mean"] and rms is not None and row["map50"] is not None:
                row["decision"] = marks(1 / time["mean"], rms, row["map50"], weights)._asdict()  # type: ignore[arg-type]
    return rows


def names_of(methods: Iterable[Method]) -> dict[Method, str]:
    """By what differs between them."""
    methods = list(methods)
    differs = [len(set(values)) > 1 for values in zip(*methods, strict=True)]
    shown = differs if any(differs) else [True, True, False, False, False]
    return {
        method: " ".join(str(x) for x, wanted in zip(method, shown, strict=True) if wanted and x)
        for method in methods
    }
