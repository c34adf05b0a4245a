"""How the thesis's five networks are taught."""

import copy
import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from uav_detect.learn import anchored, tracing
from uav_detect.learn.mosaics import corners, drone_sizes, mosaic
from uav_detect.learn.pictures import Picture
from uav_detect.learn.supply import Material, deliveries
from uav_detect.learn.teacher import Teacher
from uav_detect.learn.yolo import Yolo
from uav_detect.records import Array

_BATCH = 8
NETWORKS: dict[str, Callable[[Array, tuple[int, int]], anchored.Anchored | Yolo]] = {
    "ssd-mobilenet-v1": partial(anchored.ssd, False),
    "ssd-inception-v2": partial(anchored.ssd, True),
    "faster-rcnn-inception-v2": anchored.faster_rcnn,
    "yolo-v2": lambda sizes, _: Yolo(False, sizes),
    "tiny-yolo": lambda sizes, _: Yolo(True, sizes),
}


def _deal(sizes: Array, size: tuple[int, int], teacher: Teacher) -> Iterator[list[Picture]]:
    while True:
        yield [mosaic(teacher, sizes, size) for _ in range(_BATCH)]


def _planes(pictures: Sequence[Picture]) -> Tensor:
    """Red, green and blue, from 0 to 1."""
    return (
        torch.from_numpy(np.stack([x.image[..., ::-1] for x in pictures])).permute(0, 3, 1, 2) / 255
    )


class ThesisCourse:
    learning_rate = 2e-3

    def __init__(
        self,
        name: str,
        size: tuple[int, int],
        training: Material,
        validation: Material,
        seed: int,
        workers: int,
    ) -> None:
        torch.manual_seed(seed)
        sizes = drone_sizes(training.pictures, size)
        self.network, deal = NETWORKS[name](sizes, size), partial(_deal, sizes, size)
        unseen = validation if validation.pictures else training
        self._exam = list(itertools.chain(*itertools.islice(deliveries(deal, unseen, 0, 1), 2)))
        self._supply = deliveries(deal, training, seed, workers)

    def _loss(self, pictures: Sequence[Picture]) -> Tensor:
        device = next(self.network.parameters()).device
        boxes = [torch.from_numpy(corners(x)).to(device) for x in pictures]
        return self.network.loss(_planes(pictures).to(device), boxes)

    def losses(self) -> dict[str, Tensor]:
        return {"detector": self._loss(next(self._supply))}

    @torch.no_grad()
    def validation_losses(self) -> dict[str, float]:
        # torchvision gives losses only while training, so the statistics alone are held still.
        for layer in self.network.modules():
            layer.training = not isinstance(layer, nn.BatchNorm2d)
        loss = float(self._loss(self._exam))
        self.network.train()
        return {"detector": loss}

    @torch.no_grad()
    def export(self, path: Path, notes: dict[str, str]) -> str:
        network = copy.deepcopy(self.network).cpu()
        first, other = (_planes([x]).contiguous() for x in self._exam[:2])
        model = tracing.traced(network, {"images": first}, network.OUTPUTS)
        onnx.helper.set_model_props(model, network.metadata() | notes)
        onnx.save(model, path)
        found, expected = tracing.run_once(model, other)[-1], network(other)
        # Of the scores only the best, since a near tie may let different boxes through NMS.
        expected = expected[-1] if isinstance(expected, tuple) else expected
        return tracing.check(found[:1], expected[:1], 0.01, network.OUTPUTS[-1] + " values")
