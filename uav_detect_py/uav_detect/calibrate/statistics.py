"""Spreads of errors that have outliers and that last from frame to frame."""

import math

import numpy as np

from uav_detect.records import Array


def robust_sigma(values: Array) -> float:
    return float(1.4826 * np.median(np.abs(values - np.median(values))))


def lasting_sigma(values: Array) -> float:
    """Of the part of a series that is not white: what is left of its variance at a lag of one."""
    return math.sqrt(max(robust_sigma(values) ** 2 - robust_sigma(np.diff(values)) ** 2 / 2, 0))


def unseen_bias(slopes: Array, errors: Array, places: Array) -> Array:
    """Each unknown's sigma from a bias that a least-squares fit absorbs, and so cannot show.

    `errors` [N, axes] are what the fit left, in order of time, and `slopes` [N * axes, unknowns]
    are their derivatives. Each axis is allowed a constant bias and one that is linear in each
    column of `places`, all as large as its lasting error: these are Schmidt's consider parameters.
    """
    shapes = (places - places.mean(axis=0)) / (places.std(axis=0) + 1e-9)
    biases = np.kron(
        np.column_stack([np.ones(len(places)), shapes]),
        np.diag([lasting_sigma(x) for x in errors.T]),
    )
    return np.asarray(np.linalg.norm(np.linalg.lstsq(slopes, biases, rcond=None)[0], axis=1))


def independent(values: Array) -> float:
    """How many independent samples a correlated series is worth."""
    centred = np.clip(values - np.median(values), *(4 * robust_sigma(values) * np.array([-1, 1])))
    centred -= centred.mean()
    if not centred.any():
        return float(len(values))
    spectrum = np.abs(np.fft.rfft(centred, 2 * len(values))) ** 2
    correlation = np.fft.irfft(spectrum)[: len(values)] / (centred @ centred)
    lasting = correlation[: np.argmax(correlation <= 0)]
    return max(len(values) / max(2 * float(lasting.sum()) - 1, 1.0), 1.0)
