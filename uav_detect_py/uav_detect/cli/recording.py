"""A command's input: images, someone else's boxes, or both."""

import logging
import math
from collections.abc import Iterator, Mapping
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

_log = logging.getLogger("uav_detect")


@dataclass(frozen=True)
class Recording:
    source: Source
    boxes: Mapping[int, list[Observation]] | None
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
    boxes = read_boxes(boxes_file, settings.classes) if boxes_file else None
    with ExitStack() as stack:
        if name:
            source = stack.enter_context(open_source(name, topic, fps))
            # A video's header may promise too few frames.
            last = source.count or 0 if source.bag else math.inf
            if boxes and not 1 <= min(boxes) <= max(boxes) <= last:
                raise InputError(
                    f"{boxes_file} has frames {min(boxes)} to {max(boxes)}, but "
                    + (f"the bag's are 1 to {last}" if source.bag else "frames count from 1")
                )
        elif boxes is None or fps is None:
            raise InputError("name a bag or a video, or pass --boxes FILE with --fps N")
        else:
            # The truth's frames before the first box and after the last are misses too.
            numbers, truth = [min(boxes), max(boxes)] if boxes else [], None
            if truth_file and numbers and numbers[0] < 1:
                _log.warning("%s counts frames from 0; the truth's times count from 1", boxes_file)
            if truth_file:
                truth = read_truth(truth_file, settings.truth_rate, first_frame=min([1, *numbers]))
            if truth and truth.clock is Clock.FRAMES:
                numbers += [int(frame) for body in truth.bodies.values() for frame, _ in body]
            if not numbers:
                raise InputError(f"{boxes_file} holds no boxes")
            source = replace(numbered(min(numbers), max(numbers), fps), truth=truth)
        yield Recording(source, boxes, offline.Lenses(source, settings), settings)
