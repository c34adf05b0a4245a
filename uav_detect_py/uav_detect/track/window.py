"""Follows each drone in a crop, and searches a part of each frame for new ones."""

import itertools
from typing import TYPE_CHECKING

from uav_detect.detect.motion.background import Background
from uav_detect.detect.motion.change import Change
from uav_detect.detect.scoring import SURE, logit, nms, wholes
from uav_detect.frame import Frame
from uav_detect.records import Box, Observation
from uav_detect.settings import Settings
from uav_detect.track.evidence import Evidence
from uav_detect.track.search.clutter_map import ClutterMap
from uav_detect.track.search.scheduler import TileScheduler, tile_around
from uav_detect.track.track import Track
from uav_detect.track.tracks import Tracks
from uav_detect.track.tuning import TUNING

if TYPE_CHECKING:
    from uav_detect.detect.drone import DroneModel

_PROPOSALS, _BLOBS = 4, 3
"""The most that are looked at in one frame."""
_PLAIN = 0.3
"""While every drone is in its crop, weaker proposals are left alone."""
_VERIFY_EVERY_S = {False: 0.15, True: 1.0}
"""By whether the track is confirmed."""


class WindowTracker:
    def __init__(self, model: "DroneModel") -> None:
        self._model, self._ids = model, itertools.count(1)
        self.reset()

    def reset(self) -> None:
        self._tracks, self._clutter = Tracks(False, self._ids), ClutterMap()
        self._background: Background | None = None
        self._change: Change | None = None
        self._unfinished, self.restarted = False, True

    def update(self, frame: Frame, settings: Settings) -> list[Observation]:
        self.restarted = self._background is None
        if self._background is None:
            self._background = Background(frame.width, frame.height)
            self._scheduler = TileScheduler(frame.width, frame.height, self._model.min_size)
        drones = [x for x in self._tracks.tracks if x.confirmed]
        self._change = change = self._background.update(frame, [x.box for x in drones])
        self._evidence = Evidence(self._model.weights, frame, change, self._background.present)
        self._tracks.predict(frame.stamp_ns, change.camera_motion if change else None)
        self._follow(drones, frame)
        self._weighed = [x for x in drones if x.seen]
        for track in self._weighed:
            track.weigh(self._evidence.of(track, settings.min_score))
        self._unfinished = True
        if not drones or any(not x.seen or x.log_odds < logit(settings.min_score) for x in drones):
            self.finish(frame, settings)
        return self._tracks.report()

    def finish(self, frame: Frame, settings: Settings) -> None:
        """Looks for other drones, which nobody who follows the known ones should wait for."""
        if not self._unfinished:
            return
        self._unfinished, tracks = False, self._tracks
        waiting = [
            x for x in tracks.tracks if not x.weighings and self._evidence.handicap(x.box) is None
        ]
        self._follow([x for x in tracks.tracks if not x.confirmed and x not in waiting], frame)
        found = self._search(frame, settings)
        # In clutter, a missing drone must not be given whatever is nearest.
        sure = [
            x
            for x in found
            if self._evidence.log_odds(x) >= logit(settings.min_score)
            and self._evidence.handicap(x.box) is not None
        ]
        left = tracks.associate(sure, None, self._evidence.has_left) + [
            x for x in found if x not in sure
        ]
        tracks.start(tracks.associate(left, (x for x in tracks.tracks if not x.confirmed)))
        self._verify(frame, settings)
        for track in tracks.tracks:
            if track in self._weighed:
                continue
            if track.seen and (track.weighings or self._evidence.may_start(track)):
                track.weigh(self._evidence.of(track, settings.min_score))
            elif track.weighings:
                track.weigh(TUNING.miss)
        for track in tracks.tracks:
            if track.seen and self._change:
                track.changed = self._change.share_in(track.box)
        tracks.settle(settings, frame.shows)

    def _hits(self, frame: Frame, guesses: list[Box]) -> list[Observation]:
        """What is at these places, but for what is no drone or is already followed."""
        held = [x.box for x in self._tracks.tracks if x.seen]
        return [
            x
            for x in wholes(self._model.refine(frame, guesses, self._change))
            if self._evidence.is_hit(x)
            and not any(x.box.overlaps(box) and x.box.size < 1.6 * box.size for box in held)
        ]

    def _follow(self, tracks: list[Track], frame: Frame) -> None:
        guesses = [x for track in tracks for x in track.guesses]
        # A doubtful box may have spread into the clutter. What moves there is a fresh start.
        doubtful = [x.box for x in tracks if x.last.score < SURE]
        if doubtful and self._change:
            blobs = self._change.blobs(4 * _BLOBS)
            guesses += [x for x in blobs if any(0.2 < x.iou(y) < 0.8 for y in doubtful)][:_BLOBS]
        if guesses:
            self._tracks.associate(self._hits(frame, guesses), tracks, self._evidence.has_left)

    def _search(self, frame: Frame, settings: Settings) -> list[Observation]:
        now, change, tracks = frame.stamp_ns, self._change, self._tracks.tracks
        held = [x.box for x in tracks if x.seen]
        missed = [x.box for x in tracks if x.confirmed and not x.seen]
        following = any(x.confirmed for x in tracks)
        tiles = self._scheduler.tiles(now, change, held, settings.search_tiles, following)
        tiles += map(tile_around, missed)
        eager = bool(missed) or not following

        def is_new(proposal: Observation) -> bool:
            box = proposal.box
            known = any(box.overlaps(x) and box.size < 1.6 * x.size for x in held)
            if known or change is None:
                return not known
            dismissed = not missed and self._clutter.covers(proposal, now)
            return not dismissed and self._evidence.handicap(box) is not None

        most = 2 * settings.max_targets if self.restarted else _PROPOSALS
        proposals = self._model.propose(frame, tiles, change, weak=eager)[: 3 * most]
        proposals = nms((x for x in proposals if (eager or x.score > _PLAIN) and is_new(x)), most)
        if change and (eager or tiles or self._scheduler.due):
            blobs = (Observation(x, change.evidence(x)) for x in change.blobs(4 * _BLOBS))
            moving = (x for x in blobs if x.score > TUNING.moved and is_new(x))
            proposals = nms(itertools.chain(proposals, moving), len(proposals) + _BLOBS)
        self._clutter.add(proposals, now, hurried=eager)
        return self._hits(frame, [x.box for x in proposals]) if proposals else []

    def _verify(self, frame: Frame, settings: Settings) -> None:
        """The judge is slow, so it is asked only now and then, and only where it matters."""
        due = [
            x
            for x in self._tracks.tracks
            if x.seen
            and (
                x.verdict is None
                or frame.stamp_ns - x.verified_ns > _VERIFY_EVERY_S[x.confirmed] * 1e9
            )
            and (x.confirmed or self._evidence.may_start(x))
        ]
        for track, verdict in zip(
            due, self._model.verify(frame, [x.box for x in due]), strict=True
        ):
            if verdict is not None:
                track.verdict = verdict if track.verdict is None else (track.verdict + verdict) / 2
                track.verified_ns = frame.stamp_ns
