"""Training scenes: sprites on backdrops, or real pictures, as some camera might have seen them."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from uav_detect.frame import Image, Window, cut
from uav_detect.io.images import jpeg
from uav_detect.learn.cutouts import as_sprite
from uav_detect.learn.histories import STEP
from uav_detect.learn.pictures import Label, Picture
from uav_detect.learn.sprites import Sprites
from uav_detect.records import Array
from uav_detect.simulate import backdrops
from uav_detect.simulate.imaging import add_noise, overlay, smear

_LEAST_CONTRAST = 16.0
"""A drone that differs from what it covers by fewer grey levels is not taught."""
_CUTOUT_SHARE, _PHOTOGRAPHED_SHARE, _FRAGMENT_SHARE = 0.7, 0.12, 0.35
_SMALLEST_IN_CLUTTER = 28
"""Smaller drones cannot be told from clutter, so they go on calm backdrops."""


class Scenes:
    def __init__(
        self,
        rng: Generator,
        sprites: Sprites,
        photos: Sequence[Image],
        empty: Sequence[Image] = (),
        cutouts: Sequence[Picture] = (),
        photographed: Sequence[Picture] = (),
    ) -> None:
        """`empty` are frames from the data that hold no drone, and `cutouts` the data's drones."""
        self.cutouts, self._photographed = cutouts, photographed
        self.rng, self.sprites, self._photos, self._empty = rng, sprites, photos, empty
        self._busy: deque[Image] = deque(maxlen=200)
        self._calm: deque[Image] = deque(maxlen=100)
        for _ in range(3):
            self.renew()

    def pick[T](self, items: Sequence[T]) -> T:
        return items[int(self.rng.random() * len(items))]

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def between(self, low: float, high: float) -> float:
        """A draw that is even in ratio: as likely to double as to halve."""
        return float(low * (high / low) ** self.rng.random())

    def renew(self) -> None:
        outdoors = self.chance(0.2)
        busy = (
            backdrops.branches(self.rng, 480, 480)
            if outdoors
            else backdrops.clutter(self.rng, 480, 480, self._photos)
        )
        for _ in range(0 if outdoors else self.rng.integers(25)):
            x, y = self.rng.uniform(0, 480, 2)
            self.paste(busy, self.pick(self.sprites.others), x, y, self.between(25, 220))
        self._busy.append(busy)
        calm = backdrops.sky if self.chance(0.65) else backdrops.curtain
        self._calm.append(calm(self.rng, 256, 256))

    def cutout(self) -> Picture:
        sprite = self.pick(self.cutouts)
        return sprite.mirrored() if self.chance(0.5) else sprite

    def sprite(self, drone: bool) -> Picture:
        if drone and self.cutouts and self.chance(_CUTOUT_SHARE):
            return self.cutout()
        if drone and self._photographed and self.chance(_PHOTOGRAPHED_SHARE):
            return self._disguised(self.pick(self._photographed))
        if not drone and self.chance(_FRAGMENT_SHARE) and (fragment := self._fragment()):
            return fragment
        return self.pick(self.sprites.drones if drone else self.sprites.others)

    def _disguised(self, sprite: Picture) -> Picture:
        """Turned, squashed and recoloured, since there are so few."""
        rows, columns = sprite.image.shape[:2]
        side, flat = round(math.hypot(rows, columns)), rows < 0.6 * columns
        angle = self.rng.normal(0, 10) if flat or self.chance(0.5) else self.rng.uniform(0, 360)
        turn: Array = cv2.getRotationMatrix2D((columns / 2, rows / 2), angle, 1)
        turn[:, 2] += (side - columns) / 2, (side - rows) / 2
        turn[1] *= 1 if flat else self.rng.uniform(0.45, 1)
        order = [*self.rng.permutation(3), 3] if self.chance(0.5) else range(4)
        image = cv2.warpAffine(sprite.image, turn, (side, side))
        mix = np.eye(4)[order] * np.array([[self.between(0.7, 1.8)]] * 3 + [[1]])
        found = as_sprite(cv2.transform(image, mix), True) or sprite
        return found.mirrored() if self.chance(0.5) else found

    def _fragment(self) -> Picture | None:
        """The dark or the bright things in a part of a photo, cut out as real drones are."""
        width = round(self.between(50, 200))
        height = round(width * self.between(0.35, 1.1))
        source, x, y = self._busy_place(width // 2)
        image = cv2.getRectSubPix(source, (width, height), (x, y))
        kind = cv2.THRESH_BINARY_INV if self.chance(0.7) else cv2.THRESH_BINARY
        mask = cv2.threshold(cv2.extractChannel(image, 1), 0, 255, kind | cv2.THRESH_OTSU)[1]
        oval = np.zeros_like(mask)
        cv2.ellipse(oval, ((width / 2, height / 2), (width - 6, height - 6), 0), (255,), -1)
        opacity = cv2.GaussianBlur(cv2.min(mask, oval), (3, 3), 0.6)
        solid = cv2.cvtColor(image, cv2.COLOR_BGR2BGRA)
        return as_sprite(cv2.multiply(solid, cv2.merge([opacity] * 4), scale=1 / 255), False)

    def photo(self) -> Image:
        """With no drone in it."""
        return self.pick(self._photos if self._photos and self.chance(0.82) else self._busy)

    def _busy_place(self, reach: int) -> tuple[Image, int, int]:
        """The most contrasty of a few places, since most of a photo is wall or sky."""
        source = self.photo()
        places = (
            (self.rng.uniform(0.1, 0.9, (self.pick((1, 2, 4)), 2)) * source.shape[1::-1])
            .astype(int)
            .tolist()
        )

        def contrast(place: list[int]) -> float:
            x, y = place
            return float(
                source[
                    max(y - reach // 2, 0) : y + reach // 2 : 4,
                    max(x - reach, 0) : x + reach : 4,
                    1,
                ].std()
            )

        x, y = max(places, key=contrast)
        return source, x, y

    def backdrop(self, side: int, calm: bool) -> Image:
        if calm:
            source, x, y = self.pick(self._calm), self.pick(range(256)), self.pick(range(256))
        else:
            source, x, y = self._busy_place(max(side // 5, 8))
        return self.view(Picture(source), x, y, side, harsh=not calm)[0]

    def view(
        self, source: Picture, x: float, y: float, side: int, harsh: bool = False
    ) -> tuple[Image, Image | None, float]:
        """A square about (x, y), turned and recoloured at random; its history; and its zoom."""
        step = self.between(0.55, 1.9) * min(math.sqrt(source.image.size / 3) / 380, 1)
        angle = self.rng.uniform(0, 2 * math.pi) if self.chance(0.3) else self.rng.normal(0, 0.1)
        step_x = step * self.between(0.75, 1.33) * self.pick((-1, 1))
        cos, sin = math.cos(angle), math.sin(angle)
        linear = np.array([[step_x * cos, -step * sin], [step_x * sin, step * cos]])
        gain = self.between(0.7, 1.7 if harsh else 1.3)
        offset = -self.rng.uniform(0, 70) * max(gain - 1, 0)
        if harsh and self.chance(0.08):
            gain, offset = -gain, 255 - offset

        def warped(image: Image, out: int, mix: Array) -> Image:
            shrink = len(image) / len(source.image)
            to_source = linear * shrink * side / out
            centre = (np.array([x, y]) + 0.5) * shrink - 0.5
            matrix = np.column_stack([to_source, centre - to_source.sum(axis=1) * (out - 1) / 2])
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            image = cv2.warpAffine(image, matrix, (out, out), None, flags, cv2.BORDER_REFLECT)
            return cv2.transform(image, np.column_stack([gain * mix, np.full(3, offset)]))

        mix = np.eye(3)[self.rng.permutation(3)] if self.chance(0.3) else np.eye(3)
        past = None if source.history is None else warped(source.history, side // STEP, np.eye(3))
        return warped(source.image, side, mix), past, 1 / step

    def layer(self, sprite: Picture, size: float) -> tuple[Image, Label]:
        """The sprite `size` pixels long, stretched as a lens might, in some light."""
        rows, columns = sprite.image.shape[:2]
        zoom = size / sprite.labels[0].box.size
        width = max(round(columns * zoom), 2)
        height = max(round(rows * zoom * self.between(0.88, 1.18)), 2)
        method = cv2.INTER_AREA if zoom < 0.6 else cv2.INTER_LINEAR
        layer = cv2.resize(sprite.image, (width, height), interpolation=method)
        label = sprite.labels[0].through(Window(0, 0, columns, rows, width, height))
        if size > 20 and self.chance(0.2):
            length = self.between(1.5, size / 4.5)
            pad = math.ceil(length / 2)
            layer = cv2.copyMakeBorder(layer, pad, pad, pad, pad, cv2.BORDER_CONSTANT)
            layer = smear(layer, length, self.rng.normal(0, 1.0))
            label = label.mapped(1, 1, pad, pad)
        if size > 20 and self.chance(0.1):
            # A rolling shutter leans what moves.
            lean = self.rng.normal(0, 0.07)
            shear = np.array([(1, lean, -lean * label.box.centre[1]), (0, 1, 0)])
            layer = cv2.warpAffine(layer, shear, layer.shape[1::-1])
        haze = self.rng.uniform(0.55, 1.0) if size < 30 else 1.0
        light = self.between(0.6, 1.2) * haze
        if label.drone and size < 12 and self.chance(0.6 if size < 7 else 0.3):
            # A white drone in the sun is a speck that outshines the sky.
            layer = cv2.merge([cv2.extractChannel(layer, 3)] * 4)
            light = self.between(1.0, 2.2) * haze
        return cv2.multiply(layer, np.array([light, light, light, haze])), label

    def paste(self, image: Image, sprite: Picture, x: float, y: float, size: float) -> Label:
        """Puts the sprite's box at (x, y)."""
        layer, label = self.layer(sprite, size)
        centre_x, centre_y = label.box.centre
        left, top = round(x - centre_x), round(y - centre_y)
        faint = overlay(image, layer, left, top) < _LEAST_CONTRAST
        label = label.mapped(1, 1, left, top)
        return replace(label, drone=None) if faint and label.drone else label

    def rendered(
        self, side: int, things: Sequence[tuple[Picture, float, float, float]], calm: bool = False
    ) -> Picture:
        """A square scene with each (sprite, x, y, size) in it."""
        small = calm or any(size < _SMALLEST_IN_CLUTTER for *_, size in things)
        if small and self._empty and self.chance(0.65):
            return self._on_real_frame(side, things)
        image = self.backdrop(side, calm=small or self.chance(0.12))
        while not small and self.chance(0.2):
            x, y = self.rng.uniform(0, side, 2).tolist()
            self.paste(image, self.sprite(False), x, y, side * self.between(0.15, 1))
        labels = []
        for sprite, x, y, size in things:
            labels.append(self.paste(image, sprite, x, y, size))
            if not small and self.chance(0.04):
                dx, dy = self.rng.normal(0, size / 3, 2)
                self.paste(image, self.sprite(False), x + dx, y + dy, size * 0.3)
        return Picture(self.filmed(image), tuple(labels))

    def _on_real_frame(
        self, side: int, things: Sequence[tuple[Picture, float, float, float]]
    ) -> Picture:
        """Treated as real pictures are, or a network would tell them apart by their grain."""
        frame = self.pick(self._empty)
        x, y = (int(self.rng.integers(max(length - side, 1))) for length in frame.shape[1::-1])
        image = cut(frame, Window(x, y, side, side, side, side)).copy()
        before = image.astype(np.float32)
        labels = tuple(self.paste(image, *thing) for thing in things)
        softened = cv2.GaussianBlur(image - before, (5, 5), self.between(0.5, 0.9))
        return Picture(
            self._touched_up(np.clip(before + softened, 0, 255).astype(np.uint8)), labels
        )

    def filmed_scene(self, scene: Picture) -> Picture:
        """Some rooms are dim, and a camera that turns blurs everything."""
        image, history = scene.image, scene.history
        if self.chance(0.06):
            image = smear(image, self.between(2, 9), self.rng.uniform(0, math.pi))
        if self.chance(0.15):
            gain = self.between(0.2, 0.7)
            image = cv2.convertScaleAbs(image, alpha=gain)
            history = None if history is None else cv2.convertScaleAbs(history, alpha=gain)
        return Picture(self.filmed(image), scene.labels, history=history)

    def _touched_up(self, image: Image) -> Image:
        return self.filmed(image) if self.chance(0.3) else self.recoloured(image)

    def filmed(self, image: Image) -> Image:
        """With some camera's defocus, sharpening, exposure, noise and compression."""
        if self.chance(0.7):
            image = cv2.GaussianBlur(image, (5, 5), self.between(0.45, 1.5))
        if self.chance(0.25):
            amount, blurred = self.between(0.4, 1.6), cv2.GaussianBlur(image, (7, 7), 1.5)
            image = cv2.addWeighted(image, 1 + amount, blurred, -amount, 0)
        image = self.recoloured(image)
        if self.chance(0.55):
            image = add_noise(self.rng, image, self.between(0.7, 7))
        if self.chance(0.65):
            packed = jpeg(image, int(self.rng.uniform(18, 92)))
            image = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
        return image

    def recoloured(self, image: Image) -> Image:
        saturation = 0.0 if self.chance(0.1) else self.between(0.6, 1.4)
        mix = np.full((3, 4), (1 - saturation) / 3) + saturation * np.eye(3, 4)
        if saturation:
            mix *= self.rng.normal(1, 0.05, (3, 1))
        mix *= self.between(0.4, 0.7) if self.chance(0.05) else self.between(0.75, 1.25)
        mix[:, 3] = self.rng.normal(3, 10)
        return cv2.transform(image, mix)

    def real(self, picture: Picture, x: float, y: float, side: int, zoom: float) -> Picture:
        """A square of a real picture, about (x, y)."""
        width = round(side / zoom)
        height = round(width * self.between(0.9, 1.1))
        window = Window(round(x - width / 2), round(y - height / 2), width, height, side, side)
        scene = picture.through(window)
        scene = replace(scene, image=self._touched_up(scene.image))
        return scene.mirrored() if self.chance(0.5) else scene
