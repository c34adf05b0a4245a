"""What a drone model makes of a training scene, and which of that is wrong."""

import numpy as np

from uav_detect.detect.drone import DroneModel
from uav_detect.detect.motion.change import BACKGROUND, LEAST_CHANGE, NOW, Change, difference
from uav_detect.detect.pyramid import levels
from uav_detect.detect.scoring import nms
from uav_detect.frame import ImageFrame
from uav_detect.learn.pictures import Picture
from uav_detect.learn.sampler import SceneSampler
from uav_detect.records import Box, Observation

_SEARCHED, _BLOBS = 4, 2
_FEW = 0.01
"""A scene is taken for a busy part of a frame in which little has changed."""


def change_of(scene: Picture) -> Change | None:
    if scene.history is None:
        return None
    gap = difference(scene.history[..., NOW], scene.history[..., BACKGROUND], camera_moves=True)
    changed = gap > LEAST_CHANGE
    return Change(scene.history, len(scene.image) / len(changed), changed.view(np.uint8), _FEW)


def is_drone(scene: Picture, box: Box) -> bool | None:
    """Whether the box holds a whole drone. None where either answer would do."""
    answer: bool | None = False
    for label in scene.labels:
        if label.drone is False or not label.box.intersection(box).area:
            continue
        small = max(label.box.size, box.size) < 24
        if label.drone and (label.box.iou(box) > 0.5 or (small and label.box.overlaps(box))):
            return True
        if label.drone is None or small or label.box.iou(box) > 0.25:
            answer = None
    return answer


def false_proposals(model: DroneModel, scene: Picture, change: Change | None) -> list[Box]:
    """The likeliest wrong places that the search network and the motion cue would pass on."""
    frame = ImageFrame.of(scene.image)
    tiles = [x for level in levels(frame.width, frame.height, 640, 640) for x in level]
    proposals = model.propose(frame, tiles, change, weak=True)
    wrong = (x for x in proposals if is_drone(scene, x.box) is False)
    blobs = [x for x in change.blobs(8) if is_drone(scene, x) is False] if change else []
    return [x.box for x in nms(wrong, _SEARCHED)] + blobs[:_BLOBS]


def false_boxes(model: DroneModel, scene: Picture, change: Change | None) -> list[Box]:
    """Those, and where the follow network takes the ones that it does not turn down.

    A tracker follows each answer, so a false one climbs to its most drone-like view.
    """
    boxes = false_proposals(model, scene, change)
    seen = model.refine(ImageFrame.of(scene.image), boxes, change)
    suspects = [(box, x.box) for box, x in zip(boxes, seen, strict=True) if x.score > 0.003]
    return [box for pair in suspects for box in pair] or boxes[:1]


def candidates(
    model: DroneModel, sampler: SceneSampler, scene: Picture, change: Change | None
) -> list[tuple[Observation, bool]]:
    """The follow network's answers on the scene's things and on false proposals, with the truth."""
    boxes = [sampler.guess(x.box) for x in scene.labels if x.drone is not None]
    boxes += false_proposals(model, scene, change)
    seen = model.refine(ImageFrame.of(scene.image), boxes, change)
    truths = [(x, is_drone(scene, x.box)) for x in seen]
    return [(x, drone) for x, drone in truths if drone is not None]
