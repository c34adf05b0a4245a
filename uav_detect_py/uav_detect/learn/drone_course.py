"""How the two networks of a drone model are taught: fresh lessons, revision and their mistakes."""

import copy
import itertools
import random
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import torch
from torch import Tensor

from uav_detect.detect import crops
from uav_detect.detect.drone_file import networks_of, read_drone_model
from uav_detect.detect.pyramid import levels, peaks
from uav_detect.frame import Window, cut
from uav_detect.learn import onnx_file
from uav_detect.learn.judge_file import acquaint, with_judge
from uav_detect.learn.lessons import Lesson, follow_lesson, search_lesson
from uav_detect.learn.losses import follow_loss, hint_loss, search_loss
from uav_detect.learn.networks import DroneNetworks
from uav_detect.learn.pictures import Picture
from uav_detect.learn.supply import Material, deliveries
from uav_detect.learn.teacher import SCENE, Teacher
from uav_detect.records import Array, Box

_FOLLOW_BATCH = 128
_SAMPLE_DELIVERIES = 8
"""For validation, and again for the export's ranges."""
_MIRROR = np.ones(crops.SPREADS.start, np.float32)
_MIRROR[[crops.BOX_CENTRE.start, crops.CENTRE.start, crops.UP.start, crops.YAW.stop - 1]] = -1


class Delivery(NamedTuple):
    search: list[Lesson]
    follow: list[Lesson]
    wide: list[Picture]
    """Scenes in which to look for mistakes."""


def _deal(teacher: Teacher) -> Iterator[Delivery]:
    while True:
        yield Delivery(
            [search_lesson(teacher.search_scene()) for _ in range(24)],
            [follow_lesson(*teacher.close_scene()) for _ in range(84)],
            [teacher.wide_scene() for _ in range(5)],
        )


def _gathered(supply: Iterator[Delivery]) -> dict[str, list[Lesson]]:
    taken = list(itertools.islice(supply, _SAMPLE_DELIVERIES))
    return {
        "search": [lesson for delivery in taken for lesson in delivery.search],
        "follow": [lesson for delivery in taken for lesson in delivery.follow],
    }


class DroneCourse:
    def __init__(
        self, training: Material, validation: Material, start: Path | None, seed: int, workers: int
    ) -> None:
        torch.manual_seed(seed)
        self.network = DroneNetworks()
        if start:
            onnx_file.load_weights(self.network, start)
        self._start, self._pictures = start, training.pictures
        self.learning_rate = 4e-4 if start else 1.2e-3
        self._random = random.Random(seed)
        self._exam = _gathered(deliveries(_deal, validation, 0, 1))
        self._supply = deliveries(_deal, training, seed, workers)
        self._seen: deque[Lesson] = deque(maxlen=20_000)
        self._hard: deque[Lesson] = deque(maxlen=6000)
        self._false_scenes: deque[Lesson] = deque(maxlen=1500)
        self._suspects: list[tuple[Picture, Box]] = []

    def _tensor(self, arrays: Sequence[Array]) -> Tensor:
        return torch.from_numpy(np.stack(arrays)).to(self.network.hint.weight.device)

    def _batch(self, lessons: Sequence[Lesson]) -> tuple[Tensor, Tensor]:
        return self._tensor([x.image for x in lessons]), self._tensor([x.wanted for x in lessons])

    def _revised(self, lessons: deque[Lesson], count: int) -> list[Lesson]:
        """Earlier crops, mirrored, which cost nothing to make."""
        chosen = self._random.choices(lessons, k=count) if lessons else []
        return [Lesson(image[:, ::-1], wanted * _MIRROR) for image, wanted in chosen]

    @torch.no_grad()
    def _proposals(self, scenes: list[Picture]) -> list[tuple[Picture, Box]]:
        """What the search network would pass on. Its surest mistakes become lessons for it."""
        side = len(scenes[0].image)
        found = []
        for (window,) in levels(side, side, side, side):
            tiles = self._tensor([cut(scene.image, window) for scene in scenes])
            for scene, answer in zip(scenes, self.network.search(tiles).cpu().numpy(), strict=True):
                found += [(x.score, scene, x.box, window) for x in peaks(answer, window, 0.004)]
        found.sort(key=lambda entry: -entry[0])
        mistakes = [
            x
            for x in found
            if not any(y.drone is not False and y.box.iou(x[2]) > 0.2 for y in x[1].labels)
        ]
        for score, scene, box, window in mistakes[:3]:
            if score > 0.1:
                span = SCENE * window.width // window.out_width
                left, top = (round(x - span * self._random.uniform(0.3, 0.7)) for x in box.centre)
                self._false_scenes.append(
                    search_lesson(scene.through(Window(left, top, span, span, SCENE, SCENE)))
                )
        return [(scene, box) for _, scene, box, _ in mistakes[:20]]

    def losses(self) -> dict[str, Tensor]:
        search, fresh, wide = next(self._supply)
        suspects = self._suspects[:8] + self._proposals(wide)
        if self._false_scenes:
            search += self._random.choices(self._false_scenes, k=4)
        self._seen.extend(fresh)
        fresh = [follow_lesson(scene, box) for scene, box in suspects] + fresh
        follow = fresh + self._revised(self._hard, 10)
        follow += self._revised(self._seen, _FOLLOW_BATCH - len(follow))

        images, wanted = self._batch(search)
        losses = {"search": search_loss(self.network.search(images), wanted)}
        images, wanted = self._batch(follow)
        output, hint = self.network.follow_with_hint(images)
        losses |= {"follow": follow_loss(output, wanted), "hint": hint_loss(hint, wanted)}

        output = output.detach().flatten(1)
        wrongness = (output[:, crops.LOGIT].sigmoid() - wanted[:, crops.LOGIT]).tolist()
        self._hard.extend(x for x, wrong in zip(fresh, wrongness, strict=False) if wrong > 0.2)
        # A tracker follows each answer, so a false one climbs to its most drone-like view.
        self._suspects = [
            (scene, crops.read_answer(row, crops.window_around(box)).box)
            for (scene, box), row, wrong in zip(suspects, output.tolist(), wrongness, strict=False)
            if wrong > 0.1 and box.size < len(scene.image) * 1.5 and self._random.random() < 0.7
        ]
        return losses

    @torch.no_grad()
    def validation_losses(self) -> dict[str, float]:
        losses = {}
        for name, loss in (("search", search_loss), ("follow", follow_loss)):
            images, wanted = self._batch(self._exam[name])
            losses[name] = float(loss(self.network.stacks()[name](images), wanted))
        return losses

    def export(self, path: Path, notes: dict[str, str]) -> str:
        images = {
            name: np.stack([x.image for x in lessons])
            for name, lessons in _gathered(self._supply).items()
        }
        said = onnx_file.export(copy.deepcopy(self.network).cpu(), images, path, notes)
        if self._start and (judge := networks_of(read_drone_model(self._start)).get("judge")):
            said += f"; the judge is kept, more lenient by {acquaint(judge, self._pictures):.1f}"
            onnx.save(with_judge(read_drone_model(path), judge), path)
        return said
