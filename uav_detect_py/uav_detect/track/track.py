"""One thing over time: where its box will be, and the evidence that it is a drone."""

import math
from dataclasses import replace

from uav_detect.records import Array, Box, Observation
from uav_detect.track.box_filter import BoxFilter
from uav_detect.track.tuning import TUNING

ESTABLISHED = 3
"""With fewer hits, a track is predicted for no longer than it has been seen."""
_CROWDED_DOUBT, _CROWDED_SIGMA = 8.0, 0.3
"""Where two drones overlap, a box may be of either or of both."""
_PER_DOUBT = 10.0


def _with_sigmas_times(found: Observation, factor: float) -> Observation:
    """A box that the detector doubts errs by more, which the track's steadier score would hide."""
    look = found.appearance and found.appearance._replace(
        centre_sigma=factor * found.appearance.centre_sigma,
        scale_sigma=factor * found.appearance.scale_sigma,
    )
    return replace(found, appearance=look, box_sigma=factor * found.box_sigma)


class Track:
    def __init__(self, first: Observation, stamp_ns: int) -> None:
        self.id = 0
        """0 until it is first confirmed."""
        self.confirmed = self.crowded = False
        self.last, self.hits = first, 1
        self.born_ns = self.seen_ns = self.stamp_ns = stamp_ns
        self.filter = BoxFilter(first.box)
        self.changed = 0.0
        """The share of its last box that differed from the background."""
        self.verdict: float | None = None
        self.verified_ns = 0
        """The judge's mean logit, and when it last spoke."""
        self.flown, self.away_px, self._origin = False, 0.0, first.box.centre
        self._evidence, self._weighed_s, self._elapsed_s = 0.0, 0.0, 0.0
        self.weighings = 0

    @property
    def seen(self) -> bool:
        return self.seen_ns == self.stamp_ns

    @property
    def unseen_s(self) -> float:
        return (self.stamp_ns - self.seen_ns) * 1e-9

    @property
    def box(self) -> Box:
        return self.last.box if self.seen else self.filter.box

    @property
    def guesses(self) -> list[Box]:
        """Where to look: at the prediction and, after a jerk, where it was last seen too."""
        box = self.filter.box
        far = math.dist(box.centre, self.last.box.centre) > 0.3 * max(box.size, 40)
        return [box, self.last.box] if far else [box]

    def predict(self, stamp_ns: int, camera_motion: Array | None) -> None:
        self._elapsed_s, self.stamp_ns = (stamp_ns - self.stamp_ns) * 1e-9, stamp_ns
        self.filter.predict(self._elapsed_s, camera_motion)
        if camera_motion is not None and not self.flown:
            x, y, w = (camera_motion @ (*self._origin, 1)).tolist()
            self._origin = x / w, y / w

    def update(self, found: Observation) -> None:
        if not self.confirmed:
            self.filter.reopen_size()
        self.filter.update(found.box, _CROWDED_DOUBT if self.crowded else 1 / max(found.score, 0.3))
        self.last, self.seen_ns, self.hits = found, self.stamp_ns, self.hits + 1
        self.away_px = math.dist(found.box.centre, self._origin)
        self.flown |= self.confirmed and self.away_px > TUNING.flown * found.box.size

    def weigh(self, evidence: float) -> None:
        """Takes this frame's log-odds, which stand for the time since the last frame."""
        evidence = min(max(evidence, -TUNING.most_evidence), TUNING.most_evidence)
        self._weighed_s += self._elapsed_s * bool(self.weighings)
        self.weighings += 1
        # A young track has a plain mean, and an old one a fading one.
        share = max(1 / self.weighings, -math.expm1(-self._elapsed_s / TUNING.evidence_s))
        self._evidence += share * (evidence - self._evidence)

    @property
    def promise(self) -> float:
        """The log-odds that the track will reach if it goes on so."""
        return self._evidence + TUNING.hysteresis * self.confirmed

    @property
    def log_odds(self) -> float:
        return self.promise - TUNING.first_doubt * math.exp(-self._weighed_s / TUNING.doubt_s)

    def report(self, score: float) -> Observation:
        if not self.seen:
            return Observation(self.filter.box, score, self.id, measured=False)
        found = replace(self.last, id=self.id, score=score)
        if not self.crowded:
            return _with_sigmas_times(found, 1 + _PER_DOUBT * max(score - self.last.score, 0))
        look = found.appearance and found.appearance._replace(
            centre_sigma=_CROWDED_SIGMA * found.box.size, scale_sigma=_CROWDED_SIGMA
        )
        return replace(found, appearance=look, box_sigma=_CROWDED_SIGMA)
