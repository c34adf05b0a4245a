"""A track with the evidence, over its frames, that it is a drone and not a bird or a chair."""

import math

from uav_detect.frame import Window
from uav_detect.records import Observation
from uav_detect.settings import Settings
from uav_detect.track.tracks import ESTABLISHED, Track

_MEMORY = 0.96
"""What is left of a frame's evidence one frame later."""
_DOUBT = 4.0
"""Evidence that a new track must make up, so that one lucky frame is not enough."""
_DETAILED_PX, _SPECK_BENEFIT, _DETAIL_DOUBT = 12, 1.0, 1.5
_HYSTERESIS = 1.0
_REMEMBERED_S = 1.5
"""For this long after it was lost, a drone that is found nearby gets its id back."""
_UNPROVEN_S = 0.1
_NEARBY = 160


def _logit(score: float) -> float:
    score = min(max(score, 0.01), 0.999)
    return math.log(score / (1 - score))


def _evidence(observation: Observation) -> float:
    """A speck can never be sure. Of a thing with detail to show, a middling score means clutter."""
    detail = min(max(observation.box.size / _DETAILED_PX - 1, 0.0), 1.0)
    return _logit(observation.score) + _SPECK_BENEFIT * (1 - detail) - _DETAIL_DOUBT * detail


class Candidate(Track):
    def __init__(self, first: Observation, stamp_ns: int) -> None:
        super().__init__(first, stamp_ns)
        self._evidence, self._frames = _evidence(first) - _DOUBT, 1.0
        self.believed = False

    def see(self, observation: Observation, stamp_ns: int) -> None:
        super().see(observation, stamp_ns)
        self._evidence = _MEMORY * self._evidence + _evidence(observation)
        self._frames = _MEMORY * self._frames + 1

    @property
    def belief(self) -> float:
        """The mean logit. A sum would count one mistake again in every frame that repeats it."""
        return self._evidence / self._frames

    def is_credible(self, stamp_ns: int, settings: Settings) -> bool:
        """Only a sighting can start a belief. A miss can keep one."""
        enough = self.belief >= _logit(settings.min_score) - _HYSTERESIS * self.believed
        return enough and (self.seen_ns == stamp_ns or self.believed)

    def is_forgotten(self, stamp_ns: int, settings: Settings) -> bool:
        memory_s = settings.max_coast + _REMEMBERED_S if self.id else _UNPROVEN_S
        return self.unseen_s(stamp_ns) > memory_s * (self.sightings >= ESTABLISHED)

    def nearby(self, stamp_ns: int) -> Window:
        """Where to search when the drone was not in its crop."""
        box = self.predicted(stamp_ns)
        side, (x, y) = _NEARBY * max(round(box.size / 45), 1), box.centre
        return Window(round(x - side / 2), round(y - side / 2), side, side, _NEARBY, _NEARBY)
