"""Frames for timing, none of which the model was trained on."""

import itertools
import tempfile
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from inputs import data, uav_detect
from uav_detect.geometry.camera import Calibration
from uav_detect.io.images import decode_file, jpeg
from uav_detect.io.sources import open_source
from uav_detect.learn.datasets import split_photos
from uav_detect.learn.sprites import Sprites
from uav_detect.records import Box
from uav_detect.simulate.imaging import overlay
from uav_detect.simulate.multirotors import multirotor

SIZES = {"640x360": (640, 360), "720p": (1280, 720), "1080p": (1920, 1080), "4K": (3840, 2160)}
LOOKS = ("--seed", 77, "--airframe-seed", 2)
FRAME_NS = 33_333_333


def lens(width: int, height: int) -> Calibration:
    k = (width * 0.8, 0, width / 2, 0, width * 0.8, height / 2, 0, 0, 1)
    return Calibration(width, height, k, (-0.2, 0.05, 0, 0, 0))


def write_lens(path: Path, width: int, height: int) -> Path:
    made = lens(width, height)
    path.write_text(
        f"image_width: {width}\nimage_height: {height}\ncamera_matrix: {list(made.k)}\n"
        f"distortion_coefficients: {list(made.d)}\n"
    )
    return path


def decoded(source: Path, count: int | None = None) -> NDArray:
    with open_source(str(source)) as opened:
        return np.stack([x.pixels() for x in itertools.islice(opened.shots, count)])


def simulate(out: Path, size: tuple[int, int], backdrop: object, seconds: float) -> Path:
    with tempfile.TemporaryDirectory() as work:
        camera = write_lens(Path(work, "camera.yaml"), *size)
        looks = ["--backdrop", backdrop, *LOOKS]
        uav_detect("simulate", "--camera", camera, "--seconds", seconds, *looks, "--out", out)
    return out


def there_and_back(frames: NDArray) -> list[NDArray]:
    """So that the drone does not jump where the clip loops. A repeated frame would seem frozen."""
    return [*frames, *frames[-2:0:-1]]


class Swarm:
    """Rendered drones, by default a tenth of the frame wide, before an unseen photo that pans."""

    def __init__(self) -> None:
        rng = np.random.default_rng(77)
        self._photos, sprites = split_photos([data() / "backgrounds"])[1], Sprites(rng, side=512)
        self.rooms = len(self._photos)
        self._drones = [sprites.draw(multirotor(rng, "hull"), True) for _ in range(8)]

    def shoot(
        self, size: tuple[int, int], drones: range, index: int, room: int = 0, span: int = 0
    ) -> tuple[NDArray, list[Box]]:
        (width, height), boxes = size, []
        photo, shift = self._photos[room], index * width // 640
        image = np.roll(cv2.resize(photo, size), shift, axis=1)
        for n in drones:
            sprite, angle = self._drones[n % 8], index / 10 + n
            zoom = (span or width / 10) / sprite.labels[0].box.size
            layer = cv2.resize(sprite.image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
            left = round(width * (0.07 + n % 4 * 0.24 + 0.03 * np.cos(angle)))
            top = round(height * (0.2 + n % 8 // 4 * 0.42 + 0.05 * np.sin(angle)))
            overlay(image, layer, left, top)
            boxes.append(sprite.labels[0].mapped(zoom, zoom, left, top).box)
        return decode_file(jpeg(image, 85)), boxes
