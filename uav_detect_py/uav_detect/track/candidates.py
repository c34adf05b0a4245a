"""A track with the evidence, over its frames, that it is a drone and not a bird or a chair."""

from uav_detect.detect.sifting import VERDICTS, logit
from uav_detect.frame import Window
from uav_detect.records import Observation
from uav_detect.settings import Settings
from uav_detect.track.tracks import ESTABLISHED, Track

_MEMORY = 0.96
"""What is left of a frame's evidence one frame later."""
_DOUBT = 3.0
"""Evidence that a new track must make up, so that one lucky frame is not enough."""
_DETAILED_PX, _SPECK_BENEFIT, _DETAIL_DOUBT = 12, 1.2, 1.5
_JUDGED_PX, _JUDGES_SHARE, _JUDGES_DOUBT = 6, 0.5, 2.0
"""From twice this size the judge has its full share. Of a speck, it can only say no."""
_BETWEEN_VERDICTS = {False: 4, True: 30}
"""In sightings, by whether the track is believed."""
_HOPELESS, _FAIR_TRIAL = 1.5, 3
"""A track this far short of belief, after this many sightings, is followed no longer."""
_HYSTERESIS = 1.5
_REMEMBERED_S = 1.5
"""For this long after it was lost, a drone that is found nearby gets its id back."""
_UNPROVEN_S = 0.1
_NEARBY = 160


def _detail(observation: Observation, from_px: float) -> float:
    return min(max(observation.box.size / from_px - 1, 0.0), 1.0)


def _evidence(observation: Observation) -> float:
    """A speck can never be sure. Of a thing with detail to show, a middling score means clutter."""
    detail = _detail(observation, _DETAILED_PX)
    return logit(observation.score) + _SPECK_BENEFIT * (1 - detail) - _DETAIL_DOUBT * detail


class Candidate(Track):
    def __init__(self, first: Observation, stamp_ns: int) -> None:
        super().__init__(first, stamp_ns)
        self._evidence, self._frames, self._doubt = _evidence(first), 1.0, _DOUBT
        self._verdict, self._verdicts, self._judged_at = 0.0, 0, 0
        self.believed = False

    def see(self, observation: Observation, stamp_ns: int) -> None:
        super().see(observation, stamp_ns)
        self._evidence = _MEMORY * self._evidence + _evidence(observation)
        self._frames, self._doubt = _MEMORY * self._frames + 1, _MEMORY * self._doubt

    @property
    def wants_verdict(self) -> bool:
        due = self.sightings - self._judged_at >= _BETWEEN_VERDICTS[self.believed]
        return due or not self._verdicts

    def hear(self, verdict: float) -> None:
        self._verdicts, self._judged_at = self._verdicts + 1, self.sightings
        self._verdict += (min(max(verdict, VERDICTS[0]), VERDICTS[1]) - self._verdict) / min(
            self._verdicts, 4
        )

    @property
    def promise(self) -> float:
        """The mean logit. A sum would count one mistake again in every frame that repeats it."""
        own, detail = self._evidence / self._frames, _detail(self.last, _JUDGED_PX)
        pull = detail * (self._verdict - _JUDGES_DOUBT - own) + (1 - detail) * min(self._verdict, 0)
        return own + _JUDGES_SHARE * pull if self._verdicts else own

    @property
    def belief(self) -> float:
        return self.promise - self._doubt / self._frames

    def is_credible(self, stamp_ns: int, settings: Settings) -> bool:
        """Only a sighting can start a belief. A miss can keep one."""
        enough = self.belief >= logit(settings.min_score) - _HYSTERESIS * self.believed
        return enough and (self.seen_ns == stamp_ns or self.believed)

    def is_forgotten(self, stamp_ns: int, settings: Settings) -> bool:
        tried = not self.id and self.sightings >= _FAIR_TRIAL
        if tried and self.promise < logit(settings.min_score) - _HOPELESS:
            return True
        memory_s = settings.max_coast + _REMEMBERED_S if self.id else _UNPROVEN_S
        return self.unseen_s(stamp_ns) > memory_s * (self.sightings >= ESTABLISHED)

    def nearby(self, stamp_ns: int) -> Window:
        """Where to search when the drone was not in its crop."""
        box = self.predicted(stamp_ns)
        side, (x, y) = _NEARBY * max(round(box.size / 45), 1), box.centre
        return Window(round(x - side / 2), round(y - side / 2), side, side, _NEARBY, _NEARBY)
