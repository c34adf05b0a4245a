"""Rendered drones that a real, travelling camera seems to follow."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from uav_detect.frame import Image
from uav_detect.geometry.view import view_from_body
from uav_detect.io.images import decode_file, jpeg
from uav_detect.io.sources import Shot
from uav_detect.records import Box
from uav_detect.simulate.imaging import overlay
from uav_detect.simulate.mesh import Paint
from uav_detect.simulate.multirotors import multirotor
from uav_detect.simulate.renderer import Renderer, random_finish

STYLES = ("hull", "toy", "frame", "folding", "board", "shell")
SIDE = 256


def flown_into(shots: list[Shot]) -> Iterator[tuple[list[Shot], dict[int, list[Box]]]]:
    """For each style, the clip with a drone that nearly keeps its place in the picture."""
    renderer = Renderer(SIDE)
    for seed, style in enumerate(STYLES):
        rng = np.random.default_rng([2027, seed])
        mesh, finish = multirotor(rng, style), random_finish(rng)
        place, span = rng.uniform(0.3, 0.7, 2), rng.uniform(0.1, 0.2)
        phases, drift = rng.uniform(0, 2 * np.pi, 6), (0.005, 0.06)[seed % 2]
        distance, flown, boxes = 8 * mesh.extent.max(), [], {}
        for shot in shots:
            image: Image = shot.pixels().copy()
            waves = np.sin(phases + shot.stamp_ns * 1e-9 * np.array([1.1, 0.8, 2.3, 1.7, 0.4, 0.5]))
            up = np.array([0.1 * waves[2], -1, -0.15 + 0.1 * waves[3]])
            rotation = view_from_body(*up / np.linalg.norm(up), phases[0] + 0.5 * waves[4])
            layer, focal = renderer.draw(mesh, finish, rotation, distance)
            side = round(span * image.shape[1] * (1 + 0.1 * waves[5]))
            left, top = ((place + drift * waves[:2]) * image.shape[1::-1] - side / 2).astype(int)
            small = cv2.resize(layer, (side, side), interpolation=cv2.INTER_AREA)
            overlay(image, cv2.GaussianBlur(small, (0, 0), 0.7), left, top)
            points = mesh.vertices[mesh.paints != Paint.BLUR] @ rotation.T
            pixels = (focal * points[:, :2] / (points[:, 2:] + distance) / SIDE + 0.5) * side
            boxes[shot.number] = [Box.bounding(pixels + np.array([left, top]) - 0.5)]
            flown.append(replace(shot, pixels=partial(decode_file, jpeg(image, 70))))
        yield flown, boxes
