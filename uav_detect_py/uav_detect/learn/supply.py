"""Lessons made in worker processes while the networks learn."""

import ctypes
import os
import signal
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from uav_detect.errors import InputError
from uav_detect.frame import Image
from uav_detect.learn.lessons import Lesson, Teacher, search_lesson
from uav_detect.learn.pictures import Picture
from uav_detect.learn.scenes import Scenes
from uav_detect.learn.sprites import Sprites
from uav_detect.simulate.mesh import Mesh

_PR_SET_PDEATHSIG = 1


class Delivery(NamedTuple):
    search: list[Lesson]
    follow: list[Lesson]
    wide: list[Picture]
    """Scenes in which to look for mistakes."""


@dataclass(frozen=True)
class Material:
    """What lessons are made from."""

    pictures: Sequence[Picture]
    photos: Sequence[Image]
    meshes: Sequence[Mesh]
    real_share: float


def _teacher_of(material: Material, rng: np.random.Generator) -> Teacher:
    empty = [
        picture.image
        for picture in material.pictures
        if min(picture.image.shape[:2]) > 300 and all(x.drone is False for x in picture.labels)
    ]
    scenes = Scenes(rng, Sprites(rng, material.meshes), material.photos, empty)
    return Teacher(scenes, material.pictures, material.real_share)


class _Deliveries(IterableDataset[Delivery | InputError]):
    def __init__(self, material: Material, seed: int) -> None:
        self._material, self._seed = material, seed

    def __iter__(self) -> Iterator[Delivery | InputError]:
        worker = get_worker_info()
        # If training is killed, PyTorch's worker waits for ever to hand over its last delivery.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        # One worker to a core: the libraries' own threads would only compete with each other.
        cv2.setNumThreads(0)
        os.environ["LP_NUM_THREADS"] = "0"
        rng = np.random.default_rng([self._seed, worker.id if worker else 0])
        try:
            teacher = _teacher_of(self._material, rng)
        except InputError as error:
            yield error
            return
        while True:
            teacher.renew()
            yield Delivery(
                [search_lesson(teacher.search_scene()) for _ in range(24)],
                [teacher.follow_lesson() for _ in range(84)],
                [teacher.wide_scene() for _ in range(5)],
            )


def _unchanged(item: object) -> object:
    return item


def deliveries(material: Material, seed: int, workers: int) -> Iterator[Delivery]:
    # Forked, so that workers share the pictures. OpenGL starts only after the fork.
    loader = DataLoader(
        _Deliveries(material, seed),
        None,
        num_workers=workers,
        collate_fn=_unchanged,
        multiprocessing_context="fork",
    )
    for item in loader:
        if isinstance(item, InputError):
            raise item
        yield item
