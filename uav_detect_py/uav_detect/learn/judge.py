"""The judge: a network that has seen real photos, and says whether a box holds a whole drone."""

import copy
import itertools
import random
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import timm
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from uav_detect.detect import crops
from uav_detect.detect.drone import DroneModel
from uav_detect.detect.drone_file import DIGEST_KEY, digest_of, read_drone_model
from uav_detect.detect.pyramid import levels
from uav_detect.detect.sifting import distinct, unlike
from uav_detect.frame import Image, ImageFrame, cut
from uav_detect.learn import tracing
from uav_detect.learn.judge_file import as_judge, with_judge
from uav_detect.learn.pictures import Picture
from uav_detect.learn.supply import Material, deliveries
from uav_detect.learn.teacher import Teacher
from uav_detect.records import Box
from uav_detect.settings import Settings

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
_FRESH, _BATCH = 56, 96
_EXAM_DELIVERIES = 16
_Case = tuple[Image, float]


class Judge(nn.Module):
    """Takes bytes as [batch, rows, columns, 3]."""

    def __init__(self) -> None:
        super().__init__()
        source = timm.create_model(BACKBONE, pretrained=True)
        blocks = list(source.get_submodule("blocks").children())
        self.fixed = nn.Sequential(*map(source.get_submodule, ("conv_stem", "bn1")), blocks[0])
        self.fixed.requires_grad_(False).eval()
        self.learnt = nn.Sequential(*blocks[1:])
        self.head = nn.Linear(960, 1)
        nn.init.zeros_(self.head.weight)
        # It was trained on red, green, blue.
        stem = source.get_parameter("conv_stem.weight")
        stem.data = stem.data.flip(1)

    def forward(self, images: Tensor) -> Tensor:
        # On a CPU, depthwise kernels learn far slower in 16 bits.
        with torch.autocast("cpu", enabled=False):
            features = self.learnt(self.fixed((images.float().permute(0, 3, 1, 2) - 114) / 58))
            return torch.as_tensor(self.head(features.mean((2, 3))))[:, 0]


def _verdict(scene: Picture, box: Box) -> float | None:
    """None where either answer would do."""
    for label in scene.labels:
        if label.drone is False or not label.box.intersection(box).area:
            continue
        small = max(label.box.size, box.size) < 24
        if label.drone and (label.box.iou(box) > 0.5 or (small and label.box.overlaps(box))):
            return 1.0
        if label.drone is None or small or label.box.iou(box) > 0.25:
            return None
    return 0.0


def _cases(model: DroneModel, scene: Picture, guess: Box | None) -> list[_Case]:
    """What the other two networks would bring before the judge: from a guess, or by searching."""
    frame = ImageFrame.of(scene.image)
    if guess:
        found = model.examine(frame, [crops.window_around(guess)])
    else:
        tiles = [x for level in levels(frame.width, frame.height, 640, 640) for x in level]
        proposals = unlike(model.propose(tiles, frame.crop(tiles), hints=True), 3)
        found = [x for x in distinct(model.look_at(frame, proposals)) if x.score > 0.004]
    return [
        (cut(scene.image, crops.judged_window(x.box)), verdict)
        for x in found
        if (verdict := _verdict(scene, x.box)) is not None
    ]


def _deal(start: Path, teacher: Teacher) -> Iterator[list[_Case]]:
    model = DroneModel(Settings(model=str(start), device="cpu"))
    while True:
        cases: list[_Case] = []
        while len(cases) < _FRESH:
            if teacher.scenes.chance(0.22):
                cases += _cases(model, teacher.wide_scene(), None)
            else:
                scene, guess = teacher.close_scene()
                cases += _cases(model, scene, None if teacher.scenes.chance(0.1) else guess)
        yield cases[:_FRESH]


class JudgeCourse:
    learning_rate = 1e-3

    def __init__(
        self, training: Material, validation: Material, start: Path, seed: int, workers: int
    ) -> None:
        torch.manual_seed(seed)
        self.network, self._start, self._random = Judge(), start, random.Random(seed)
        deal = partial(_deal, start)
        exam = itertools.islice(deliveries(deal, validation, 0, 1), _EXAM_DELIVERIES)
        self._exam = list(itertools.chain(*exam))
        self._supply = deliveries(deal, training, seed, workers)
        self._seen: deque[_Case] = deque(maxlen=8000)
        self._hard: deque[_Case] = deque(maxlen=8000)

    def _losses(self, cases: Sequence[_Case]) -> Tensor:
        device = self.network.head.weight.device
        logits = self.network(torch.from_numpy(np.stack([x for x, _ in cases])).to(device))
        wanted = torch.tensor([x for _, x in cases], device=device)
        return binary_cross_entropy_with_logits(logits, wanted, reduction="none")

    def losses(self) -> dict[str, Tensor]:
        fresh = next(self._supply)
        self._seen.extend(fresh)
        revised = self._random.choices(self._hard or fresh, k=12)
        revised += self._random.choices(self._seen, k=_BATCH - _FRESH - len(revised))
        losses = self._losses(fresh + [(image[:, ::-1], verdict) for image, verdict in revised])
        self._hard.extend(x for x, loss in zip(fresh, losses.tolist(), strict=False) if loss > 0.3)
        return {"judge": losses.mean()}

    @torch.no_grad()
    def validation_losses(self) -> dict[str, float]:
        self.network.learnt.eval()
        loss = float(self._losses(self._exam).mean())
        self.network.learnt.train()
        return {"judge": loss}

    @torch.no_grad()
    def export(self, path: Path, notes: dict[str, str]) -> str:
        network = copy.deepcopy(self.network).cpu()
        images = torch.from_numpy(np.stack([x for x, _ in self._exam[:64]]))
        graph = tracing.traced(network, {"input": images}, ["logit"], batched=True)
        tracing.halve_weights(graph)
        judge = as_judge(graph)
        model = with_judge(read_drone_model(self._start), judge)
        kept = {x.key: x.value for x in model.metadata_props}
        kept[DIGEST_KEY] = digest_of(self._start, model)
        onnx.helper.set_model_props(model, kept | {f"judge {k}": v for k, v in notes.items()})
        onnx.save(model, path)
        return tracing.check(tracing.run_once(judge, images)[0], network(images), 0.5, "logits")
