"""The drone model's training scenes: what is in them, how large, how it moves, and what is real."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from uav_detect.frame import Image
from uav_detect.learn import histories
from uav_detect.learn.pictures import Label, Picture
from uav_detect.learn.scenes import Scenes
from uav_detect.records import Box
from uav_detect.simulate.imaging import overlay

SIDE, REAL_SIDE = 384, 224
_SPECK_PX, _SMALL_PX, _LARGEST_PX = 3.0, 28.0, 170.0
"""A small drone that does not move cannot be told from clutter."""
_LEAST_CONTRAST = {False: 15.0, True: 7.0}
"""In grey levels, by whether it is seen to move. A fainter drone is neither taught nor punished."""
_WITHOUT_A_PAST = 0.22


class SceneSampler:
    """`real_share` of the drones are from labelled pictures, and the rest are pasted in."""

    def __init__(
        self,
        scenes: Scenes,
        pictures: Sequence[Picture],
        footage: Sequence[Picture],
        real_share: float,
    ) -> None:
        self.scenes, self._footage = scenes, footage
        self._things = [(p, x) for p in pictures for x in p.labels if x.drone is not None]
        self._weights = np.cumsum([p.weight / len(p.labels) for p, _ in self._things])
        self._empty = [p for p in pictures if p.whole and all(x.drone is False for x in p.labels)]
        self._whole = [p for p in pictures if p.whole]
        # A rendered scene holds about three drones, and a real one holds one.
        self._real_chance = 3 * real_share / (1 + 2 * real_share) if self._things else 0.0

    def scene(self) -> Picture:
        if self.scenes.chance(0.05):
            return self._whole_photo()
        return self._real() if self.scenes.chance(self._real_chance) else self._rendered()

    def _whole_photo(self) -> Picture:
        """As the pyramid's top shows one, or a picture's edges would be the mark of a drone."""
        scenes = self.scenes
        photo = scenes.photo()
        rows, columns = photo.shape[:2]
        middle, size = (columns / 2, rows / 2), columns * scenes.between(0.5, 1)
        thing = Label(Box.around(*middle, size, size * scenes.between(0.4, 0.9)), drone=False)
        zoom = scenes.between(100, 260) / columns
        return scenes.real(Picture(photo, (thing,)), *middle, REAL_SIDE, zoom)

    def guess(self, box: Box) -> Box:
        """Most guesses come from the last frame and are close; new proposals are rougher."""
        rng = self.scenes.rng
        rough = self.scenes.pick((0.3, 0.3, 0.3, 0.6, 1.0, 1.4))
        reach = rough * max(box.width, 1.5 * box.height, 40)
        x, y = box.centre + rng.normal(0, reach * np.array([0.1, 0.075]))
        wider, taller = np.exp(rng.normal(0, 0.18 * rough) + rng.normal(0, (0.0, 0.15 * rough)))
        return Box.around(x, y, box.width * wider, box.height * taller)

    def _blur(self) -> float:
        return self.scenes.between(2, 4.5) if self.scenes.chance(0.8) else self.scenes.between(4, 8)

    def _real(self) -> Picture:
        scenes, rng = self.scenes, self.scenes.rng
        if self._whole and scenes.chance(0.08):
            picture = scenes.pick(self._whole)
            y, x = rng.uniform(0.2, 0.8, 2) * picture.image.shape[:2]
            scene = scenes.real(picture, x, y, SIDE, scenes.between(0.5, 1.6))
        else:
            index = np.searchsorted(self._weights, rng.random() * self._weights[-1])
            picture, label = self._things[index]
            size = label.box.size
            # Shrunk, a near thing stands in for a far one.
            zoom = scenes.between(0.3, 0.8) if scenes.chance(0.3) else scenes.between(0.8, 1.25)
            zoom = min(max(zoom, min(5 / size, 1.0)), scenes.between(70, 150) / size)
            x, y = label.box.centre + rng.uniform(-0.12, 0.12, 2) * REAL_SIDE / zoom
            scene = scenes.real(picture, x, y, REAL_SIDE, zoom)
        if scenes.chance(_WITHOUT_A_PAST if scene.history is not None else 0.45):
            return replace(scene, history=None)
        if scene.history is None:
            moved = [x.box for x in scene.labels if scenes.chance(0.9)]
            return replace(scene, history=histories.invented(rng, scene.image, self._blur(), moved))
        return scene

    def _backdrop(self) -> tuple[Image, Image | None, float, bool]:
        """An image, any history and its blur, and whether the image is calm."""
        scenes, kind = self.scenes, self.scenes.rng.random()
        frames = self._footage if kind < 0.3 else self._empty if kind < 0.37 else ()
        history, blur = None, self._blur()
        if frames:
            frame = scenes.pick(frames)
            y, x = scenes.rng.uniform(0.25, 0.75, 2) * frame.image.shape[:2]
            image, history, zoom = scenes.view(frame, x, y, SIDE)
            if frame.history is not None:
                blur = max(zoom * len(frame.image) / len(frame.history), histories.STEP)
        else:
            image = scenes.backdrop(SIDE, calm=kind > 0.91)
        if scenes.chance(_WITHOUT_A_PAST):
            history = None
        elif history is None:
            history = histories.invented(scenes.rng, image, blur, [])
        calm = np.abs(np.diff(image[::4, ::4, 1].astype(np.int16))).mean() < 2.5
        return image, history, blur, bool(calm)

    def _rendered(self) -> Picture:
        scenes = self.scenes
        image, history, blur, calm = self._backdrop()
        labels: list[Label] = []
        for _ in range(9):
            drone = scenes.chance(0.66)
            if scenes.chance(0.5 if calm else 0.14):
                size = scenes.between(_SPECK_PX if calm else 4 * _SPECK_PX, 36)
            else:
                size = scenes.between(36, _LARGEST_PX)
            x, y = scenes.rng.uniform(0.03, 0.97, 2) * SIDE
            place = Box.around(x, y, 1.3 * size + 16, 0.8 * size + 16)
            if any(place.intersection(other.box).area for other in labels) and scenes.chance(0.95):
                continue
            labels.append(self._add(image, history, blur, calm, drone or size < 8, x, y, size))
        return scenes.filmed_scene(Picture(image, tuple(labels), history=history))

    def _add(
        self,
        image: Image,
        history: Image | None,
        blur: float,
        calm: bool,
        drone: bool,
        x: float,
        y: float,
        size: float,
    ) -> Label:
        scenes = self.scenes
        layer, label = scenes.layer(scenes.sprite(drone), size)
        if not calm and scenes.chance(0.4):
            # Lit as its surroundings are, so that some are dark in front of dark.
            around = cv2.mean(cv2.getRectSubPix(image, (48, 48), (x, y)))[1]
            light = min((around + 25) / 130, 1.25)
            layer = cv2.multiply(layer, np.array([light, light, light, 1]))
        if size > 36 and scenes.chance(0.07):
            # A pole, a net or a table's edge in front of it.
            ends = scenes.rng.uniform(-0.3, 1.3, (2, 2)) * layer.shape[1::-1]
            start, end = ends.astype(int).tolist()
            cv2.line(layer, start, end, (0, 0, 0, 0), round(size * scenes.between(0.03, 0.35)))
        left, top = round(x - label.box.centre[0]), round(y - label.box.centre[1])
        pace = 0.0
        if history is not None:
            if scenes.chance(0.89 if drone else 0.7):
                hovers = scenes.chance(0.3)
                pace = scenes.between(0.005, 0.05) if hovers else scenes.between(0.04, 1.5)
            histories.add_thing(scenes.rng, history, layer, (left, top), blur, pace)
            if scenes.chance(0.1):
                histories.add_ghost(scenes.rng, history, layer, blur)
        moves = pace * size > 0.5 * blur
        clear = overlay(image, layer, left, top) >= _LEAST_CONTRAST[moves]
        clear &= moves or size >= (_SMALL_PX / 3 if calm else _SMALL_PX)
        label = label.mapped(1, 1, left, top)
        clear &= label.box.clipped(SIDE, SIDE).area > 0.45 * label.box.area
        return label if clear or not drone else replace(label, drone=None)
