"""How one detector's answers relate to the airframe: its size, their bias and their noise."""

import math
from dataclasses import dataclass, replace

import numpy as np

from uav_detect.calibrate.attitude import planes_of
from uav_detect.calibrate.flight import Sightings
from uav_detect.calibrate.physical import Value
from uav_detect.calibrate.statistics import independent, robust_sigma
from uav_detect.geometry.airframe import Airframe
from uav_detect.geometry.correction import Correction
from uav_detect.geometry.fix import Fix
from uav_detect.geometry.locator import Locator, Sight, estimate, up_of
from uav_detect.geometry.outline import reach_of_any
from uav_detect.geometry.shape import Recall
from uav_detect.geometry.view import view_from_body
from uav_detect.records import INSIDE_95, Array, Observation
from uav_detect.settings import Settings

_FOLDS = 5
_RIDGES = (0.003, 0.03, 0.3, 3.0, 1e6)
_NOISE_FACTORS = 2.0 ** np.arange(-2, 4.1, 0.5)
_AIM = 0.96
"""The coverage wanted on the flight that was fitted, which flatters: others get about 95 %."""
_LEAST_RANGE_SIGMA = 0.005
"""Another flight has other light and backgrounds, however steady the bias was in this one."""


def fit_size(seen: Sightings, truth: Array, up: Array, airframe: Airframe) -> Airframe:
    """The airframe, stretched until its outline has these boxes on average."""
    rows = np.arange(0, len(seen), -(-len(seen) // 200))
    planes = planes_of(seen.only(rows))
    spans = np.einsum("npj,nj->np", planes[:, :2] + planes[:, 2:], truth[rows])
    level = view_from_body(up[0], up[1], up[2], 0.0)
    for _ in range(8):
        reach = np.array([np.median(reach_of_any(airframe, x @ level), axis=1) for x in planes])
        airframe = airframe.stretched(
            *np.median(spans / (reach[:, :2] + reach[:, 2:]), axis=0).tolist()
        )
    return airframe


def motion_of(times: Array, truth: Array) -> dict[str, float]:
    """The filter's two settings, from how the true velocity changes."""
    step = 0.4
    grid = np.arange(times[0], times[-1], step)
    velocity = np.diff(np.column_stack([np.interp(grid, times, x) for x in truth.T]), axis=0) / step
    if len(velocity) < 10:
        return {}
    # Averaging over a step hides a third of the variance of a velocity's changes.
    agility = math.sqrt(1.5 * np.mean(np.diff(velocity, axis=0) ** 2) / step)
    memory_s = 2 * np.mean(velocity**2) / (agility**2 + 1e-9)
    return {
        "agility": round(min(max(agility, 0.3), 20.0), 3),
        "velocity_memory": round(float(np.clip(memory_s, 1, 100)), 2),
    }


def _regression(cues: Array, wanted: Array, ridge: float) -> Array:
    """Huber's, with the cues' weights drawn towards zero. The first weight is the constant."""
    centre, scale = cues.mean(axis=0), np.maximum(cues.std(axis=0), 0.02)
    inputs = np.column_stack([np.ones(len(cues)), (cues - centre) / scale])
    penalty, trust = np.diag([0.0] + [ridge] * cues.shape[1]), np.ones(len(cues))
    for _ in range(5):
        weighted = inputs.T * trust / trust.sum()
        weights = np.linalg.solve(weighted @ inputs + penalty, weighted @ wanted)
        left: Array = wanted - inputs @ weights
        trust = np.minimum(2 * robust_sigma(left) / (np.abs(left) + 1e-9), 1) + 1e-9
    slopes = weights[1:] / scale
    return np.array([weights[0] - slopes @ centre, *slopes])


def _range_weights(cues: Array, wanted: Array) -> tuple[Array, Array]:
    """With the ridge that does best on unseen stretches of the flight, and what it leaves there."""
    stretch = np.arange(len(wanted)) * _FOLDS // len(wanted)

    def unseen(ridge: float) -> Array:
        fits = np.array(
            [_regression(cues[stretch != k], wanted[stretch != k], ridge) for k in range(_FOLDS)]
        )[stretch]
        return np.asarray(wanted - fits[:, 0] - (fits[:, 1:] * cues).sum(axis=1))

    ridge = min(_RIDGES, key=lambda ridge: np.abs(unseen(ridge)).mean())
    return _regression(cues, wanted, ridge), unseen(ridge)


@dataclass(frozen=True)
class _Replay:
    """The flight's fixes, to be filtered again under each trial correction."""

    steps: list[tuple[Sight, Observation, Fix]]
    truth: Array
    views: Array

    def errors(self, correction: Correction) -> tuple[Array, Array]:
        """The filtered errors and their claimed variances, in each frame's view frame."""
        locator, errors, variances = Locator(), [], []
        for (sight, seen, fix), true, view in zip(self.steps, self.truth, self.views, strict=True):
            if sight.stamp_ns - locator.measured_ns > sight.settings.max_coast * 1e9:
                locator = Locator()
            moment = locator.follow(seen, correction.apply(fix, seen.score), sight)
            assert moment
            target = moment.target(True)
            errors.append((target.position - true) @ view)
            variances.append((view.T @ target.covariance[:3, :3] @ view).diagonal())
        return np.array(errors), np.array(variances)


def _with_noise(replay: _Replay, correction: Correction) -> Correction:
    """The white noise that filters best, and the lasting noise that makes the 95 % region true."""
    # Each is judged by the whole error: too much trust in bearings pulls the range about in turns.
    correction = replace(correction, white_across=2.0)
    for name in ("white_range", "white_across"):
        trials = [replace(correction, **{name: x}) for x in _NOISE_FACTORS.tolist()]
        correction = min(trials, key=lambda x: float(np.mean(replay.errors(x)[0] ** 2)))
    errors, with_slow = replay.errors(correction)
    slow = np.array([fix.slow for *_, fix in replay.steps]) ** 2
    rest = with_slow - slow
    shape = np.sqrt(np.mean(np.minimum(errors**2 / slow, 100), axis=0))
    shape[:2] = shape[:2].max()
    scales = np.linspace(0.05, 3, 60)
    inside = [
        np.mean((errors**2 / (rest + slow * (x * shape) ** 2)).sum(axis=1) < INSIDE_95)
        for x in scales
    ]
    scale = scales[min(int(np.searchsorted(inside, _AIM)), len(scales) - 1)]
    return replace(
        correction, slow_across=float(scale * shape[0]), slow_range=float(scale * shape[2])
    )


def fit_correction(
    seen: Sightings, truth: Array, airframe: Airframe, settings: Settings
) -> tuple[Correction, list[Value]]:
    recall, steps, apparent = Recall(), [], airframe
    if not seen.sources[0][1].appearance:
        apparent = fit_size(seen, truth, up_of(settings), airframe)
    wider, taller = apparent.width / airframe.width, apparent.height / airframe.height
    for sight, observation in seen.sources:
        sight = replace(sight, airframe=apparent, settings=settings)
        fix = estimate(observation, sight, recall)
        assert fix, "these boxes gave fixes before"
        steps.append((sight, observation, fix))
    own = np.einsum("ni,nij->nj", np.array([fix.position for *_, fix in steps]), seen.views)
    true = np.einsum("ni,nij->nj", truth, seen.views)
    wanted = np.log(true[:, 2] / own[:, 2])
    fixes = [fix for *_, fix in steps]
    aspect = float(np.median([fix.cues[0] - fix.cues[1] for fix in fixes]))
    nearest, farthest = np.percentile(own[:, 2], (2, 98)).tolist()
    blank = Correction(aspect, nearest, farthest, wider, taller)
    cues = np.array([blank.cues(fix, score) for fix, score in zip(fixes, seen.scores, strict=True)])
    weights, unseen = _range_weights(cues, wanted)
    misses = np.abs(unseen) * own[:, 2] / [math.hypot(fix.white[2], fix.slow[2]) for fix in fixes]
    hints = np.column_stack([np.ones(len(cues)), cues[:, -2:]])
    # A little ridge, for detectors whose score never varies.
    ridge = np.diag([0, 1e-4, 1e-4]) * len(hints)
    noise_weights = np.linalg.solve(
        hints.T @ hints + ridge, hints.T @ misses / (misses.mean() + 1e-12)
    )
    shifts = true[:, :2] - own[:, :2] * (true[:, 2:] / own[:, 2:])
    shift = np.median(shifts, axis=0).tolist()
    shift_sigmas = [robust_sigma(x) / math.sqrt(independent(x)) for x in shifts.T]
    range_sigma = robust_sigma(unseen) / math.sqrt(independent(unseen))
    correction = replace(
        blank,
        shift_across=shift[0],
        shift_down=shift[1],
        shift_sigma=max(shift_sigmas),
        range_sigma=max(range_sigma, _LEAST_RANGE_SIGMA),
        noise_weights=tuple(noise_weights.tolist()),
        range_weights=tuple(weights.tolist()),
    )
    correction = _with_noise(_Replay(steps, truth, seen.views), correction)
    return correction, [
        Value(
            "apparent size less true", wider * math.exp(np.median(wanted)) - 1, range_sigma, "share"
        ),
        Value("centre's bias, right", -float(shift[0]), shift_sigmas[0], "m"),
        Value("centre's bias, down", -float(shift[1]), shift_sigmas[1], "m"),
        Value(
            "noise in range",
            robust_sigma(unseen),
            robust_sigma(unseen) / math.sqrt(2 * independent(unseen)),
            "share",
        ),
    ]
