"""The whole-frame search, spread over frames so that none of them is slow."""

import itertools
from collections.abc import Iterator

from uav_detect.detect.pyramid import levels
from uav_detect.frame import Window

_TILE = (336, 208)
_COARSE_TILES = 4
"""A level of no more tiles than this is swept on every round. Finer ones take turns."""


def everything(width: int, height: int, min_size: int) -> list[Window]:
    return [tile for level in levels(width, height, *_TILE, min_size) for tile in level]


def sweep(width: int, height: int, min_size: int) -> Iterator[list[Window]]:
    """Endless groups of tiles, each about one tile's work. In a small frame, a third are empty."""
    pyramid = levels(width, height, *_TILE, min_size)
    coarse: list[list[Window]] = []
    for tile in (tile for level in pyramid if len(level) <= _COARSE_TILES for tile in level):
        if (
            coarse
            and sum(x.out_width * x.out_height for x in (*coarse[-1], tile))
            <= 1.2 * _TILE[0] * _TILE[1]
        ):
            coarse[-1].append(tile)
        else:
            coarse.append([tile])
    fine = itertools.cycle(
        [itertools.cycle(level) for level in pyramid if len(level) > _COARSE_TILES]
    )
    for index, group in enumerate(itertools.cycle(coarse)):
        yield group
        if index % 2:
            yield [next(level)] if (level := next(fine, None)) else []
