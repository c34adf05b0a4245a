"""Every reason to doubt a run's figures: its warnings, and what the figures themselves show."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from uav_detect.evaluate.errors import Flight
from uav_detect.evaluate.scoring import Score

_MOST_NOTES = 50
_FEWEST_FRAMES = 30
_MOST_UNKNOWN = 0.02
"""The share of frames that may lack truth, as those at a recording's ends often do."""
_LEAST_CAPTURED = _LEAST_COVERED = 0.8
_MOST_SCALE = 1.12


@contextmanager
def collected() -> Iterator[list[str]]:
    """The warnings given meanwhile. A recording may be read twice, so repeats are dropped."""
    logger, notes = logging.getLogger("uav_detect"), list[str]()

    def keep(record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        text = record.getMessage()
        if text in notes:
            return False
        if len(notes) <= _MOST_NOTES:
            notes.append(text if len(notes) < _MOST_NOTES else "there were more warnings still")
        return True

    logger.addFilter(keep)
    try:
        yield notes
    finally:
        logger.removeFilter(keep)


def _of_frames(flight: Flight) -> Iterator[str]:
    in_view, measured = (flight.column(x) > 0 for x in ("in_view", "measured"))
    frames, unknown = len(flight.table), np.isnan(flight.column("truth_x")).sum()
    if unknown > _MOST_UNKNOWN * frames:
        yield f"{unknown} of {frames} frames have no truth, so the position figures leave them out"
    captured, scored = (in_view & measured).sum(), flight.scored.sum()
    predicted = (flight.scored & ~measured).sum()
    basis = f"the error rests on {scored} frames, {predicted} of them predictions"
    if captured < _LEAST_CAPTURED * in_view.sum():
        yield f"only {captured} of {in_view.sum()} frames in view were captured; {basis}"
    elif scored < _FEWEST_FRAMES or predicted > (1 - _LEAST_CAPTURED) * scored:
        yield f"{basis}; too few are measured to trust it"


def _of_scale(flight: Flight) -> Iterator[str]:
    rows = flight.scored & (flight.column("measured") * flight.column("in_view") > 0)
    if not rows.any():
        return
    estimated, true = (np.linalg.norm(x[rows], axis=1) for x in (flight.estimate, flight.truth))
    low, factor, high = np.percentile(estimated / true, (10, 50, 90))
    if (factor > _MOST_SCALE and low > 1) or (factor < 1 / _MOST_SCALE and high < 1):
        yield (
            f"the range is off by a steady factor, {factor:.2f} times the truth, so the airframe's "
            "size, the focal length or the truth's unit may be wrong"
        )


def doubts(score: Score) -> list[str]:
    found, metrics = list[str](), score.metrics
    if flight := score.flight:
        found += [*_of_frames(flight), *_of_scale(flight)]
        if (covered := metrics["coverage_95"]) is not None and covered < _LEAST_COVERED:
            found.append(
                f"the claimed 95 % region holds only {100 * covered:.0f} % of the truths, so the "
                "standard deviations are too small; `uav-detect calibrate` fits them"
            )
    elif (labels := metrics["boxes"]["labels"]) < _FEWEST_FRAMES:
        found.append(f"the figures rest on {labels} labels, too few to trust them")
    return found
