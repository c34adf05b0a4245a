"""The whole-frame search, spread over frames so that none of them is slow."""

import itertools
from collections.abc import Iterator, Sequence

from uav_detect.detect.motion.change import Change
from uav_detect.detect.pyramid import levels
from uav_detect.frame import Window
from uav_detect.records import Box

_TILE = (336, 208)
_NEARBY_PX = 160
_FOLLOWING_S, _UNCHANGED_S = 0.06, {False: 0.06, True: 0.25}
"""The least time between searches while a drone is followed, and of tiles with no change."""
_COARSE_TILES = 4
"""A level of no more tiles than this is swept on every round. Finer ones take turns."""


def everything(width: int, height: int, min_size: int) -> list[Window]:
    return [tile for level in levels(width, height, *_TILE, min_size) for tile in level]


def sweep(width: int, height: int, min_size: int) -> Iterator[list[Window]]:
    """Endless groups of tiles, each about one tile's work."""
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
        if index % 2 and (level := next(fine, None)):
            yield [next(level)]


def tile_around(box: Box) -> Window:
    """Where to search for a drone that was not in its crop."""
    side, (x, y) = _NEARBY_PX * max(round(box.size / 45), 1), box.centre
    return Window(round(x - side / 2), round(y - side / 2), side, side, _NEARBY_PX, _NEARBY_PX)


class TileScheduler:
    """The first frame is searched whole. After it, tiles in which nothing changed can wait."""

    def __init__(self, width: int, height: int, min_size: int) -> None:
        self._first, self._sweep = (
            everything(width, height, min_size),
            sweep(width, height, min_size),
        )
        self._searched_ns = self._unchanged_ns = 0
        self.due = True
        """Whether it was time to search in the last frame."""

    def tiles(
        self, stamp_ns: int, change: Change | None, held: Sequence[Box], count: int, following: bool
    ) -> list[Window]:
        """At most `count` groups, or four times that with no drone. `held` boxes are followed."""
        self.due = not following or stamp_ns - self._searched_ns >= _FOLLOWING_S * 1e9
        if not self.due:
            return []
        self._searched_ns, first, self._first = stamp_ns, self._first, []
        if first:
            return first
        tiles = dict.fromkeys(
            itertools.chain(*itertools.islice(self._sweep, count * (1 if following else 4)))
        )
        if change is None or stamp_ns - self._unchanged_ns >= _UNCHANGED_S[following] * 1e9:
            self._unchanged_ns = stamp_ns
            return list(tiles)
        return [x for x in tiles if change.touches(Box(*x[:4]), held)]
