"""Someone else's network as a detector: feed it, run it, read its boxes, thin them out."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from uav_detect.detect.classes import Classes
from uav_detect.detect.feed import Feeder, ImageInput, Placement, checked_size
from uav_detect.detect.reading import Found, Reading
from uav_detect.errors import InputError
from uav_detect.frame import Frame
from uav_detect.records import Array, Box, Observation
from uav_detect.settings import Settings

_MOST_FOR_NMS = 3000


class Network(Protocol):
    image: ImageInput
    provider: str
    why_cpu: str
    seconds: float
    """How long the last `run` spent in the network."""

    def run(self, image: Array, *others: Array) -> Mapping[str, Array]: ...


def model_name(path: Path, *contents: bytes) -> str:
    """`contents` is all that the boxes depend on."""
    digest = hashlib.sha256()
    for content in contents:
        digest.update(content)
    return f"{path.name}@{digest.hexdigest()[:12]}"


class NetworkDetector:
    def __init__(
        self, path: Path, content: bytes, network: Network, reading: Reading, settings: Settings
    ) -> None:
        feed, asked = reading.feed, checked_size(settings.input_size, "input_size")
        if fixed := network.image.size:
            if asked and asked != fixed:
                raise InputError(
                    f"input_size is {asked[0]}x{asked[1]}, but the model takes only "
                    f"{fixed[0]}x{fixed[1]}; leave input_size empty"
                )
            feed = replace(feed, size=fixed, stride=0)
        elif asked:
            feed = replace(feed, size=asked)
        self._network, self._reading, self._feeder = network, reading, Feeder(feed, network.image)
        self.name = model_name(path, content, f"{reading.name}{feed}{settings.anchors}".encode())
        self.provider = network.provider
        self.classes = Classes(reading.names, reading.class_count, settings.classes)
        cv2.setNumThreads(settings.threads)

    @property
    def network_s(self) -> float:
        """Seconds that the last frame spent in the network itself."""
        return self._network.seconds

    def describe(self) -> str:
        return (
            f"{self.name} as {self._reading.name} ({self._feeder.describe()}; "
            f"{self.classes.describe()}) on {self.provider}{self._network.why_cpu}"
        )

    def detect(self, frame: Frame, min_score: float, most: int) -> list[Observation]:
        tensor, placement = self._feeder.fill(frame.whole())
        outputs = self._network.run(tensor, *self._reading.other_inputs(placement))
        with np.errstate(all="ignore"):  # Boxes that are not finite are dropped.
            found = self._reading.decode(outputs, placement, min_score)
            return self._thinned(found, placement, most) if len(found.scores) else []

    def _thinned(self, found: Found, placement: Placement, most: int) -> list[Observation]:
        corners, scores, labels = found
        # Exporters put 0 on the picture's edge, and we put it on the first pixel's centre.
        boxes = np.hstack([corners[:, :2] - 0.5, corners[:, 2:] - corners[:, :2]])
        sound = np.isfinite(boxes.sum(axis=1) + scores + labels) & (boxes[:, 2:] > 0).all(axis=1)
        usable = sound & self.classes.kept(labels)
        boxes, scores, labels = boxes[usable], scores[usable], labels[usable]
        if (iou := self._reading.nms_iou) and len(scores) > 1:
            order = cv2.dnn.NMSBoxesBatched(
                boxes.tolist(), scores.tolist(), labels.tolist(), 0, iou, top_k=_MOST_FOR_NMS
            )
        else:
            order = np.argsort(-scores, kind="stable").tolist()
        # An observation has no class, so a box that is listed under several comes out once.
        seen: dict[Box, Observation] = {}
        for index in order:
            box = Box(*boxes[index].tolist()).clipped(*placement.frame)
            if box.area:
                seen.setdefault(box, Observation(box, min(float(scores[index]), 1.0)))
            if len(seen) == most:
                break
        return list(seen.values())
