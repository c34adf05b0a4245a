"""Spreads of errors that have outliers and that last from frame to frame."""

import numpy as np

from uav_detect.records import Array


def robust_sigma(values: Array) -> float:
    return float(1.4826 * np.median(np.abs(values - np.median(values))))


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
