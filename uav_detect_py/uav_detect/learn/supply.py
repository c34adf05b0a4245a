"""Lessons made in worker processes while the networks learn."""

import ctypes
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from uav_detect.errors import InputError
from uav_detect.frame import Image
from uav_detect.learn.pictures import Picture
from uav_detect.learn.scenes import Scenes
from uav_detect.learn.sprites import Sprites
from uav_detect.learn.teacher import Teacher
from uav_detect.simulate.mesh import Mesh

_PR_SET_PDEATHSIG = 1


@dataclass(frozen=True)
class Material:
    """What lessons are made from."""

    pictures: Sequence[Picture]
    photos: Sequence[Image]
    meshes: Sequence[Mesh]
    real_share: float
    varied: bool = False
    """Whether to render drones as unlike as photos show them, or mostly as a lab's camera does."""
    cutouts: Sequence[Picture] = ()


def _teacher_of(material: Material, rng: np.random.Generator) -> Teacher:
    empty = [
        picture.image
        for picture in material.pictures
        if min(picture.image.shape[:2]) > 300 and all(x.drone is False for x in picture.labels)
    ]
    scenes = Scenes(
        rng,
        Sprites(rng, material.meshes, varied=material.varied),
        material.photos,
        empty,
        material.cutouts,
    )
    return Teacher(scenes, material.pictures, material.real_share)


class _Deliveries[T](IterableDataset[T | InputError]):
    def __init__(
        self, deal: Callable[[Teacher], Iterator[T]], material: Material, seed: int
    ) -> None:
        self._deal, self._material, self._seed = deal, material, seed

    def __iter__(self) -> Iterator[T | InputError]:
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
        for delivery in self._deal(teacher):
            yield delivery
            teacher.renew()


def _unchanged(item: object) -> object:
    return item


def deliveries[T](
    deal: Callable[[Teacher], Iterator[T]], material: Material, seed: int, workers: int
) -> Iterator[T]:
    """Whatever `deal` yields, from each of some processes."""
    # Forked, so that workers share the pictures. OpenGL starts only after the fork.
    loader = DataLoader(
        _Deliveries(deal, material, seed),
        None,
        num_workers=workers,
        collate_fn=_unchanged,
        multiprocessing_context="fork",
    )
    for item in loader:
        if isinstance(item, InputError):
            raise item
        yield item
