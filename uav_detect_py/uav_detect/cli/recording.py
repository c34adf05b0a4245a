"""A command's input: images, someone else's boxes, or both."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from uav_detect import offline
from uav_detect.cli.terminal import counted
from uav_detect.errors import InputError
from uav_detect.io.box_files import read_boxes
from uav_detect.io.sources import Source, numbered, open_source
from uav_detect.io.truth_files import Clock, read_truth
from uav_detect.records import Observation
from uav_detect.settings import Settings


@dataclass(frozen=True)
class Recording:
    source: Source
    boxes: dict[int, list[Observation]] | None
    lenses: offline.Lenses
    settings: Settings

    def observed(self, start_s: float, end_s: float | None, title: str) -> Iterator[offline.Result]:
        shots = counted(
            offline.trimmed(self.source.shots, start_s, end_s), title, self.source.count
        )
        return (
            offline.found_in(shots, self.settings)
            if self.boxes is None
            else offline.given(shots, self.boxes)
        )


@contextmanager
def open_recording(
    name: str | None,
    boxes_file: Path | None,
    truth_file: Path | None,
    topic: str,
    fps: float | None,
    settings: Settings,
) -> Iterator[Recording]:
    boxes = read_boxes(boxes_file) if boxes_file else None
    with ExitStack() as stack:
        if name:
            source = stack.enter_context(open_source(name, topic, fps))
            if boxes and source.bag and not 1 <= min(boxes) <= max(boxes) <= (source.count or 0):
                raise InputError(
                    f"{boxes_file} has frames {min(boxes)} to {max(boxes)}, but the bag's are 1 "
                    f"to {source.count}"
                )
        elif boxes is None or fps is None:
            raise InputError("name a bag or a video, or pass --boxes FILE with --fps N")
        else:
            # The truth's frames before the first box and after the last are misses too.
            numbers = set(boxes)
            truth = read_truth(truth_file, settings.truth_rate) if truth_file else None
            if truth and truth.clock is Clock.FRAMES:
                numbers |= {int(frame) for frame, _ in truth.bodies["target"]}
            if not numbers:
                raise InputError(f"{boxes_file} holds no boxes")
            source = replace(numbered(min(numbers), max(numbers), fps), truth=truth)
        yield Recording(source, boxes, offline.Lenses(source, settings), settings)
