"""Lessons made in worker processes while the networks learn."""

import ctypes
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from uav_detect.errors import InputError
from uav_detect.frame import Image
from uav_detect.learn.pictures import Picture
from uav_detect.learn.scenes import Scenes
from uav_detect.learn.sprites import Sprites
from uav_detect.learn.teacher import Teacher
from uav_detect.simulate.mesh import Mesh

_PR_SET_PDEATHSIG = 1
_STOCK = 200


@dataclass(frozen=True)
class Material:
    """What lessons are made from."""

    pictures: Sequence[Picture]
    photos: Sequence[Image]
    meshes: Sequence[Mesh]
    real_share: float
    cutouts: Sequence[Picture] = ()
    """The data's own drone."""
    photographed: Sequence[Picture] = ()
    """Other real drones, cut out."""
    footage: Sequence[Picture] = ()
    """Frames of videos with no drone."""


def batch_scale() -> int:
    """How many times as large as a CPU's the batches are."""
    return 8 if torch.cuda.is_available() else 1


def _teacher_of(material: Material, rng: np.random.Generator) -> Teacher:
    empty = [
        picture.image
        for picture in material.pictures
        if min(picture.image.shape[:2]) > 300 and all(x.drone is False for x in picture.labels)
    ]
    scenes = Scenes(
        rng,
        Sprites(rng, material.meshes),
        material.photos,
        empty,
        material.cutouts,
        material.photographed,
    )
    return Teacher(scenes, material.pictures, material.footage, material.real_share)


class _Deliveries[T](IterableDataset[T | InputError]):
    def __init__(
        self, deal: Callable[[Teacher], Iterator[T]], material: Material, seed: int, stocked: bool
    ) -> None:
        self._stocked = stocked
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
        # With a GPU there are so many scenes for each new airframe that a stock is needed.
        for _ in range(_STOCK * self._stocked):
            teacher.renew()
        for delivery in self._deal(teacher):
            yield delivery
            teacher.renew()


def _unchanged(item: object) -> object:
    return item


def deliveries[T](
    deal: Callable[[Teacher], Iterator[T]], material: Material, seed: int, workers: int
) -> Iterator[T]:
    """Whatever `deal` yields, from each of some processes."""
    # Forked, so that workers share the pictures. OpenGL and CUDA start only after the fork.
    feeds_a_gpu = batch_scale() > 1 and workers > 1
    loader = DataLoader(
        _Deliveries(deal, material, seed, feeds_a_gpu),
        None,
        num_workers=workers,
        collate_fn=_unchanged,
        pin_memory=feeds_a_gpu,
        multiprocessing_context="fork",
        in_order=False,
    )
    return map(_unless_failed, loader)


def _unless_failed[T](item: T | InputError) -> T:
    if isinstance(item, InputError):
        raise item
    return item
