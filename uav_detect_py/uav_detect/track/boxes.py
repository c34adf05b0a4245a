"""Ids for boxes that were found in each frame on its own."""

import itertools
from collections.abc import Iterator, Sequence

from uav_detect.records import Observation
from uav_detect.settings import Settings
from uav_detect.track.tracks import ESTABLISHED, Track, assign


class BoxTracker:
    def __init__(self, ids: Iterator[int] | None = None) -> None:
        self._tracks: list[Track] = []
        self._ids = ids or itertools.count(1)

    def update(
        self, found: Sequence[Observation], stamp_ns: int, settings: Settings
    ) -> list[Observation]:
        """A sure box is reported at once, a doubtful one when it has lasted."""
        found = sorted(found, key=lambda x: -x.score)[: 4 * settings.max_targets]
        spare = assign(self._tracks, found, stamp_ns)
        self._tracks = [
            track
            for track in self._tracks
            if track.unseen_s(stamp_ns) <= settings.max_coast * (track.sightings >= ESTABLISHED)
        ]
        for observation in spare:
            repeated = any(
                observation.box.iou(track.predicted(stamp_ns)) > 0.5 for track in self._tracks
            )
            if observation.score >= settings.min_score / 2 and not repeated:
                self._tracks.append(Track(observation, stamp_ns))
        del self._tracks[settings.max_targets :]
        for track in self._tracks:
            if not track.id and (
                track.last.score >= settings.min_score or track.sightings >= ESTABLISHED
            ):
                track.id = next(self._ids)
        return [track.report(stamp_ns) for track in self._tracks if track.id]
