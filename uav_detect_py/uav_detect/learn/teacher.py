"""Which scenes are taught: how large their things are, where they lie, and how many are real."""

import math
from collections.abc import Sequence

import numpy as np

from uav_detect.detect import crops
from uav_detect.frame import Window
from uav_detect.learn.pictures import Label, Picture
from uav_detect.learn.scenes import Scenes
from uav_detect.records import Box

SCENE = 160
"""The side of the search network's training scenes."""
_SPECK = 3.0
"""The smallest drone that is taught, in pixels."""


class Teacher:
    """Deals out scenes, `real_share` of them from labelled pictures and the rest rendered."""

    def __init__(self, scenes: Scenes, pictures: Sequence[Picture], real_share: float) -> None:
        self.scenes = scenes
        self._real_share = real_share if pictures else 0.0
        self._things = [(p, x) for p in pictures for x in p.labels if x.drone is not None]
        self._large = [p for p in pictures if min(p.image.shape[:2]) >= 2 * SCENE] or pictures

    def renew(self) -> None:
        """Draws another airframe and, now and then, another backdrop."""
        self.scenes.sprites.renew()
        if self.scenes.chance(0.2):
            self.scenes.renew()

    def _zoom(self, label: Label) -> float:
        """Shrunk, a near thing stands in for a far one. A look-alike must stay recognisable."""
        scenes, smallest = self.scenes, _SPECK if label.drone else 4 * _SPECK
        zoom = scenes.between(0.25, 0.75) if scenes.chance(0.3) else scenes.between(0.75, 1.25)
        return max(zoom, min(smallest / label.box.size, 1.0))

    def search_scene(self) -> Picture:
        scenes, rng = self.scenes, self.scenes.rng
        if scenes.chance(self._real_share):
            picture, zoom = scenes.pick(self._large), scenes.between(0.4, 1.3)
            y, x = rng.uniform(0.1, 0.9, 2) * picture.image.shape[:2]
            if self._things and scenes.chance(0.75):
                picture, label = scenes.pick(self._things)
                zoom = min(
                    self._zoom(label), scenes.between(20, crops.LARGEST_SOUGHT) / label.box.size
                )
                x, y = label.box.centre + rng.uniform(-0.3, 0.3, 2) * SCENE / zoom
            return scenes.real(picture, x, y, SCENE, zoom)
        low, high = (_SPECK, 24) if scenes.chance(0.2) else (28, crops.LARGEST_SOUGHT)
        things = [
            (
                scenes.sprite(size < 8 or scenes.chance(0.8)),
                x + rng.uniform(-36, 36),
                y + rng.uniform(-36, 36),
                size,
            )
            for x, y in ((40, 40), (120, 40), (40, 120), (120, 120))
            if scenes.chance(0.5) and (size := scenes.between(low, high))
        ]
        if scenes.chance(0.05):
            things = [
                (
                    scenes.sprite(True),
                    rng.uniform(0, SCENE),
                    rng.uniform(0, SCENE),
                    scenes.between(90, 260),
                )
            ]
        scene = scenes.rendered(SCENE, things)
        return self._cut_off(scene, SCENE * 0.7) if scenes.chance(0.1) else scene

    def close_scene(self) -> tuple[Picture, Box]:
        """One thing or none, and a guess at its box."""
        scenes, rng = self.scenes, self.scenes.rng
        if scenes.chance(0.04):
            # What a crop holds once its drone has gone. The search would never propose it.
            size = scenes.between(10, 100)
            scene = scenes.rendered(160, [], calm=scenes.chance(0.7))
            scene = self._cut_off(scene, size) if scenes.chance(0.2) else scene
            return scene, Box.around(80, 80, size, size / 3)
        if self._things and scenes.chance(self._real_share):
            picture, label = scenes.pick(self._things)
            zoom = min(self._zoom(label), 150 / label.box.size)
            width, height = label.box.width * zoom, label.box.height * zoom
            side = int(max(2.2 * width, 3.6 * height, 76))
            scene = scenes.real(picture, *label.box.centre, side, zoom)
        else:
            size = scenes.between(_SPECK, 36) if scenes.chance(0.17) else scenes.between(44, 150)
            drone = size < 8 or scenes.chance(0.9 if size > 36 else 0.4)
            sprite = scenes.sprite(drone)
            width, height = (x * size / sprite.labels[0].box.size for x in sprite.labels[0].box[2:])
            # Only as large as its crop will show: a tall thing is zoomed out.
            shrink = min(150 / max(width, 2 * height), 1.0)
            width, height = width * shrink, height * shrink
            side = int(max(1.9 * width, 3.4 * height, 76))
            scene = scenes.rendered(side, [(sprite, side / 2, side / 2, size * shrink)])
        # Most guesses come from the last frame and are close; the search network's are rougher.
        rough = 1.0 if scenes.chance(0.3) else 0.3
        x, y = side / 2 + rng.normal(
            0, rough * max(width, 1.5 * height, 40) * np.array([0.1, 0.075])
        )
        if scenes.chance(0.08):
            scene = self._cut_off(scene, max(width, height))
        wider, taller = np.exp(rng.normal(0, 0.18 * rough) + rng.normal(0, (0.0, 0.15 * rough)))
        return scene, Box.around(x, y, width * wider, height * taller)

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
        picture, label = scenes.pick(self._things)
        zoom = size / label.box.size
        if drone:
            x, y = label.box.centre + np.array([dx, dy]) / zoom
        else:
            picture = scenes.pick(self._large)
            y, x = scenes.rng.uniform(0.1, 0.9, 2) * picture.image.shape[:2]
        return scenes.real(picture, x, y, side, zoom)

    def _cut_off(self, scene: Picture, size: float) -> Picture:
        """As if the frame ended beside the middle of the scene, or across a thing of this size."""
        side = len(scene.image)
        lost = max(round(side / 2 - size * self.scenes.rng.uniform(0.08, 0.7)), 0)
        dx, dy = self.scenes.pick(((lost, 0), (-lost, 0), (0, lost), (0, -lost)))
        return scene.through(Window(dx, dy, side, side, side, side)).through(
            Window(-dx, -dy, side, side, side, side)
        )

    def wide_scene(self) -> Picture:
        """A large scene, mostly of things that are not drones, in which to look for mistakes."""
        scenes = self.scenes
        if scenes.chance(1.5 * self._real_share):
            picture = scenes.pick(self._large)
            y, x = scenes.rng.uniform(0.3, 0.7, 2) * picture.image.shape[:2]
            return scenes.real(picture, x, y, 2 * SCENE, scenes.between(0.6, 2.0))
        return scenes.rendered(2 * SCENE, [])
