"""Fits a drone model's one score, on scenes from material that its networks did not train on."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from uav_detect.detect.drone import DroneModel
from uav_detect.detect.motion.change import NOW, Change, is_plain
from uav_detect.detect.scoring import ScoreWeights, Surroundings, features
from uav_detect.frame import ImageFrame
from uav_detect.learn.mining import candidates, change_of
from uav_detect.learn.supply import Material, deliveries
from uav_detect.learn.teacher import Teacher
from uav_detect.records import Array, Box
from uav_detect.settings import Settings

_SCENES = 1200
_PRIOR = 10.0
"""Holds the weights near the usual ones where the scenes say little."""


def _surroundings(change: Change | None, box: Box) -> Surroundings | None:
    if change is None:
        return None
    return Surroundings(change.evidence(box), is_plain(change.history[..., NOW], change.step, box))


def _deal(path: Path, count: int, teacher: Teacher) -> Iterator[Array]:
    """One table: each candidate's features, and whether it is a drone."""
    model, rows = DroneModel(Settings(model=str(path), device="cpu")), []
    for index in range(count):
        if index % 8 == 0:
            teacher.renew()
        scene = teacher.sampler.scene()
        change = change_of(scene)
        # What the follow network turns down flatly never reaches the judge or a track.
        found = [x for x in candidates(model, teacher.sampler, scene, change) if x[0].score > 0.003]
        verdicts = model.verify(ImageFrame.of(scene.image), [x.box for x, _ in found])
        rows += [
            (*features(x, verdict, _surroundings(change, x.box)), drone)
            for (x, drone), verdict in zip(found, verdicts, strict=True)
        ]
    yield np.array(rows, float).reshape(-1, len(ScoreWeights._fields) + 1)


def logistic_fit(table: Array) -> ScoreWeights:
    """Each row holds the features, and last, 1 for a drone or 0."""
    signed, usual = table[:, :-1] * (2 * table[:, -1:] - 1), np.array(ScoreWeights())

    def cost(weights: Array) -> float:
        return float(
            np.logaddexp(0, -signed @ weights).sum() + _PRIOR * np.square(weights - usual).sum()
        )

    return ScoreWeights(*minimize(cost, usual).x.round(3).tolist())


def fitted_weights(model: Path, unseen: Material) -> ScoreWeights:
    return logistic_fit(next(deliveries(partial(_deal, model, _SCENES), unseen, 1, 1)))
