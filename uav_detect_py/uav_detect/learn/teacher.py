"""A worker's scenes: the drone model's, and the simpler ones that the other architectures learn."""

import math
from collections.abc import Sequence

import numpy as np

from uav_detect.frame import Window
from uav_detect.learn.pictures import Picture
from uav_detect.learn.sampler import SceneSampler
from uav_detect.learn.scenes import Scenes

_LARGE_PX = 320


class Teacher:
    """Deals out scenes, `real_share` of them from labelled pictures and the rest rendered."""

    def __init__(
        self,
        scenes: Scenes,
        pictures: Sequence[Picture],
        footage: Sequence[Picture],
        real_share: float,
    ) -> None:
        self.scenes, self.sampler = scenes, SceneSampler(scenes, pictures, footage, real_share)
        self._real_share = real_share if pictures else 0.0
        self._things = [(p, x) for p in pictures for x in p.labels if x.drone is not None]
        self._large = [p for p in pictures if min(p.image.shape[:2]) >= _LARGE_PX] or pictures

    def renew(self) -> None:
        """Draws another airframe and, now and then, another backdrop."""
        self.scenes.sprites.renew()
        if self.scenes.chance(0.2):
            self.scenes.renew()

    def own_scene(self, side: int, size: float, drone: bool) -> Picture:
        """The data's own drone, `size` pixels long and wholly inside, or its surroundings."""
        scenes = self.scenes
        dx, dy = scenes.rng.uniform(-0.5, 0.5, 2) * max(side - size, 0)
        if scenes.cutouts and not scenes.chance(self._real_share):
            # Rendered larger, since small drones would get only calm backdrops.
            fine = max(math.ceil(64 / size), 1) if size > 12 else 1
            thing = (scenes.cutout(), (side / 2 + dx) * fine, (side / 2 + dy) * fine, size * fine)
            scene = scenes.rendered(side * fine, [thing] * drone)
            return scene.through(Window(0, 0, side * fine, side * fine, side, side))
        if not self._things:
            return scenes.rendered(side, [(scenes.sprite(True), side / 2, side / 2, size)] * drone)
        picture, label = scenes.pick(self._things)
        zoom = size / label.box.size
        if drone:
            x, y = label.box.centre + np.array([dx, dy]) / zoom
        else:
            picture = scenes.pick(self._large)
            y, x = scenes.rng.uniform(0.1, 0.9, 2) * picture.image.shape[:2]
        return scenes.real(picture, x, y, side, zoom)
