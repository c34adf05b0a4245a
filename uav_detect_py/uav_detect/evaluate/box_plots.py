"""Plots of boxes' scores and of times, for one run or to compare several."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.ticker import NullFormatter

from uav_detect.evaluate.document import Plot
from uav_detect.evaluate.style import ESTIMATE, MISSED, panels
from uav_detect.records import Array

_LONGEST_NAME = 36
_DASHES = ("-", "--", ":", "-.")


def _short(name: str) -> str:
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"


def _lines(curves: Mapping[str, tuple[Any, Any]], marker: str, **axis: Any) -> Any:
    figure, (panel,) = panels(1, max(3.8, 0.23 * len(curves) + 0.7), right=0.68)
    colours = mpl.rcParams["axes.prop_cycle"].by_key()["color"]
    lines = [
        panel.plot(x, y, color=colours[n % 10], ls=_DASHES[n // 10 % 4], marker=marker)[0]
        for n, (x, y) in enumerate(curves.values())
    ]
    panel.legend(lines, map(_short, curves), loc="upper left", bbox_to_anchor=(1, 1))
    panel.set(**axis)
    return figure


def precision_and_recall(curves: Mapping[str, Array]) -> Plot:
    points = {name: (np.linspace(0, 1, len(x)), x) for name, x in curves.items()}
    figure = _lines(points, "", xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02))
    return Plot("precision_recall", "Precision against recall", figure, "AP50 is the area below.")


def by_frame_limit(curves: Mapping[str, Mapping[int, float]]) -> Plot:
    """A curve of one point, at limit 0, has no frame limit and is drawn level."""
    limits = sorted({limit for curve in curves.values() for limit in curve} - {0})
    points = {
        name: (limits, [curve.get(limit, curve.get(0, np.nan)) for limit in limits])
        for name, curve in curves.items()
    }
    figure = _lines(points, ".", xlabel="frame limit", ylabel="paper's F-score", xticks=limits[:20])
    return Plot("frame_limit", "The paper's F-score against frame limit", figure)


def time_spreads(times: Mapping[str, Sequence[Array]]) -> Plot:
    """Rows of each array are as `time_metrics` takes them."""
    figure, (panel,) = panels(1, 0.36 * len(times) + 1.3)
    figure.subplots_adjust(left=0.3, top=1 - 0.4 / figure.get_figheight())
    for started, colour, label in ((0, ESTIMATE, "update"), (1, MISSED, "start, with detection")):
        for row, parts in enumerate(times.values()):
            both = np.concatenate(parts)
            if len(ms := 1e3 * both[both[:, 1] == started, 0]):
                low, lower, middle, upper, high = np.percentile(ms, (1, 25, 50, 75, 99))
                y = row + 0.3 * started - 0.15
                panel.hlines([y, y], [low, lower], [high, upper], colour, lw=[1, 5])
                panel.plot(middle, y, "|", color=colour, ms=10, label=label)
                label = ""
    panel.set(xscale="log", xlabel="time per frame (ms)", ylim=(len(times) - 0.4, -0.6))
    panel.set_yticks(range(len(times)), list(map(_short, times)))
    panel.xaxis.set_major_formatter("{x:g}")
    panel.xaxis.set_minor_formatter(NullFormatter())
    panel.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2)
    note = "Finding and following, without decoding: the median, the quartiles, and 1 to 99 %."
    return Plot("times", "Time per frame", figure, note)
