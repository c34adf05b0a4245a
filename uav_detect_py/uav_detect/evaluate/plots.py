"""The report's plots, as SVG text."""

import io

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

from uav_detect.evaluate.errors import AXES
from uav_detect.records import Array

_ESTIMATE, _TRUTH, _MISSED = "#0b6bcb", "#222222", "#d9480f"
_MOST_POINTS = 1500
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "uav_detect",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
}


def _shown(values: Array) -> Array:
    """The indices of each stretch's least and greatest, so that a long flight keeps its spikes."""
    if len(values) <= _MOST_POINTS:
        return np.arange(len(values))
    chosen = set()
    for stretch in np.array_split(np.arange(len(values)), _MOST_POINTS // 2):
        part = values[stretch]
        known = np.isfinite(part)
        chosen |= {
            stretch[np.where(known, part, np.inf).argmin()],
            stretch[np.where(known, part, -np.inf).argmax()],
        }
    return np.array(sorted(chosen))


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
    )
    return text.getvalue()[text.getvalue().index("<svg") :]


def over_time(
    seconds: Array, estimate: Array, truth: Array, sigma: Array, missed: Array
) -> dict[str, str]:
    """Position and error, each with a panel to an axis."""
    with mpl.rc_context(_STYLE):  # type: ignore[arg-type]
        figures = {name: Figure(figsize=(10, 5.2)) for name in ("position", "error")}
        positions, errors = (figure.subplots(3, sharex=True) for figure in figures.values())
        for axis, name in enumerate(AXES):
            for values, colour, label in (
                (truth, _TRUTH, "truth"),
                (estimate, _ESTIMATE, "estimate"),
            ):
                at = _shown(values[:, axis])
                positions[axis].plot(
                    seconds[at], values[at, axis], color=colour, lw=1.2, label=label
                )
            positions[axis].set_ylabel(f"{name} (m)")
            error = 100 * (estimate[:, axis] - truth[:, axis])
            at = _shown(error)
            band = 196 * sigma[at, axis]
            panel = errors[axis]
            panel.axhline(0, color=_TRUTH, lw=0.6)
            panel.plot(seconds[at], error[at], color=_ESTIMATE, lw=1.2, label="error")
            reach = 1.5 * max(np.abs(panel.get_ylim()))
            panel.fill_between(
                seconds[at],
                -band,
                band,
                color=_ESTIMATE,
                alpha=0.13,
                lw=0,
                label="claimed 95 % range",
            )
            gaps = seconds[missed][:: max(int(missed.sum()) // 300, 1)]
            panel.plot(
                gaps,
                np.full(len(gaps), -0.93 * reach),
                "|",
                color=_MISSED,
                label="in view, not measured",
            )
            panel.set(ylabel=f"{name} (cm)", ylim=(-reach, reach))
        for figure, panels in zip(figures.values(), (positions, errors), strict=True):
            panels[0].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False)
            panels[-1].set_xlabel("time (s)")
            figure.align_ylabels()
            figure.subplots_adjust(0.075, 0.09, 0.99, 0.93)
        return {name: _svg(figure) for name, figure in figures.items()}


def by_range(rows: list[dict[str, float]], title: str) -> str:
    with mpl.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(7, 4.5), layout="constrained")
        axes = figure.add_subplot(
            title=title, xlabel="range (m)", ylabel="RMS error (cm)", yscale="log"
        )
        for name in AXES:
            axes.plot(
                [row["range"] for row in rows], [100 * row[name] for row in rows], ".-", label=name
            )
        axes.yaxis.set_major_formatter("{x:g}")
        axes.legend(frameon=False)
        return _svg(figure)
