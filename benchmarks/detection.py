"""How well drones are found: in real clips, in rendered flights, and close up in unseen shapes."""

import argparse
import itertools
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from inputs import FLIGHTS, data, validation_clips
from uav_detect import offline
from uav_detect.detect.detector import open_detector
from uav_detect.evaluate.boxes import AP_IOU, BoxScores, Match
from uav_detect.frame import ImageFrame
from uav_detect.io.images import decode_file, jpeg
from uav_detect.io.sources import open_source
from uav_detect.learn.datasets import split_photos
from uav_detect.learn.frame_labels import read_labels
from uav_detect.learn.scenes import Scenes
from uav_detect.learn.sprites import Sprites
from uav_detect.records import Array, Box
from uav_detect.settings import Settings
from uav_detect.simulate.mesh_files import read_meshes
from uav_detect.simulate.multirotors import with_propellers

HELD_OUT_MESHES = ("bebop2", "iris")
LASTING = 15
"""A false track of this many frames, half a second, counts as lasting."""


def tracked(source: Path, truth: Path, match: Match, settings: Settings, most: int) -> Counter[str]:
    scores, false = BoxScores(match), Counter[int]()
    labels = read_labels(truth, source, ())
    with open_source(str(source)) as opened:
        for result in offline.found_in(itertools.islice(opened.shots, most), settings):
            boxes = labels(result) or {}
            scores.add(result.shot.number, result.observations, boxes)
            for found in result.observations:
                false[found.id] += all(found.box.iou(x) < 0.2 for x in boxes.values())
    table = scores.table()
    boxes, labelled, hits, switches = table[:, 1:5].sum(axis=0)
    return Counter(
        boxes=boxes,
        labels=labelled,
        hits=hits,
        switches=switches * (table[:, 2].max() > 1),
        lasting=sum(count >= LASTING for count in false.values()),
    )


def clips(settings: Settings, most: int) -> None:
    """A hit is a box's centre inside a label, one to a label. Predictions count like any box."""
    counts = {"drone clips": Counter[str](), "all clips": Counter[str]()}
    for name, kind in validation_clips().items():
        folder = data() / "halmstad" / name
        count = tracked(folder / "video.mp4", folder / "gt.txt", "centre", settings, most)
        for group in ["all clips"] + ["drone clips"] * (kind == "drone"):
            counts[group] += count
    for name, x in counts.items():
        print(
            f"{name}: F1 {2 * x['hits'] / (x['boxes'] + x['labels']):.3f}, precision "
            f"{x['hits'] / max(x['boxes'], 1):.3f}, recall {x['hits'] / x['labels']:.3f}"
        )
    print(f"id changes in the two-drone clips: {counts['drone clips']['switches']:.0f}")


def flights(settings: Settings, most: int) -> None:
    bags = [data() / "flights" / name for name in FLIGHTS]
    x = sum(
        (tracked(x, x.with_suffix(".truth.csv"), "iou", settings, most) for x in bags), Counter()
    )
    print(
        f"rendered flights: found in {x['hits'] / x['labels']:.1%} of frames at IoU 0.6; "
        f"{x['lasting']} lasting false tracks"
    )


def near_drones() -> Iterator[tuple[Array, Box]]:
    """Pictures of two airframes, over photos, that the shipped model was not trained on."""
    rng, photos = np.random.default_rng(2024), split_photos([data() / "backgrounds"])[1]
    sprites = Sprites(rng, side=512)
    scenes = Scenes(rng, sprites, photos)
    meshes = read_meshes([data() / "meshes" / x for x in HELD_OUT_MESHES])
    for index in range(400):
        image, size = cv2.resize(photos[index % len(photos)], (640, 480)), scenes.between(90, 400)
        x, y = rng.uniform((size / 2, size / 2), (640 - size / 2, 480 - size / 2))
        sprite = sprites.draw(with_propellers(rng, meshes[index % 2]), True)
        box = scenes.paste(image, sprite, x, y, size).box
        yield decode_file(jpeg(image, 95)), box


def close_up(settings: Settings, most: int) -> None:
    model, scores, right = open_detector(settings), BoxScores(), []
    for index, (image, box) in enumerate(itertools.islice(near_drones(), most)):
        found = model.detect(ImageFrame.of(image), 0.02, settings.max_targets)
        scores.add(index, found, {1: box})
        right.append(bool(found) and found[0].box.iou(box) > AP_IOU)
    print(
        f"near drones: AP50 {scores.metrics()['ap50']:.3f}; top box right in {np.mean(right):.1%}"
    )


def main() -> None:
    parts = {x.__name__: x for x in (clips, flights, close_up)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--frames", type=int, default=1000, help="the most from each source")
    given = parser.parse_args()
    for name in given.only:
        parts[name](Settings(model=given.model), given.frames)


if __name__ == "__main__":
    main()
