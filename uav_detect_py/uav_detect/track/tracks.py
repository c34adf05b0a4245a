"""One drone's box over time, and which new box belongs to which track."""

import math
from collections.abc import Sequence
from dataclasses import replace

from uav_detect.records import Box, Observation

_COAST_SLOWING_S = 0.3
"""A predicted box slows over this time, since a pixel velocity soon goes out of date."""
_SIZE_S, _VELOCITY_S = 0.3, 0.05
"""How long the size and the velocity are averaged over."""
ESTABLISHED = 3
"""A track with fewer sightings is not worth predicting."""


class Track:
    def __init__(self, first: Observation, stamp_ns: int) -> None:
        self.id = 0
        """0 until the track is reported."""
        self.last, self.seen_ns = first, stamp_ns
        self.sightings = 1
        self._velocity, self._size = (0.0, 0.0), (first.box.width, first.box.height)

    def unseen_s(self, stamp_ns: int) -> float:
        return (stamp_ns - self.seen_ns) * 1e-9

    def predicted(self, stamp_ns: int) -> Box:
        lead = _COAST_SLOWING_S * -math.expm1(-self.unseen_s(stamp_ns) / _COAST_SLOWING_S)
        (x, y), (vx, vy) = self.last.box.centre, self._velocity
        return Box.around(x + vx * lead, y + vy * lead, *self._size)

    def see(self, observation: Observation, stamp_ns: int) -> None:
        elapsed = max(self.unseen_s(stamp_ns), 1e-3)
        share = 1.0 if self.sightings == 1 else -math.expm1(-elapsed / _VELOCITY_S)
        (x, y), (old_x, old_y), (vx, vy) = (
            observation.box.centre,
            self.last.box.centre,
            self._velocity,
        )
        self._velocity = (
            vx + share * ((x - old_x) / elapsed - vx),
            vy + share * ((y - old_y) / elapsed - vy),
        )
        # A crop that followed each box's size would follow its mistakes into the clutter.
        share = max(-math.expm1(-elapsed / _SIZE_S) * observation.score, 1 / (self.sightings + 1))
        (width, height), box = self._size, observation.box
        self._size = (width + share * (box.width - width), height + share * (box.height - height))
        self.last, self.seen_ns = observation, stamp_ns
        self.sightings += 1

    def distance(self, box: Box, stamp_ns: int) -> float:
        """Under 1 where the box could be this drone's."""
        guess = self.predicted(stamp_ns)
        unseen = min(self.unseen_s(stamp_ns), 0.7)
        reach = max(guess.size, 40) * (1 + 4 * unseen) + 0.5 * math.hypot(*self._velocity) * unseen
        growth = abs(math.log((box.size + 8) / (guess.size + 8)))
        return math.hypot(math.dist(box.centre, guess.centre) / reach, growth / 0.9)

    def report(self, stamp_ns: int) -> Observation:
        if self.seen_ns == stamp_ns:
            return replace(self.last, id=self.id)
        return Observation(self.predicted(stamp_ns), self.last.score, self.id, measured=False)


def assign(
    tracks: Sequence[Track], found: Sequence[Observation], stamp_ns: int
) -> list[Observation]:
    """Gives each track its nearest box, established tracks first. Returns the boxes left over."""
    pairs = sorted(
        (track.sightings < ESTABLISHED, distance, which, index)
        for which, track in enumerate(tracks)
        for index, observation in enumerate(found)
        if (distance := track.distance(observation.box, stamp_ns)) < 1
    )
    free = dict(enumerate(found))
    for _, _, which, index in pairs:
        if index in free and tracks[which].seen_ns != stamp_ns:
            tracks[which].see(free.pop(index), stamp_ns)
    return list(free.values())
