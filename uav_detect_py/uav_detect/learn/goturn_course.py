"""A small network of GOTURN's design, and how it is taught to follow anything from crop to crop."""

import copy
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from uav_detect.frame import cut
from uav_detect.learn import tracing
from uav_detect.learn.networks import Stack
from uav_detect.learn.pictures import Picture
from uav_detect.learn.supply import Material, deliveries
from uav_detect.learn.teacher import Teacher
from uav_detect.records import Array, Box
from uav_detect.track import goturn

_TRUNK = ((32, 4, 4, 0), (32, 3, 1, 1), (64, 3, 2, 1), (64, 3, 1, 1), (64, 3, 2, 1), (32, 1, 1, 0))
_SCENES, _PAIRS_PER_SCENE = 32, 4


class _Goturn(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.trunk = Stack(_TRUNK[:-1], _TRUNK[-1][0])
        self.trunk.convolutions[-1].weight.data *= 50
        # Fully connected layers, written as kernels so that the trainer treats them as such.
        self.dense = nn.Sequential(
            nn.Conv2d(64, 192, 4), nn.ReLU(), nn.Conv2d(192, 192, 1), nn.ReLU()
        )
        self.corners = nn.Conv2d(192, 4, 1)
        self.corners.weight.data *= 0.1

    def forward(self, before: Tensor, now: Tensor) -> Any:
        features = torch.cat([self.trunk(before), self.trunk(now)], 1).relu()
        change = self.corners(self.dense(features)).flatten(1).float() / 4
        return change + change.new_tensor([0.25, 0.25, 0.75, 0.75])


def _two_views(teacher: Teacher) -> tuple[Picture, Picture]:
    """One thing in two frames: a still, or moved across its backdrop."""
    scenes = teacher.scenes
    size, sprite = scenes.between(8, 70), scenes.sprite(scenes.chance(0.8))
    side = round(3 * size) + 24
    if scenes.chance(0.2) and (scene := teacher.own_scene(side, size, True)).labels:
        return scene, scene
    backdrop, views = scenes.backdrop(side, calm=size < 24 or scenes.chance(0.2)), []
    for _ in range(2):
        image, (x, y) = backdrop.copy(), side / 2 + scenes.rng.normal(0, 0.06 * size, 2)
        label = scenes.paste(image, sprite, x, y, size)
        views.append(Picture(image, (label,)))
    # One camera films both.
    first, second = np.hsplit(scenes.filmed(np.hstack([x.image for x in views])), 2)
    return Picture(first, views[0].labels), Picture(second, views[1].labels)


def _deal(teacher: Teacher) -> Iterator[list[Array]]:
    rng = teacher.scenes.rng

    def moved(box: Box, shift: float, growth: float) -> Box:
        """Laplace's distribution, as the paper has it: mostly little, and sometimes much."""
        reach = np.maximum(box[2:], 8)
        centre = box.centre + rng.laplace(0, shift, 2).clip(-0.6, 0.6) * reach
        return Box.around(*centre, *box[2:] * np.exp(rng.laplace(0, growth, 2).clip(-0.4, 0.4)))

    while True:
        pairs = []
        for before, now in (_two_views(teacher) for _ in range(_SCENES)):
            for _ in range(_PAIRS_PER_SCENE):
                first = goturn.context(moved(before.labels[0].box, 0.03, 0.04))
                second = goturn.context(moved(now.labels[0].box, 0.15, 0.09))
                box = now.labels[0].through(second).box
                edges = np.array([box.left, box.top, box.right, box.bottom], np.float32)
                wanted = (edges + 0.5) / goturn.SIDE
                pairs.append((cut(before.image, first), cut(now.image, second), wanted))
        yield [np.stack(column) for column in zip(*pairs, strict=True)]


class GoturnCourse:
    learning_rate = 1.5e-3

    def __init__(self, training: Material, validation: Material, seed: int, workers: int) -> None:
        torch.manual_seed(seed)
        self.network = _Goturn()
        self._exam = list(itertools.islice(deliveries(_deal, validation, 0, 1), 4))
        self._supply = deliveries(_deal, training, seed, workers)

    def _loss(self, batch: list[Array]) -> Tensor:
        before, now, wanted = (
            torch.from_numpy(x).to(self.network.corners.weight.device) for x in batch
        )
        return torch.as_tensor(10 * (self.network(before, now) - wanted).abs().mean())

    def losses(self) -> dict[str, Tensor]:
        return {"corners": self._loss(next(self._supply))}

    @torch.no_grad()
    def validation_losses(self) -> dict[str, float]:
        return {"corners": float(np.mean([float(self._loss(x)) for x in self._exam]))}

    @torch.no_grad()
    def export(self, path: Path, notes: dict[str, str]) -> str:
        network = copy.deepcopy(self.network).cpu()
        crops = [torch.from_numpy(x) for x in self._exam[0][:2]]
        model = tracing.traced(
            network, dict(zip(goturn.INPUTS, crops, strict=True)), ["corners"], True
        )
        tracing.halve_weights(model)
        onnx.helper.set_model_props(model, notes)
        onnx.save(model, path)
        return tracing.check(tracing.run_once(model, *crops)[0], network(*crops), 0.01, "corners")
