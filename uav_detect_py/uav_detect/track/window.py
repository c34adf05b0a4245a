"""Follows each drone in a crop, and searches a part of each frame for new ones."""

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING

from uav_detect.detect.crops import window_around
from uav_detect.detect.sifting import NEAR_PX, distinct, unlike
from uav_detect.frame import Frame, Window
from uav_detect.records import Box, Observation
from uav_detect.settings import Settings
from uav_detect.track.candidates import Candidate
from uav_detect.track.dismissals import Dismissals
from uav_detect.track.sweep import everything, sweep
from uav_detect.track.tracks import assign

if TYPE_CHECKING:
    from uav_detect.detect.drone import DroneModel

_STILL_THERE = 0.06
"""A crop's score below which its box is not used."""
_WORTH_FOLLOWING = 0.2
_PLAIN = 0.5
"""While every drone is in its crop, weaker proposals are left alone."""
_SPECK_PX = 16
"""A speck's score flickers, so it is never dismissed."""
_CANDIDATES = 4
"""Unreported tracks that are followed, and proposals that are examined in one frame."""


def _least(found: Observation, usual: float, eager: bool = True) -> float:
    """The follow network doubts a near drone before clutter, which the judge may yet pass."""
    return usual / 2 if eager and found.box.size > NEAR_PX else usual


def _windows(tracks: list[Candidate], now: int) -> list[Window]:
    return [window_around(track.predicted(now)) for track in tracks]


class WindowTracker:
    def __init__(self, model: "DroneModel") -> None:
        self._model, self._ids = model, itertools.count(1)
        self.reset()

    def reset(self) -> None:
        self._tracks: list[Candidate] = []
        self._dismissals = Dismissals()
        self._sweep: Iterator[list[Window]] | None = None
        self._last_ns, self._unfinished, self.restarted = 0, False, True

    def update(self, frame: Frame, settings: Settings) -> list[Observation]:
        now, self.restarted = frame.stamp_ns, self._sweep is None
        drones = [track for track in self._followed(now, settings) if track.believed]
        self._follow(drones, self._model.examine(frame, _windows(drones, now)), frame)
        self._unfinished = True
        if not drones or any(track.seen_ns != now for track in drones):
            self.finish(frame, settings)
        return [
            x.report(now)
            for x in self._tracks
            if x.believed and x.unseen_s(now) <= settings.max_coast
        ]

    def finish(self, frame: Frame, settings: Settings) -> None:
        """Looks for other drones, which nobody who follows the known ones should wait for."""
        if not self._unfinished:
            return
        now, model, self._unfinished = frame.stamp_ns, self._model, False
        followed = self._followed(now, settings)
        doubtful = [track for track in followed if not track.believed]
        missed = [x.nearby(now) for x in followed if x.believed and x.seen_ns != now]
        idle = doubtful == followed
        eager = idle or bool(missed)
        most = 2 * settings.max_targets if self._sweep is None else _CANDIDATES if eager else 2
        tiles = self._tiles(frame, settings.search_tiles * (4 if idle else 1)) + missed
        windows = _windows(doubtful, now)
        # One request for both, since the pixels may be in another process.
        images = frame.crop(windows + tiles)
        self._follow(doubtful, model.examine(frame, windows, images[: len(windows)]), frame)
        proposals = (
            x
            for x in model.propose(tiles, images[len(windows) :], hints=eager)
            if (eager or x.score >= _PLAIN) and (missed or not self._dismissals.covers(x, now))
        )
        self._adopt(proposals, frame, most, eager)
        waiting = [x for x in self._tracks if x.seen_ns == now and x.wants_verdict]
        verdicts = model.judge(frame, [x.last.box for x in waiting])
        for track, verdict in zip(waiting, verdicts, strict=False):
            track.hear(verdict)
        self._believe(frame, settings)
        self._last_ns = now

    def _followed(self, now: int, settings: Settings) -> list[Candidate]:
        return [
            x
            for x in self._tracks
            if x.unseen_s(now) <= settings.max_coast or x.seen_ns == self._last_ns
        ]

    def _held(self, now: int) -> list[Box]:
        return [track.last.box for track in self._tracks if track.seen_ns == now]

    def _tiles(self, frame: Frame, count: int) -> list[Window]:
        if self._sweep is None:
            self._sweep = sweep(frame.width, frame.height, self._model.min_size)
            return everything(frame.width, frame.height, self._model.min_size)
        groups = filter(None, self._sweep) if count > 1 else self._sweep
        return list(dict.fromkeys(itertools.chain(*itertools.islice(groups, count))))

    def _follow(self, tracks: list[Candidate], sightings: list[Observation], frame: Frame) -> None:
        """Where two crops hold the same drone, it goes to the track that expected it there."""
        now = frame.stamp_ns
        taken = self._held(now)
        claims = sorted(
            (not track.believed, track.distance(found.box, now), index)
            for index, (track, found) in enumerate(zip(tracks, sightings, strict=True))
            if found.score >= _least(found, _STILL_THERE) and frame.shows(found.box)
        )
        for _, distance, index in claims:
            box = sightings[index].box
            if distance < 1 and all(box.iou(other) < 0.5 for other in taken):
                tracks[index].see(sightings[index], now)
                taken.append(box)

    def _adopt(
        self, proposals: Iterator[Observation], frame: Frame, most: int, eager: bool
    ) -> None:
        now = frame.stamp_ns
        held = self._held(now)

        def is_new(found: Observation) -> bool:
            """A much larger box may be the whole of a drone whose part is being followed."""
            return not any(found.box.overlaps(x) and found.box.size < 2 * x.size for x in held)

        chosen = unlike(filter(is_new, proposals), most)
        found = distinct(self._model.look_at(frame, chosen))
        self._dismissals.add([x for x in chosen if x.box.size >= _SPECK_PX], now, eager)
        found = [x for x in found if x.score >= _least(x, _WORTH_FOLLOWING, eager) and is_new(x)]
        spare = assign([track for track in self._tracks if track.seen_ns != now], found, now)
        self._tracks += [Candidate(observation, now) for observation in spare]

    def _believe(self, frame: Frame, settings: Settings) -> None:
        now, drones, doubtful = frame.stamp_ns, list[Candidate](), list[Candidate]()
        wholes = [x.last.box for x in self._tracks if x.believed and x.seen_ns == now]
        for track in sorted(
            self._tracks, key=lambda x: (not x.believed, x.seen_ns != now, -x.promise)
        ):
            if track.is_forgotten(now, settings):
                continue
            box = track.predicted(now)
            part = any(box.overlaps(x) and 2 * box.size < x.size for x in wholes)
            repeat = not track.believed and any(
                box.overlaps(x) and box.size < 2 * x.size for x in wholes
            )
            room = len(drones) < settings.max_targets
            track.believed = (
                room
                and frame.shows(box)
                and not (part or repeat)
                and track.is_credible(now, settings)
            )
            if track.believed and not track.id:
                track.id = next(self._ids)
            (drones if track.believed else doubtful).append(track)
        self._tracks = sorted(drones + doubtful[:_CANDIDATES], key=lambda track: track.id)
