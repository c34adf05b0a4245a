"""What one frame says for a track of our own model: its looks, and where and whether it moves."""

from uav_detect.detect.motion.change import Change, is_plain
from uav_detect.detect.scoring import SPECK_PX, ScoreWeights, Surroundings, logit
from uav_detect.frame import Frame, Image
from uav_detect.records import Box, Observation
from uav_detect.track.track import Track
from uav_detect.track.tuning import TUNING

_JITTER_PX = 1.5
_STOOD_OUT, _UNMISTAKABLE = 0.1, 0.98
_UNSUPPORTED, _LANDED = 2.0, 0.3
"""However it looks, the evidence of what lies still in clutter stays this far under `min_score`.

The second, for a track that has flown, keeps it but lets one that moves outrank it.
"""


class Evidence:
    """Of one frame. `present` is that frame, small and grey, with its step."""

    def __init__(
        self,
        weights: ScoreWeights,
        frame: Frame,
        change: Change | None,
        present: tuple[Image, int],
    ) -> None:
        self._weights, self._frame, self._change, self._present = weights, frame, change, present
        self._known: dict[Box, Surroundings] = {}

    def _around(self, box: Box) -> Surroundings:
        if box not in self._known:
            motion = self._change.evidence(box) if self._change else 0.0
            self._known[box] = Surroundings(motion, is_plain(*self._present, box))
        return self._known[box]

    def log_odds(self, found: Observation, verdict: float | None = None) -> float:
        return self._weights.log_odds(found, verdict, self._around(found.box))

    def handicap(self, box: Box, confirmed: bool = False) -> float | None:
        """How much less a box's evidence is worth here. None where it cannot confirm a track."""
        motion, plain = self._around(box)
        if box.size <= SPECK_PX and not confirmed:
            return 0.0 if plain else None
        if self._change and self._change.travels:
            return TUNING.camera_travels
        if motion > TUNING.moved / (1 + confirmed):
            return 0.0
        return TUNING.still_on_plain if plain else None

    def is_hit(self, found: Observation) -> bool:
        """A box in clutter in which nothing has changed shows the room, unless it looks right."""
        still = self.handicap(found.box, confirmed=True) is None
        least = TUNING.least_still_hit if still else TUNING.least_hit
        return self._frame.shows(found.box) and self.log_odds(found) > least

    def has_left(self, track: Track, found: Observation) -> bool:
        """Whether the box shows only the background, where the drone stood out a moment ago.

        One that stops takes many seconds to fade into the background.
        """
        if self._change is None or track.changed < _STOOD_OUT or found.score > _UNMISTAKABLE:
            return False
        return self._change.share_in(found.box) < _STOOD_OUT * track.changed

    def may_start(self, track: Track) -> bool:
        """A speck has no looks to go by, and may be a glint or a nail, so it must have moved."""
        moved = track.box.size > SPECK_PX or track.away_px > _JITTER_PX
        return moved and self.handicap(track.box) is not None

    def of(self, track: Track, min_score: float) -> float:
        """The log-odds that a track's hit in this frame is worth."""
        box, kept = track.box, track.flown and track.confirmed
        log_odds = self.log_odds(track.last, track.verdict) + TUNING.prior
        if (handicap := self.handicap(box, track.confirmed)) is None:
            return min(log_odds, logit(min_score) - (_LANDED if kept else _UNSUPPORTED))
        wider = Box.around(*box.centre, 1.1 * box.width, 1.1 * box.height)
        cut = wider.clipped(self._frame.width, self._frame.height).area < 0.999 * wider.area
        return log_odds if kept else log_odds - handicap - TUNING.at_the_edge * cut
