"""The clock offset and the camera's pose from nothing: which shift makes two paths one shape."""

from typing import NamedTuple

import numpy as np

from uav_detect.calibrate.flight import FEWEST, Flight, Sightings
from uav_detect.errors import InputError
from uav_detect.records import Array

_SAMPLE = 200
_RANGE_WEIGHT = 0.2
"""A range is this much as exact as a direction."""
_NO_MATCH = 0.35


class Alignment(NamedTuple):
    misfit: float
    """What is left between the paths, as a share of how far the drone moved."""
    offset_s: float
    mount: Array
    """tracker_from_camera."""
    gain: float
    """True ranges over estimated ones."""


def _fit(flight: Flight, seen: Sightings, offset_s: float, mount: Array | None) -> Alignment:
    """Umeyama's similarity between the paths, reweighted against false boxes."""
    body, _, valid = flight.relative(seen.times + offset_s)
    if valid.sum() < max(FEWEST, len(seen) / 3):
        return Alignment(np.inf, offset_s, np.eye(4), 1.0)
    body, own, views = body[valid], seen.positions[valid], seen.views[valid]
    weights, pose = np.ones(len(own)) / len(own), np.eye(4)
    for _ in range(4):
        body_mean, own_mean = weights @ body, weights @ own
        if mount is None:
            left, _, right = np.linalg.svd(((body - body_mean).T * weights) @ (own - own_mean))
            pose[:3, :3] = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
            # Along the rays the estimates are too noisy to take the scale from.
            across = own_mean / np.linalg.norm(own_mean)
            flat = np.eye(3) - np.outer(across, across)
            spreads = [
                weights @ ((x @ flat) ** 2).sum(axis=1) + 1e-6
                for x in ((body - body_mean) @ pose[:3, :3], own - own_mean)
            ]
            gain = float(np.sqrt(spreads[0] / spreads[1]))
            pose[:3, 3] = body_mean - gain * pose[:3, :3] @ own_mean
        else:
            pose = mount
            gain = float(np.linalg.norm(body_mean - pose[:3, 3]) / np.linalg.norm(own_mean))
        gaps = np.einsum("ni,nij->nj", (body - pose[:3, 3]) @ pose[:3, :3] / gain - own, views)
        gaps -= weights @ gaps
        sizes = np.linalg.norm(gaps * (1, 1, _RANGE_WEIGHT), axis=1)
        weights = 1 / (1 + (sizes / (2 * np.median(sizes) + 1e-9)) ** 2)
        weights /= weights.sum()
    moved = np.linalg.norm((own - np.median(own, axis=0)) * (1, 1, _RANGE_WEIGHT), axis=1)
    misfit = np.percentile(sizes, 70) / (np.percentile(moved, 70) + 1e-9)
    return Alignment(float(misfit * (len(seen) / valid.sum()) ** 0.5), offset_s, pose, gain)


def _candidates(sightings: Sightings) -> list[Sightings]:
    """The surest box of each frame, and each long track: one of them is the drone."""
    ids, counts = np.unique(sightings.ids, return_counts=True)
    longest = [
        key
        for count, key in sorted(zip(counts, ids, strict=True))[::-1][:6]
        if key and count >= max(counts.max() / 5, FEWEST)
    ]
    sets = [sightings.best_of_each_frame(-sightings.scores)]
    sets += [np.flatnonzero(sightings.ids == key) for key in longest if len(ids) > 1]
    return [sightings.only(rows[:: -(-len(rows) // _SAMPLE)]) for rows in sets]


def align(flight: Flight, offsets_s: Array, mount: Array | None = None) -> list[Alignment]:
    """For each offset, of the boxes that fit best at any. A known mount is held."""
    tried = [
        [_fit(flight, seen, x, mount) for x in offsets_s] for seen in _candidates(flight.sightings)
    ]
    fits = min(tried, key=lambda fits: min(x.misfit for x in fits))
    if not np.isfinite(min(x.misfit for x in fits)):
        raise InputError(
            "the motion capture does not cover the images' stamps; if the clocks are more than "
            "half a second apart, give a first guess with --time-offset"
        )
    return fits


def best(fits: list[Alignment]) -> Alignment:
    found = min(fits, key=lambda x: x.misfit)
    if found.misfit > _NO_MATCH:
        raise InputError(
            "the boxes do not move as the target's body does, at any clock offset tried; check "
            "--target-body and that the boxes are on the drone, and fly it across the whole view"
        )
    return found


def find_start(flight: Flight, mount: Array | None) -> float:
    """For motion capture with no clock: the offset, if the motion determines it."""
    seen, known = flight.sightings.times, flight.target.times
    first, last = known[0] - 0.6 * seen[-1], known[-1] - 0.4 * seen[-1]
    fits = align(flight, np.arange(first, last, 0.08), mount)
    found = min(fits, key=lambda x: x.misfit)
    close = min(
        align(flight, found.offset_s + np.arange(-0.08, 0.08, 0.002), mount), key=lambda x: x.misfit
    )
    rival = min((x.misfit for x in fits if abs(x.offset_s - found.offset_s) > 0.75), default=np.inf)
    if close.misfit > _NO_MATCH or rival < 1.5 * found.misfit:
        raise InputError(
            "the export has no clock, and the motion does not show when it began (too still, too "
            "regular, or another flight); give its time at the first image with --truth-start"
        )
    return close.offset_s
