"""Which of the drones is the main target."""

import math
from collections.abc import Collection, Sequence

from uav_detect.detect.scoring import SURE
from uav_detect.records import Observation
from uav_detect.track.tuning import TUNING

_SPECK_PX = 8
"""Nothing this small can be told from a glint, so it is always doubtful beside a plain drone."""
_BETTER = 0.15


class MainTarget:
    """It stays the same drone until that is lost, or is doubtful while another is sure."""

    def __init__(self) -> None:
        self.id = self._selected = self._stamp_ns = 0
        self._scores: dict[int, float] = {}

    def select(self, key: int) -> None:
        """The user's choice, which no better track takes away."""
        self.id = self._selected = key

    def update(
        self, seen: Sequence[Observation], alive: Collection[int], stamp_ns: int, doubtful: float
    ) -> None:
        """`alive` are the ids that are not lost. A mean score under `doubtful` is so."""
        share = -math.expm1(-max(stamp_ns - self._stamp_ns, 0) * 1e-9 / TUNING.evidence_s)
        scores = {key: x for key, x in self._scores.items() if key in alive}
        for x in seen:
            scores[x.id] = x.score + (1 - share) * (scores.get(x.id, x.score) - x.score)
        self._scores, self._stamp_ns = scores, stamp_ns

        best = max(
            seen, key=lambda x: (x.box.size > _SPECK_PX, x.measured, scores[x.id]), default=None
        )
        main = next((x for x in seen if x.id == self.id), None)
        if self.id not in alive:
            self.id = best.id if best else 0
        elif best and main and self.id != self._selected:
            dwarfed = main.box.size <= _SPECK_PX < best.box.size / 3
            outscored = scores[main.id] < doubtful and scores[best.id] > max(
                SURE, scores[main.id] + _BETTER
            )
            if dwarfed or (outscored and best.measured):
                self.id = best.id
