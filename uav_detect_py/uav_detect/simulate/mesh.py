"""Triangle meshes, and the few solids that procedural models are put together from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache

import numpy as np

from uav_detect.records import Array

type Point = Sequence[float] | Array


class Paint(IntEnum):
    """Which entry of a palette colours a vertex."""

    BODY = 0
    FRAME = 1
    TRIM = 2
    DARK = 3
    METAL = 4
    GUARD = 5
    BLADE = 6
    BLUR = 7
    """A spinning propeller's disc: translucent, so it is drawn last."""


@dataclass(frozen=True)
class Mesh:
    """x is forward, y left and z up."""

    vertices: Array
    faces: Array
    paints: Array
    extent: Array | None = None
    """An airframe's length, width and height, with the discs that its propellers sweep."""
    fourfold: bool = False
    """Whether it has four rotors, one in each corner, so that its yaw has a meaning."""
    hubs: Array | None = None
    """Where propellers belong that the mesh lacks."""

    def fitted(self, extent: Point) -> "Mesh":
        """This airframe stretched to a length, width and height."""
        assert self.extent is not None
        return replace(
            self, vertices=self.vertices * (extent / self.extent), extent=np.asarray(extent)
        )


@cache
def _grid_faces(rings: int, sides: int) -> Array:
    corner = np.arange(rings * sides).reshape(rings, sides)
    a, b, c, d = corner[:-1, :-1], corner[:-1, 1:], corner[1:, 1:], corner[1:, :-1]
    return np.reshape(np.stack([a, b, c, a, c, d], axis=-1), (-1, 3))


@cache
def _circle(sides: int) -> Array:
    angles = (np.arange(sides + 1) + 0.5) * 2 * math.pi / sides
    return np.stack([np.cos(angles), np.sin(angles)], axis=1)


def _squared(values: Array, roundness: float) -> Array:
    return np.asarray(np.sign(values) * np.abs(values) ** roundness)


class Builder:
    """Collects solids into one mesh."""

    def __init__(self) -> None:
        self._grids: list[tuple[Array, Paint]] = []

    def blob(self, centre: Point, radii: Point, paint: Paint, roundness: float = 1.0) -> None:
        """A superellipsoid: an ellipsoid at roundness 1, and a box towards 0."""
        meridian = _squared(_circle(10)[2:8], roundness)
        around = _squared(_circle(12), roundness)
        grid = np.empty((6, 13, 3))
        grid[..., :2] = meridian[:, :1, None] * around
        grid[..., 2] = meridian[:, 1:]
        self._grids.append((grid * radii + centre, paint))

    def rod(
        self,
        start: Point,
        end: Point,
        radius: float,
        paint: Paint,
        taper: float = 1.0,
        flatness: float = 1.0,
        sides: int = 6,
    ) -> None:
        """A closed tube. `taper` scales its far end, and `flatness` its upright thickness."""
        x, y, z = (b - a for a, b in zip(start, end, strict=True))
        level, length = math.hypot(x, y), math.hypot(x, y, z) + 1e-12
        cos, sin = (x / level, y / level) if level > 1e-9 else (1.0, 0.0)
        rise = flatness / length
        axes = ((-sin, cos, 0.0), (-z * cos * rise, -z * sin * rise, level * rise))
        section = _circle(sides) @ axes * radius
        grid = np.multiply.outer((0.0, 1.0, taper, 0.0), section)
        self._grids.append((grid + np.array([start, start, end, end])[:, None], paint))

    def lathe(
        self,
        centre: Point,
        profile: Sequence[tuple[float, float]],
        paint: Paint,
        arc: tuple[float, float] = (0.0, 2 * math.pi),
    ) -> None:
        """A profile of (radius, height) points, swept about the upright axis."""
        angles = np.linspace(*arc, 17)
        radii, heights = np.array(profile).T[:, :, None]
        grid = np.empty((len(profile), 17, 3))
        grid[..., 0], grid[..., 1] = radii * np.cos(angles), radii * np.sin(angles)
        grid[..., 2] = heights
        self._grids.append((grid + centre, paint))

    def mesh(self, swept: Array | None = None, fourfold: bool = False) -> Mesh:
        """The solids, centred on their bounding box, which also holds the `swept` points."""
        grids = sorted(self._grids, key=lambda entry: entry[1])
        counts = [grid.shape[0] * grid.shape[1] for grid, _ in grids]
        starts = np.cumsum([0, *counts])
        vertices = np.concatenate([grid.reshape(-1, 3) for grid, _ in grids])
        faces = np.concatenate(
            [_grid_faces(*grid.shape[:2]) + starts[i] for i, (grid, _) in enumerate(grids)]
        )
        reach = vertices if swept is None else np.concatenate([vertices, swept])
        low, high = reach.min(axis=0), reach.max(axis=0)
        paints = np.repeat([paint for _, paint in grids], counts)
        return Mesh(vertices - (low + high) / 2, faces, paints, high - low, fourfold)
