"""tracks.csv, which `track` and `locate` both write."""

from collections.abc import Iterable
from pathlib import Path

from uav_detect.io.csv_files import TRACK_COLUMNS, csv_rows, track_row
from uav_detect.offline import Result

TRACKS = "tracks.csv"


def write_tracks(folder: Path, results: Iterable[Result]) -> str:
    """Returns a summary."""
    frames, seen, ids = 0, 0, set[object]()
    with csv_rows(folder / TRACKS, TRACK_COLUMNS) as rows:
        for result in results:
            shot = result.shot
            if result.camera:
                found = [
                    track_row(shot.number, shot.stamp_ns, x.observation, x) for x in result.targets
                ]
            else:
                found = [
                    track_row(shot.number, shot.stamp_ns, x, None) for x in result.observations
                ]
            rows.writerows(found)
            frames, seen = frames + 1, seen + bool(found)
            ids.update(row[TRACK_COLUMNS.index("id")] for row in found)
    return f"{len(ids)} track{'s' * (len(ids) != 1)}, in {seen} of {frames} frames."
