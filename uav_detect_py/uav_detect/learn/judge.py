"""The judge: a network that has seen real photos, and says whether a box holds a whole drone."""

import copy
import json
from collections.abc import Iterator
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
from uav_detect.detect.drone_file import (
    DIGEST_KEY,
    SCORE_KEY,
    digest_of,
    notes_of,
    read_drone_model,
)
from uav_detect.frame import cut
from uav_detect.learn import tracing
from uav_detect.learn.judge_file import as_judge, with_judge
from uav_detect.learn.lessons import Lesson, stacked
from uav_detect.learn.mining import candidates, change_of
from uav_detect.learn.replay import ReplayBuffer
from uav_detect.learn.score_fit import fitted_weights
from uav_detect.learn.supply import Material, batch_scale, deliveries
from uav_detect.learn.teacher import Teacher
from uav_detect.settings import Settings

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
_SCENES, _BATCH, _REPLAY = 8, 96, 16_000
"""On a CPU. A GPU takes more of each."""
_VALIDATION_SCENES = 200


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


def _deal(start: Path, count: int, teacher: Teacher) -> Iterator[tuple[Tensor, Tensor]]:
    """What the other two networks would bring before the judge."""
    model, sampler = DroneModel(Settings(model=str(start), device="cpu")), teacher.sampler
    while True:
        lessons: list[Lesson] = []
        while len(lessons) < 4 * count:
            scene = sampler.scene()
            lessons += [
                Lesson(cut(scene.image, crops.judged_window(x.box)), np.array(drone, np.float32))
                for x, drone in candidates(model, sampler, scene, change_of(scene))
                # Most drones are plain, and most else is plainly not one. Neither teaches much.
                if teacher.scenes.chance(0.5 if drone else 0.2 + 200 * x.score)
            ]
        yield stacked(lessons[: 4 * count])


class JudgeCourse:
    learning_rate = 5e-4

    def __init__(
        self, training: Material, validation: Material, start: Path, seed: int, workers: int
    ) -> None:
        torch.manual_seed(seed)
        self.network, self._start, self._scale = Judge(), start, batch_scale() ** 0.7
        self._validation = validation
        self._exam = next(deliveries(partial(_deal, start, _VALIDATION_SCENES), validation, 0, 1))
        deal = partial(_deal, start, round(_SCENES * self._scale))
        self._supply = deliveries(deal, training, seed, workers)
        self._replay = ReplayBuffer(round(_REPLAY * self._scale**2))

    def _on_device(self, batch: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        images, wanted = (x.to(self.network.head.weight.device, non_blocking=True) for x in batch)
        return images, wanted

    def _losses(self, images: Tensor, wanted: Tensor) -> Tensor:
        return binary_cross_entropy_with_logits(self.network(images), wanted, reduction="none")

    def losses(self) -> dict[str, Tensor]:
        fresh = self._on_device(next(self._supply))
        losses = self._losses(*self._replay.batch(*fresh, round(_BATCH * self._scale)))
        self._replay.rate(losses)
        return {"judge": losses.mean()}

    @torch.no_grad()
    def validation_losses(self) -> dict[str, float]:
        self.network.learnt.eval()
        loss = float(self._losses(*self._on_device(self._exam)).mean())
        self.network.learnt.train()
        return {"judge": loss}

    @torch.no_grad()
    def export(self, path: Path, notes: dict[str, str]) -> str:
        network = copy.deepcopy(self.network).cpu()
        images = self._exam[0][:64]
        graph = tracing.traced(network, {"input": images}, ["logit"], batched=True)
        tracing.halve_weights(graph)
        judge = as_judge(graph)
        model = with_judge(read_drone_model(self._start), judge)
        kept = notes_of(model)
        kept[DIGEST_KEY] = digest_of(self._start, model)
        onnx.helper.set_model_props(model, kept | {f"judge {k}": v for k, v in notes.items()})
        onnx.save(model, path)
        weights = fitted_weights(path, self._validation)
        onnx.helper.set_model_props(
            model, notes_of(model) | {SCORE_KEY: json.dumps(weights._asdict())}
        )
        onnx.save(model, path)
        return tracing.check(tracing.run_once(judge, images)[0], network(images), 0.5, "logits")
