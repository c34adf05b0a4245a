"""What all plots share."""

from contextlib import AbstractContextManager
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

ESTIMATE, TRUTH, MISSED = "#0b6bcb", "#222222", "#d9480f"
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "uav_detect",
    "text.parse_math": False,
    "font.size": 10,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
}


def styled() -> AbstractContextManager[None]:
    """Plots must be both made and saved inside this."""
    return mpl.rc_context(_STYLE)  # type: ignore[arg-type]


def panels(
    across: int, height: float = 3.0, right: float = 0.99, **shared: Any
) -> tuple[Figure, Any]:
    """A row of panels, as wide as the page."""
    figure = Figure(figsize=(10, height))
    figure.subplots_adjust(0.075, 0.55 / height, right, 1 - 0.2 / height)
    return figure, figure.subplots(1, across, squeeze=False, **shared)[0]
