"""One camera's view of a flight: the backdrop and the airframe, through the lens."""

import math
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from uav_detect.frame import Image
from uav_detect.geometry import poses
from uav_detect.geometry.camera import Camera
from uav_detect.geometry.view import view_at, view_from_body
from uav_detect.records import Array, Box
from uav_detect.simulate import backdrops
from uav_detect.simulate.distractors import distractor
from uav_detect.simulate.flights import Flight
from uav_detect.simulate.imaging import add_noise, overlay, smear
from uav_detect.simulate.mesh import Mesh
from uav_detect.simulate.renderer import Finish, Renderer, random_finish

BACKDROPS = ("curtain", "clutter", "sky")
_EXPOSURE_S = 0.008
_COARSE = 8
"""The backdrop's mapping is smooth, so it is worked out at every so many pixels."""


def procedural_backdrop(rng: Generator, kind: str) -> Image:
    image = getattr(backdrops, kind)(rng, 960, 600)
    renderer = Renderer(128)
    for _ in range(14 if kind == "clutter" else 0):
        rotation = view_from_body(0.0, -0.96, -0.28, rng.uniform(0, 2 * math.pi))
        layer, _ = renderer.draw(distractor(rng), random_finish(rng), rotation, 12.0)
        overlay(image, layer, *rng.integers((832, 472)).tolist())
    return np.asarray(image)


def _coarse_grid(width: float, height: float) -> Array:
    """Pixels [rows, columns, 2] that, enlarged, cover this size and `_COARSE` more all round."""
    steps = (np.arange(math.ceil(side / _COARSE) + 2) for side in (width, height))
    return np.asarray((np.stack(np.meshgrid(*steps), axis=-1) - 0.5) * _COARSE - 0.5)


class Stage:
    """The backdrop is far away and spans somewhat more than the view; past that it is mirrored."""

    def __init__(
        self,
        rng: Generator,
        camera: Camera,
        flight: Flight,
        mesh: Mesh,
        finish: Finish,
        backdrop: Image,
    ) -> None:
        self._rng, self._camera, self._flight, self._mesh = rng, camera, flight, mesh
        self._backdrop, self._renderers = backdrop, dict[int, Renderer]()
        # The colours belong to the airframe, and the light to the room.
        room = random_finish(rng)
        self._finish = replace(finish, shading=room.shading)
        self._sun = np.array([room.sun[2], -room.sun[0], -room.sun[1]])
        grid = _coarse_grid(camera.width, camera.height)
        self._rays = camera.rays(grid).reshape(*grid.shape[:2], 3)
        self._pixels_per_radian = backdrop.shape[1] / (1.3 * min(camera.width / camera.fx, 3.0))

    def _background(self, world_from_camera: Array) -> Image:
        x, y, z = np.moveaxis(self._rays @ world_from_camera[:3, :3].T, -1, 0)
        angles = np.stack([-np.arctan2(y, x), -np.arctan2(z, np.hypot(x, y))], axis=-1)
        places = angles * self._pixels_per_radian + np.array(self._backdrop.shape[1::-1]) / 2
        fine = cv2.resize(places.astype(np.float32), None, fx=_COARSE, fy=_COARSE)
        fine = fine[_COARSE:, _COARSE:][: self._camera.height, : self._camera.width]
        return cv2.remap(self._backdrop, fine, None, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)  # type: ignore[call-overload,no-any-return]

    def camera_from_target(self, time_s: float) -> Array:
        flight = self._flight
        return np.asarray(
            poses.inverse(flight.world_from_camera(time_s)) @ flight.world_from_target(time_s)
        )

    def shoot(self, time_s: float) -> tuple[Image, Box]:
        """The frame, and the target's exact box, which may reach past it."""
        camera, world_from_camera = self._camera, self._flight.world_from_camera(time_s)
        pose = self.camera_from_target(time_s)
        box = Box.bounding(camera.project(self._mesh.vertices @ pose[:3, :3].T + pose[:3, 3]))
        pixel, view, _ = view_at(camera, pose[:3, 3])
        blur = camera.project(self.camera_from_target(time_s + _EXPOSURE_S)[:3, 3])[0] - pixel

        side = 2 ** min(max(math.ceil(math.log2(1.6 * box.size)), 4), 11)
        renderer = self._renderers.get(side) or self._renderers.setdefault(side, Renderer(side))
        finish = replace(self._finish, sun=self._sun @ world_from_camera[:3, :3] @ view)
        sprite, focal = renderer.draw(
            self._mesh, finish, view.T @ pose[:3, :3], math.hypot(*pose[:3, 3])
        )

        # Twice the frame's resolution, so that averaging down gives true edges.
        margin = 3 + math.ceil(math.hypot(*blur))
        left, top = math.floor(box.left) - margin, math.floor(box.top) - margin
        grid = _coarse_grid(box.width + 2 * margin, box.height + 2 * margin)
        rays = camera.rays(grid + (left, top)) @ view
        places = (focal * rays[:, :2] / rays[:, 2:] + (side - 1) / 2).reshape(grid.shape)
        fine = cv2.resize(places.astype(np.float32), None, fx=2 * _COARSE, fy=2 * _COARSE)
        layer = cv2.remap(sprite, fine, None, cv2.INTER_LINEAR)  # type: ignore[call-overload]
        layer = cv2.resize(layer, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        layer = smear(layer, math.hypot(*blur) + 1e-3, math.atan2(blur[1], blur[0]))

        image = self._background(world_from_camera)
        overlay(image, layer, left - _COARSE, top - _COARSE)
        return add_noise(self._rng, cv2.GaussianBlur(image, (3, 3), 0.5), 1.5), box
