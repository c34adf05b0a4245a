"""How the search and follow networks are taught: fresh samples, their mistakes, and replay."""

import copy
import itertools
import tempfile
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import onnx
import torch
from torch import Tensor

from uav_detect.detect.drone import DroneModel
from uav_detect.detect.drone_file import SCORE_KEY, networks_of, notes_of, read_drone_model
from uav_detect.io.results import replacing
from uav_detect.learn import onnx_file
from uav_detect.learn.judge_file import acquaint, with_judge
from uav_detect.learn.lessons import follow_lesson, search_lessons, stacked
from uav_detect.learn.losses import follow_loss, hint_loss, search_loss
from uav_detect.learn.mining import change_of, false_boxes
from uav_detect.learn.networks import DroneNetworks
from uav_detect.learn.replay import ReplayBuffer
from uav_detect.learn.supply import Material, batch_scale, deliveries
from uav_detect.learn.teacher import Teacher
from uav_detect.records import Box
from uav_detect.settings import Settings

type Batch = dict[str, tuple[Tensor, Tensor]]
"""Images and targets, by network."""

_SCENES = 10
_BATCH = {"search": 24, "follow": 128}
_REPLAY = {"search": 2500, "follow": 25_000}
"""All three on a CPU. A GPU takes more of each."""
_MINED_SHARE = 0.5
_SNAPSHOT_S = 30.0
"""Mistakes are sought with a copy of the networks that is at most this old."""
_VALIDATION_SCENES, _RANGE_SAMPLES = 150, {"search": 200, "follow": 600}


def _deal(snapshot: Path | None, count: int, teacher: Teacher) -> Iterator[Batch]:
    sampler, rng, model, loaded_ns = teacher.sampler, teacher.scenes.rng, None, 0
    while True:
        if snapshot and snapshot.exists() and snapshot.stat().st_mtime_ns != loaded_ns:
            loaded_ns = snapshot.stat().st_mtime_ns
            model = DroneModel(Settings(model=str(snapshot), device="cpu"))
        search, follow = [], []
        for scene in (sampler.scene() for _ in range(count)):
            change, side = change_of(scene), len(scene.image)
            boxes = [sampler.guess(x.box) for x in scene.labels if x.drone is not None]
            mistakes = []
            if model and rng.random() < _MINED_SHARE:
                mistakes = false_boxes(model, scene, change)
            if not mistakes and (not boxes or rng.random() < 0.4):
                # What a crop holds once its drone has gone.
                size, (x, y) = teacher.scenes.between(10, 150), rng.uniform(0, side, 2)
                boxes.append(Box.around(x, y, size, size / 3))
            follow += [follow_lesson(scene, change, box) for box in boxes + mistakes]
            search += search_lessons(rng, scene, change, mistakes[:1] or boxes)
        yield {"search": stacked(search), "follow": stacked(follow)}


class DroneCourse:
    def __init__(
        self, training: Material, validation: Material, start: Path | None, seed: int, workers: int
    ) -> None:
        torch.manual_seed(seed)
        self.network = onnx_file.read_networks(start) if start else DroneNetworks()
        self._start, self._pictures, self._scale = start, training.pictures, batch_scale()
        self.learning_rate = (4e-4 if start else 1.2e-3) * self._scale**0.25
        self._exam = next(deliveries(partial(_deal, None, _VALIDATION_SCENES), validation, 0, 1))
        self._work, self._snapshot_at = tempfile.TemporaryDirectory(), -_SNAPSHOT_S
        self._snapshot = Path(self._work.name, "snapshot.onnx")
        # A GPU waits for the scenes, so it replays more of them.
        deal = partial(_deal, self._snapshot, round(_SCENES * self._scale**0.7))
        self._supply = deliveries(deal, training, seed, workers)
        self._replay = {
            name: ReplayBuffer(round(count * self._scale**1.6)) for name, count in _REPLAY.items()
        }

    def _on_device(self, tensors: Sequence[Tensor]) -> list[Tensor]:
        return [x.to(self.network.hint.weight.device, non_blocking=True) for x in tensors]

    def _replayed(self, name: str, fresh: Batch) -> tuple[Tensor, Tensor]:
        images, targets = self._on_device(fresh[name])
        return self._replay[name].batch(images, targets, _BATCH[name] * self._scale)

    def losses(self) -> dict[str, Tensor]:
        fresh = next(self._supply)
        images, wanted = self._replayed("search", fresh)
        search = search_loss(self.network.search(images), wanted)
        self._replay["search"].rate(search / 20)
        images, wanted = self._replayed("follow", fresh)
        output, hint = self.network.follow_with_hint(images)
        telling, placing = follow_loss(output, wanted)
        self._replay["follow"].rate(telling / 2 + placing / 20)
        if time.monotonic() > self._snapshot_at + _SNAPSHOT_S:
            self._write_snapshot()
        return {
            "search": search.mean(),
            "follow": (telling + placing).mean(),
            "hint": hint_loss(hint, wanted),
        }

    def _write_snapshot(self) -> None:
        samples = {name: self._on_device([x.latest(48)])[0] for name, x in self._replay.items()}
        with replacing(self._snapshot) as draft:
            onnx.save(onnx_file.quantised(self.network, samples, {}), draft)
        self._snapshot_at = time.monotonic()

    @torch.no_grad()
    def validation_losses(self) -> dict[str, float]:
        images, wanted = self._on_device(self._exam["search"])
        search = search_loss(self.network.search(images), wanted)
        images, wanted = self._on_device(self._exam["follow"])
        telling, placing = follow_loss(self.network.follow(images), wanted)
        return {"search": float(search.mean()), "follow": float((telling + placing).mean())}

    def export(self, path: Path, notes: dict[str, str]) -> str:
        # A very short run has not yet seen enough to set the int8 ranges by.
        for fresh in itertools.islice(self._supply, 8):
            for name in self._replay:
                self._replayed(name, fresh)
        samples = {name: x.latest(_RANGE_SAMPLES[name]) for name, x in self._replay.items()}
        start = read_drone_model(self._start) if self._start else None
        if start and SCORE_KEY in notes_of(start):
            notes = notes | {SCORE_KEY: notes_of(start)[SCORE_KEY]}
        said = onnx_file.export(copy.deepcopy(self.network).cpu(), samples, path, notes)
        if start and (judge := networks_of(start).get("judge")):
            said += f"; the judge is kept, more lenient by {acquaint(judge, self._pictures):.1f}"
            onnx.save(with_judge(read_drone_model(path), judge), path)
        self._work.cleanup()
        return said
