"""An endless supply of rendered drones and look-alikes, cut out and labelled."""

import math
from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from uav_detect.geometry.view import view_from_body
from uav_detect.learn.pictures import Label, Picture
from uav_detect.records import Appearance, Box
from uav_detect.simulate.distractors import distractor
from uav_detect.simulate.mesh import Mesh, Paint
from uav_detect.simulate.multirotors import multirotor
from uav_detect.simulate.renderer import Renderer, random_finish

_VIEWS_PER_MESH = 6
_FAINTEST_DISC = 0.12
"""A spinning propeller fainter than this is left out of the box, as a person would leave it."""


class Sprites:
    """Each sprite is a BGRA picture with one label. Old ones give way as new ones are drawn."""

    def __init__(self, rng: Generator, meshes: Sequence[Mesh] = (), side: int = 160) -> None:
        self._rng, self._meshes = rng, meshes
        self._renderer = Renderer(side)
        self.drones: deque[Picture] = deque(maxlen=6000)
        self.others: deque[Picture] = deque(maxlen=3000)
        while len(self.drones) < 30 or not self.others:
            self.renew()

    def renew(self) -> None:
        rng, kind = self._rng, self._rng.random()
        if kind < 0.25:
            stock, mesh = self.others, distractor(rng)
        elif kind < 0.3 and self._meshes:
            stock, mesh = self.drones, self._meshes[int(rng.integers(len(self._meshes)))]
        else:
            stock, mesh = self.drones, multirotor(rng)
        stock.extend(self.draw(mesh, stock is self.drones) for _ in range(_VIEWS_PER_MESH))

    def draw(self, mesh: Mesh, drone: bool) -> Picture:
        """The mesh in new colours, from a new direction: mostly from the side, as labs see it."""
        rng = self._rng
        steep = rng.random() < (0.25 if drone else 0.7)
        elevation = rng.uniform(-1.2, 1.3) if steep else rng.normal(0.03, 0.2)
        roll = float(np.clip(rng.normal(0, 0.3 if steep else 0.14), -1, 1))
        level = math.cos(elevation)
        up = (math.sin(roll) * level, -math.cos(roll) * level, -math.sin(elevation))
        yaw = rng.uniform(-math.pi, math.pi)
        rotation, finish = view_from_body(*up, yaw), random_finish(rng)
        span = np.ptp(mesh.vertices, axis=0).max() if mesh.extent is None else mesh.extent.max()
        distance = span * math.exp(rng.uniform(math.log(1.8), math.log(20)))
        image, focal = self._renderer.draw(mesh, finish, rotation, distance)

        solid = (mesh.paints != Paint.BLUR) | (finish.palette[Paint.BLUR, 3] > _FAINTEST_DISC)
        points = rotation @ mesh.vertices[solid].T
        middle = (self._renderer.side - 1) / 2
        box = Box.bounding((focal * points[:2] / (points[2] + distance) + middle).T)
        look = None
        if drone and mesh.extent is not None:
            scale = focal * (mesh.extent[0] + mesh.extent[1]) / 2 / distance
            look = Appearance(middle, middle, scale, *up, yaw if mesh.fourfold else math.nan)
        left, top, width, height = cv2.boundingRect(cv2.extractChannel(image, 3))
        cutout = cv2.copyMakeBorder(
            image[top : top + height, left : left + width], 4, 4, 4, 4, cv2.BORDER_CONSTANT
        )
        return Picture(cutout, (Label(box, look, drone).mapped(1, 1, 4 - left, 4 - top),))
