"""Plots of positions and their errors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from mpl_toolkits.mplot3d import Axes3D

from uav_detect.evaluate.document import Plot
from uav_detect.evaluate.errors import AXES, Flight
from uav_detect.evaluate.style import ESTIMATE, MISSED, TRUTH, panels
from uav_detect.records import Array

_MOST_POINTS = 1500
_ACCELERATION_S = 0.15
"""Half the time over which an acceleration is taken."""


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


def _stacked() -> tuple[Figure, Any]:
    figure = Figure(figsize=(10, 5.2))
    figure.subplots_adjust(0.075, 0.09, 0.99, 0.93)
    stack = figure.subplots(3, sharex=True)
    stack[-1].set_xlabel("time (s)")
    return figure, stack


def _position(flight: Flight) -> Figure:
    figure, stack = _stacked()
    lines = ((flight.truth, TRUTH, "truth"), (flight.estimate, ESTIMATE, "estimate"))
    for axis, panel in enumerate(stack):
        for values, colour, label in lines:
            at = _shown(values[:, axis])
            panel.plot(flight.seconds[at], values[at, axis], color=colour, lw=1.2, label=label)
        panel.set_ylabel(f"{AXES[axis]} (m)")
    stack[0].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3)
    return figure


def _error(flight: Flight) -> Figure:
    (figure, stack), seconds = _stacked(), flight.seconds
    gaps = seconds[flight.column("in_view") > flight.column("measured")]
    gaps = gaps[:: max(len(gaps) // 300, 1)]
    for axis, panel in enumerate(stack):
        at = _shown(error := 100 * flight.error[:, axis])
        band = 196 * flight.column("sigma_x", 3)[at, axis]
        panel.axhline(0, color=TRUTH, lw=0.6)
        panel.plot(seconds[at], error[at], color=ESTIMATE, lw=1.2, label="error")
        reach = 1.5 * max(np.abs(panel.get_ylim()))
        panel.fill_between(
            seconds[at], -band, band, color=ESTIMATE, alpha=0.13, lw=0, label="claimed 95 % range"
        )
        floor = np.full(len(gaps), -0.93 * reach)
        panel.plot(gaps, floor, "|", color=MISSED, label="in view, not measured")
        panel.set(ylabel=f"{AXES[axis]} (cm)", ylim=(-reach, reach))
    stack[0].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3)
    return figure


def _histograms(errors_cm: Array) -> Figure:
    figure, row = panels(3, 2.8)
    for name, panel, values in zip(AXES, row, errors_cm.T, strict=True):
        reach = max(np.percentile(np.abs(values), 99), 0.01)
        counts, edges = np.histogram(values.clip(-reach, reach), 41, (-reach, reach))
        panel.stairs(100 * counts / len(values), edges, fill=True, color=ESTIMATE)
        panel.set_xlabel(f"{name} error (cm)")
    row[0].set_ylabel("share of frames (%)")
    return figure


def acceleration(flight: Flight) -> Array:
    """The truth's, relative to the camera. NaN beside a gap."""
    seconds = flight.seconds
    step = max(round(_ACCELERATION_S / np.median(np.diff(seconds))), 1) if len(seconds) > 1 else 1
    found = np.full_like(flight.truth, np.nan)
    with np.errstate(all="ignore"):
        elapsed = (seconds[step:] - seconds[:-step])[:, None]
        speed = (flight.truth[step:] - flight.truth[:-step]) / elapsed
        found[step:-step] = 2 * (speed[step:] - speed[:-step]) / (elapsed[step:] + elapsed[:-step])
    return found


def _against(causes: dict[str, Array], errors_cm: Array) -> Figure:
    """Each axis's RMS error in ten equal shares of the frames, sorted by each cause."""
    figure, row = panels(len(causes), right=0.89, sharey=True)
    for (label, cause), panel in zip(causes.items(), row, strict=True):
        order = np.argsort(cause)[: np.isfinite(cause).sum()]
        shares = [x for x in np.array_split(order, 10) if len(x)]
        rms = np.reshape([np.sqrt(np.mean(errors_cm[x] ** 2, axis=0)) for x in shares], (-1, 3))
        for name, values in zip(AXES, rms.T, strict=True):
            panel.plot([np.median(cause[x]) for x in shares], values, ".-", label=name)
        panel.set_xlabel(label)
        panel.locator_params("x", nbins=5)
    row[0].set(ylabel="RMS error (cm)", ylim=(0, None))
    row[-1].legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def _path(flight: Flight) -> Figure:
    figure = Figure(figsize=(10, 4.6))
    panel: Any = figure.add_axes((0, 0.04, 1, 0.98), axes_class=Axes3D)
    step = len(flight.table) // (2 * _MOST_POINTS) + 1
    lines = ((flight.truth, TRUTH, "truth"), (flight.estimate, ESTIMATE, "estimate"))
    for values, colour, label in lines:
        side, height, depth = values[::step].T
        panel.plot(side, depth, height, color=colour, lw=1, label=label)
    panel.set(xlabel="side (m)", ylabel="depth (m)", zlabel="height (m)")
    panel.locator_params(nbins=4)
    panel.invert_zaxis()
    panel.legend(loc="upper left", bbox_to_anchor=(-0.35, 0.9))
    return figure


def of_flights(flights: Sequence[Flight], one: Flight, which: str = "") -> list[Plot]:
    """Spreads are over all the flights. Courses are of the one, which `which` names."""
    plots = [
        Plot("position", "Estimate and truth", _position(one), which),
        Plot("error", "Error over time", _error(one)),
    ]
    scored = np.concatenate([x.scored for x in flights])
    if not scored.any():
        return plots
    errors, truth, places, pushes = (
        np.concatenate(list(parts))[scored]
        for parts in zip(
            *((100 * x.error, x.truth, x.places, acceleration(x)) for x in flights), strict=True
        )
    )
    place = {
        "range (m)": np.linalg.norm(truth, axis=1),
        "across the image (0 is left)": places[:, 0],
        "down the image (0 is top)": places[:, 1],
    }
    motion = {
        f"{name} acceleration (m/s²)": np.abs(x) for name, x in zip(AXES, pushes.T, strict=True)
    }
    return [
        *plots,
        Plot(
            "histograms",
            "Spread of the error",
            _histograms(errors),
            "The outer bars hold the last 1 % too.",
        ),
        Plot(
            "error_by_place",
            "Error against range and image position",
            _against(place, errors),
            "Each point is a tenth of the frames.",
        ),
        Plot(
            "error_by_acceleration",
            "Error against acceleration",
            _against(motion, errors),
            "A multirotor tilts to accelerate, which changes its outline.",
        ),
        Plot("path", "The path in 3D", _path(one), which),
    ]


def by_range(rows: list[dict[str, float]], title: str) -> Figure:
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.add_subplot(
        title=title, xlabel="range (m)", ylabel="RMS error (cm)", yscale="log"
    )
    for name in AXES:
        axes.plot(
            [row["range"] for row in rows], [100 * row[name] for row in rows], ".-", label=name
        )
    axes.yaxis.set_major_formatter("{x:g}")
    axes.legend()
    return figure
