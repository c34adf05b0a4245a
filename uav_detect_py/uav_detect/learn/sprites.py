"""An endless supply of rendered drones and look-alikes, cut out and labelled."""

import math
from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from uav_detect.frame import Image
from uav_detect.geometry.view import view_from_body
from uav_detect.learn.pictures import Label, Picture
from uav_detect.records import Appearance, Box
from uav_detect.simulate.backdrops import smooth_noise
from uav_detect.simulate.distractors import distractor
from uav_detect.simulate.mesh import Mesh, Paint
from uav_detect.simulate.multirotors import STYLES, multirotor, with_propellers
from uav_detect.simulate.renderer import Renderer, random_finish

_VIEWS_PER_MESH = 6
_STYLES = (*STYLES, "toy", "toy", "fuselage", "board", "frame")
"""Those that fly indoors come more often."""
_MARGIN = 10
_LIGHTS = np.array([(1, 0.25, 0.1), (1, 0.5, 0.2), (0.15, 0.15, 1), (0.2, 1, 0.2), (1, 1, 1)])
_FAINTEST_DISC = 0.12
"""A spinning propeller fainter than this is left out of the box, as a person would leave it."""


class Sprites:
    """Each sprite is a BGRA picture with one label. Old ones give way as new ones are drawn."""

    def __init__(self, rng: Generator, meshes: Sequence[Mesh] = (), side: int = 176) -> None:
        self._rng, self._meshes = rng, meshes
        self._renderer = Renderer(side)
        self.drones: deque[Picture] = deque(maxlen=6000)
        self.others: deque[Picture] = deque(maxlen=3000)
        while len(self.drones) < 30 or not self.others:
            self.renew()

    def renew(self) -> None:
        rng, kind = self._rng, self._rng.random()
        if kind < 0.28:
            stock, mesh = self.others, distractor(rng)
        elif kind < 0.36 and self._meshes:
            bare = self._meshes[int(rng.integers(len(self._meshes)))]
            stock, mesh = self.drones, with_propellers(rng, bare)
        elif kind < 0.72:
            stock, mesh = self.drones, multirotor(rng, str(rng.choice(_STYLES)))
            assert mesh.extent is not None
            mesh = mesh.fitted(mesh.extent * (*rng.uniform(0.9, 1.1, 2), rng.uniform(0.8, 1.4)))
        else:
            stock, mesh = self.drones, multirotor(rng)
        stock.extend(self.draw(mesh, stock is self.drones) for _ in range(_VIEWS_PER_MESH))

    def draw(self, mesh: Mesh, drone: bool) -> Picture:
        """The mesh in new colours, from a new direction: mostly from the side, as labs see it."""
        rng = self._rng
        steep = rng.random() < (0.4 if drone else 0.7)
        elevation = rng.uniform(-1.25, 1.45) if steep else rng.normal(0.03, 0.2)
        roll = float(np.clip(rng.normal(0, 0.3 if steep else 0.14), -1, 1))
        if rng.random() < 0.14:
            roll = rng.uniform(-math.pi, math.pi) if rng.random() < 0.4 else rng.uniform(-1.6, 1.6)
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
            # Yaw is counted from the view's x axis, and has no meaning about that axis itself.
            told = yaw if mesh.fourfold and abs(up[0]) < 0.9 else math.nan
            look = Appearance(middle, middle, scale, *up, told)
        left, top, width, height = cv2.boundingRect(cv2.extractChannel(image, 3))
        cutout = cv2.copyMakeBorder(
            image[top : top + height, left : left + width],
            _MARGIN,
            _MARGIN,
            _MARGIN,
            _MARGIN,
            cv2.BORDER_CONSTANT,
        )
        if rng.random() < 0.6:
            cutout = self._weathered(cutout)
        if rng.random() < (0.25 if drone else 0.15):
            cutout = self._lit(cutout)
        label = Label(box, look, drone).mapped(1, 1, _MARGIN - left, _MARGIN - top)
        return Picture(cutout, (label,))

    def _lit(self, cutout: Image) -> Image:
        """With LEDs. Their glow has no opacity, so it adds to whatever lies behind."""
        rng, solid = self._rng, np.argwhere(cutout[..., 3] > 200)
        if not len(solid):
            return cutout
        glow, reach = np.zeros(cutout.shape, np.float32), rng.uniform(1.5, 5)
        for row, column in rng.choice(solid, rng.integers(1, 5)):
            glow[row, column, :3] += _LIGHTS[rng.integers(len(_LIGHTS))] * rng.uniform(1e3, 6e3)
        return cv2.add(cutout, cv2.GaussianBlur(glow * reach**2, (0, 0), reach), dtype=cv2.CV_8U)

    def _weathered(self, cutout: Image) -> Image:
        """With shadows and grain, so that flat paint does not become the mark of a drone."""
        rng, (rows, columns) = self._rng, cutout.shape[:2]
        shade = np.ones((rows, columns, 3), np.float32)
        for cell, strength in ((40, 0.3), (10, 0.2), (3, 0.15)):
            noise = smooth_noise(rng, columns, rows, columns // cell + 1, rows // cell + 1)
            shade += strength * rng.random() * noise[..., None] * rng.normal(1, 0.25, 3)
        if rng.random() < 0.5:
            # Stickers, wires and circuits.
            for x, y in rng.uniform((0, 0), (columns, rows), (rng.integers(10, 120), 2)):
                start, end = np.array([(x, y), rng.normal((x, y), 5)], np.int32).tolist()
                tint = np.exp(rng.normal(0, 0.7) + rng.normal(0, 0.3, 3)).tolist()
                cv2.line(shade, start, end, tint, int(rng.integers(1, 4)))
        colours = np.clip(cutout[..., :3] * shade, 0, cutout[..., 3:])
        return np.dstack([colours.astype(np.uint8), cutout[..., 3]])
