"""The one tracker: predict, associate, confirm. Every detector's boxes go through it."""

import itertools
from collections.abc import Callable, Iterable, Iterator

from uav_detect.detect.scoring import logit, sigmoid
from uav_detect.records import Array, Box, Observation
from uav_detect.settings import Settings
from uav_detect.track.track import ESTABLISHED, Track
from uav_detect.track.tuning import TUNING

_MOST_TENTATIVE = 6
_CROWDED = 0.15
"""The share of a box that another drone must cover to confuse it."""
_HOPELESS = 2.5
"""A tentative track whose evidence is this far short is dropped."""


class Tracks:
    """A track is *tentative*, *confirmed*, *coasting* through a miss, or *lost* but for its id.

    A `trusted` detector's word is taken: its boxes need no evidence but their own scores. Other
    tracks are confirmed only once they are weighed, and wait for that as long as a lost one.
    """

    def __init__(self, trusted: bool, ids: Iterator[int] | None = None) -> None:
        self.tracks: list[Track] = []
        self._lost: list[Track] = []
        self._trusted, self._ids, self._stamp_ns = trusted, ids or itertools.count(1), 0
        self._scores: dict[Track, float] = {}

    def step(
        self, found: Iterable[Observation], stamp_ns: int, settings: Settings
    ) -> list[Observation]:
        """All of one frame, for a detector that searches the whole of each."""
        self.predict(stamp_ns, None)
        best = sorted(found, key=lambda x: -x.score)[: 4 * settings.max_targets]
        self.start(x for x in self.associate(best) if x.score >= settings.min_score / 2)
        for track in self.tracks:
            if track.seen:
                track.weigh(logit(track.last.score))
        self.settle(settings)
        return self.report()

    def predict(self, stamp_ns: int, camera_motion: Array | None) -> None:
        self._stamp_ns = stamp_ns
        for track in self.tracks + self._lost:
            track.predict(stamp_ns, camera_motion)
        boxes = {x: x.filter.box for x in self.tracks if x.confirmed}
        for track, box in boxes.items():
            track.crowded = any(
                x is not track and box.iou(y) and box.intersection(y).area > _CROWDED * box.area
                for x, y in boxes.items()
            )

    def associate(
        self,
        found: Iterable[Observation],
        among: Iterable[Track] | None = None,
        barred: Callable[[Track, Observation], bool] = lambda *_: False,
    ) -> list[Observation]:
        """Gives each unseen track its nearest box, confirmed ones first. Returns the boxes left."""
        free = dict(enumerate(found))
        waiting = [x for x in (self.tracks if among is None else among) if not x.seen]
        pairs = sorted(
            (not track.confirmed, track.hits < ESTABLISHED, distance + track.unseen_s, which, index)
            for which, track in enumerate(waiting)
            for index, observation in free.items()
            if (distance := track.filter.distance(observation.box)) < TUNING.gate
            and not barred(track, observation)
        )
        for *_, which, index in pairs:
            if index in free and not waiting[which].seen:
                waiting[which].update(free.pop(index))
        return list(free.values())

    def start(self, found: Iterable[Observation]) -> None:
        for each in found:
            if all(each.box.iou(track.box) < 0.5 for track in self.tracks):
                self.tracks.append(Track(each, self._stamp_ns))

    def _is_credible(self, track: Track, settings: Settings) -> bool:
        """Only a hit changes a track's state, so that a drone coasts for all of `max_coast`."""
        if not track.seen:
            return track.confirmed
        if self._trusted:
            sure = track.last.score >= settings.min_score
            return track.confirmed or sure or track.hits >= ESTABLISHED
        return track.weighings > 0 and track.log_odds >= logit(settings.min_score)

    def _is_alive(self, track: Track, settings: Settings) -> bool:
        if track.confirmed or self._trusted:
            return track.unseen_s <= settings.max_coast
        if not track.weighings:
            return track.unseen_s <= TUNING.lost_s
        hopeful = track.weighings < 2 or track.promise > logit(settings.min_score) - _HOPELESS
        return hopeful and track.unseen_s <= TUNING.tentative_s * (track.hits > 1)

    def _is_spare(self, track: Track, drones: list[Track]) -> bool:
        """Whether it is a part of one of these drones, or a second track on one."""
        box = track.box
        return not self._trusted and any(
            other.seen
            and box.overlaps(other.box)
            and (not track.id or 2 * box.size < other.box.size)
            for other in drones
        )

    def settle(self, settings: Settings, in_view: Callable[[Box], bool] = lambda _: True) -> None:
        """Decides each track's state, once the frame's boxes and evidence are in."""
        alive = [x for x in self.tracks if self._is_alive(x, settings) and in_view(x.box)]
        self._lost = [
            x
            for x in self._lost + [x for x in self.tracks if x.id and x not in alive]
            if x.unseen_s <= settings.max_coast + TUNING.lost_s
        ]
        drones: list[Track] = []
        tentative: list[Track] = []
        for track in sorted(alive, key=lambda x: (-x.log_odds, -x.box.size)):
            track.confirmed = (
                len(drones) < settings.max_targets
                and self._is_credible(track, settings)
                and not self._is_spare(track, drones)
            )
            (drones if track.confirmed else tentative).append(track)
        for track in [x for x in drones if not x.id]:
            track.id = self._inherited_id(track, drones, tentative) or next(self._ids)
        tentative.sort(key=lambda x: -x.promise)
        room = 3 * settings.max_targets if self._trusted or not drones else 0
        self.tracks = sorted(drones + tentative[: max(room, _MOST_TENTATIVE)], key=lambda x: x.id)

    def _inherited_id(self, track: Track, *groups: list[Track]) -> int:
        """Of the nearest missing drone that could have come here, whose own track then ends."""
        heirs = [
            (distance, index, group)
            for group in (*groups, self._lost)
            for index, other in enumerate(group)
            if other.id and other.seen_ns < track.born_ns
            if (distance := other.filter.distance(track.box)) < TUNING.gate
        ]
        if not heirs:
            return 0
        _, index, group = min(heirs, key=lambda x: x[0])
        return group.pop(index).id

    def report(self) -> list[Observation]:
        """A coasting track keeps the score of its last hit."""
        self._scores = {
            x: (x.last.score if self._trusted else sigmoid(x.log_odds))
            if x.seen
            else self._scores.get(x, x.last.score)
            for x in self.tracks
            if x.confirmed
        }
        return [
            track.report(score)
            for track, score in self._scores.items()
            if track.hits >= ESTABLISHED
            or track.stamp_ns - track.seen_ns <= track.seen_ns - track.born_ns
        ]
