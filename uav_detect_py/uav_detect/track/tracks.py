"""One drone's box over time, and which new box belongs to which track."""

import math
from collections.abc import Sequence
from dataclasses import replace

from uav_detect.records import Box, Observation

_COAST_SLOWING_S = 0.3
"""A predicted box slows over this time, since a pixel velocity soon goes out of date."""
ESTABLISHED = 3
"""A track with fewer sightings is not worth predicting."""


class Track:
    def __init__(self, first: Observation, stamp_ns: int) -> None:
        self.id = 0
        """0 until the track is reported."""
        self.last, self.seen_ns = first, stamp_ns
        self.sightings = 1
        self._velocity = (0.0, 0.0)

    def unseen_s(self, stamp_ns: int) -> float:
        return (stamp_ns - self.seen_ns) * 1e-9

    def predicted(self, stamp_ns: int) -> Box:
        lead = _COAST_SLOWING_S * -math.expm1(-self.unseen_s(stamp_ns) / _COAST_SLOWING_S)
        left, top, width, height = self.last.box
        return Box(left + self._velocity[0] * lead, top + self._velocity[1] * lead, width, height)

    def see(self, observation: Observation, stamp_ns: int) -> None:
        elapsed = max(self.unseen_s(stamp_ns), 1e-3)
        share = 1.0 if self.sightings == 1 else -math.expm1(-elapsed / 0.05)
        (x, y), (old_x, old_y), (vx, vy) = (
            observation.box.centre,
            self.last.box.centre,
            self._velocity,
        )
        self._velocity = (
            vx + share * ((x - old_x) / elapsed - vx),
            vy + share * ((y - old_y) / elapsed - vy),
        )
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
