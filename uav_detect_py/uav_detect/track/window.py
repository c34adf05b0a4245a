"""Follows each drone in a crop, and searches a part of each frame for new ones."""

import itertools
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from uav_detect.detect.crops import window_around
from uav_detect.frame import Frame, Window
from uav_detect.records import Box, Observation
from uav_detect.settings import Settings
from uav_detect.track.sweep import everything, sweep
from uav_detect.track.tracks import ESTABLISHED, Track, assign

if TYPE_CHECKING:
    from uav_detect.detect.drone import DroneModel

_STILL_THERE = 0.1
"""A crop's score below which its box is not believed."""
_MEMORY = 0.96
"""What is left of a frame's evidence one frame later."""
_DOUBT = 4.0
"""Evidence that a new track must make up, so that one lucky frame is not enough."""
_HYSTERESIS = 1.0
_REMEMBERED_S = 1.5
"""For this long after it was lost, a drone that is found nearby gets its id back."""
_CANDIDATES = 4
"""Unreported tracks that are followed, and proposals that are examined in one frame."""


def _logit(score: float) -> float:
    score = min(max(score, 0.01), 0.999)
    return math.log(score / (1 - score))


class _Candidate(Track):
    """A track with the evidence, over its frames, that it is a drone and not a bird or a chair."""

    def __init__(self, first: Observation, stamp_ns: int) -> None:
        super().__init__(first, stamp_ns)
        self._evidence, self._frames = _logit(first.score) - _DOUBT, 1.0
        self.believed = False

    def see(self, observation: Observation, stamp_ns: int) -> None:
        super().see(observation, stamp_ns)
        self._evidence = _MEMORY * self._evidence + _logit(observation.score)
        self._frames = _MEMORY * self._frames + 1

    @property
    def belief(self) -> float:
        """The mean logit. A sum would count one mistake again in every frame that repeats it."""
        return self._evidence / self._frames

    def nearby(self, stamp_ns: int) -> Window:
        """Where to search when the drone was not in its crop."""
        box = self.predicted(stamp_ns)
        side, (x, y) = 160 * max(round(box.size / 45), 1), box.centre
        return Window(round(x - side / 2), round(y - side / 2), side, side, 160, 160)


class WindowTracker:
    def __init__(self, model: "DroneModel", ids: Iterator[int]) -> None:
        self._model, self._ids = model, ids
        self._tracks: list[_Candidate] = []
        self._sweep: Iterator[list[Window]] | None = None
        self._last_ns = 0

    def _tiles(self, frame: Frame, count: int) -> list[Window]:
        if self._sweep is None:
            self._sweep = sweep(frame.width, frame.height)
            return everything(frame.width, frame.height)
        return list(
            dict.fromkeys(x for group in itertools.islice(self._sweep, count) for x in group)
        )

    def update(self, frame: Frame, settings: Settings) -> list[Observation]:
        now, model = frame.stamp_ns, self._model
        followed = [
            x
            for x in self._tracks
            if x.unseen_s(now) <= settings.max_coast or x.seen_ns == self._last_ns
        ]
        idle = not any(track.believed for track in followed)
        most = 2 * settings.max_targets if self._sweep is None else _CANDIDATES
        tiles = self._tiles(frame, settings.search_tiles * (4 if idle else 1))
        windows = [window_around(track.predicted(now)) for track in followed]
        # One request for both, since the pixels may be in another process.
        images = frame.crop(windows + tiles)

        sightings = model.examine(frame, windows, images[: len(windows)])
        self._follow(followed, sightings, frame)
        proposals = model.propose(tiles, images[len(windows) :])
        missed = [track.nearby(now) for track in followed if track.id and track.seen_ns != now]
        if missed:
            proposals = model.propose(missed, frame.crop(missed)) + proposals
        self._adopt(proposals, frame, most)
        self._judge(frame, settings)
        self._last_ns = now
        return [
            track.report(now)
            for track in self._tracks
            if track.believed and track.unseen_s(now) <= settings.max_coast
        ]

    def _follow(self, tracks: list[_Candidate], sightings: list[Observation], frame: Frame) -> None:
        """Two crops that hold the same drone: it goes to the track that expected it there."""
        now, taken = frame.stamp_ns, list[Box]()
        pairs = [(t, x) for t, x in zip(tracks, sightings, strict=True) if x.score >= _STILL_THERE]
        pairs.sort(key=lambda pair: (not pair[0].believed, pair[0].distance(pair[1].box, now)))
        for track, found in pairs:
            box = found.box
            in_view = box.clipped(frame.width, frame.height).area > 0.25 * box.area
            rival = any(
                box.iou(other) > 0.5
                or (not track.believed and box.overlaps(other) and box.size < other.size)
                for other in taken
            )
            if in_view and not rival:
                track.see(found, now)
                taken.append(box)

    def _adopt(self, proposals: list[Observation], frame: Frame, most: int) -> None:
        now = frame.stamp_ns
        held = [track.last.box for track in self._tracks if track.seen_ns == now]

        def is_new(found: Observation) -> bool:
            return not any(
                found.box.overlaps(box) and found.box.size < 2 * box.size for box in held
            )

        found = self._model.verify(frame, filter(is_new, proposals), most)
        found = [x for x in found if x.score >= 0.3 and is_new(x)]
        spare = assign([track for track in self._tracks if track.seen_ns != now], found, now)
        self._tracks += [_Candidate(observation, now) for observation in spare]

    def _judge(self, frame: Frame, settings: Settings) -> None:
        now, needed = frame.stamp_ns, _logit(settings.min_score)
        kept: list[_Candidate] = []
        for track in sorted(
            self._tracks, key=lambda x: (not x.believed, x.seen_ns != now, -x.belief)
        ):
            box, seen = track.predicted(now), track.seen_ns == now
            memory = (
                settings.max_coast + _REMEMBERED_S
                if track.id and track.sightings >= ESTABLISHED
                else 0.1 * (track.sightings >= ESTABLISHED)
            )
            if not seen and track.unseen_s(now) > memory:
                continue
            part = any(
                other.believed
                and other.seen_ns == now
                and box.overlaps(other.last.box)
                and 2 * box.size < other.last.box.size
                for other in self._tracks
            )
            in_view = box.clipped(frame.width, frame.height).area > 0.25 * box.area
            room = sum(other.believed for other in kept) < settings.max_targets
            sure = track.belief >= needed - _HYSTERESIS * track.believed
            track.believed = (
                sure
                and room
                and in_view
                and not part
                and (seen or (track.believed and track.sightings >= ESTABLISHED))
            )
            if track.believed and not track.id:
                track.id = next(self._ids)
            if track.believed or sum(not other.believed for other in kept) < _CANDIDATES:
                kept.append(track)
        self._tracks = sorted(kept, key=lambda track: track.id)
