"""How well drones are found: in real clips, in rendered flights, and close up in unseen shapes."""

import argparse
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from inputs import FLIGHTS, box_of, data, labels, rows, uav_detect, validation_clips
from uav_detect.learn.datasets import split_photos
from uav_detect.learn.scenes import Scenes
from uav_detect.learn.sprites import Sprites
from uav_detect.records import Box
from uav_detect.simulate.mesh_files import read_meshes
from uav_detect.simulate.multirotors import with_propellers

Rows = list[dict[str, str]]
Run = Callable[..., list[Rows]]
"""Takes `track` or `detect`, some sources and options, and gives the rows for each."""
HELD_OUT_MESHES = ("bebop2", "iris")
LASTING = 15
"""A false track of this many frames, half a second, counts as lasting."""


def clips(run: Run) -> None:
    """A hit is a row's centre inside a label, one to a label. Predictions count like any row."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    kinds = validation_clips()
    folders = [data() / "halmstad" / name for name in kinds]
    for folder, found in zip(
        folders, run("track", [x / "video.mp4" for x in folders]), strict=True
    ):
        truth = defaultdict(dict)
        for line in (folder / "gt.txt").read_text().split():
            frame, key, *box = map(float, line.split(","))
            truth[int(frame)][key] = Box(*box[:4])
        count, follower = counts[kinds[folder.name]], {}
        count["labels"] += sum(map(len, truth.values()))
        count["rows"] += len(found)
        two = any(len(x) > 1 for x in truth.values())
        for row in found:
            left, centre = truth[int(row["frame"])], box_of(row).centre
            inside = [key for key, box in left.items() if box.contains(*centre)]
            if inside:
                key = min(inside, key=lambda key: np.hypot(*np.subtract(left[key].centre, centre)))
                del left[key]
                count["hits"] += 1
                count["switches"] += two and follower.get(key, row["id"]) != row["id"]
                follower[key] = row["id"]
    for name, count in (
        ("drone clips", counts["drone"]),
        ("all clips", sum(counts.values(), Counter())),
    ):
        hits = count["hits"]
        print(
            f"  {name}: F1 {2 * hits / (count['rows'] + count['labels']):.3f}, "
            f"precision {hits / max(count['rows'], 1):.3f}, recall {hits / count['labels']:.3f}"
        )
    print(f"  id changes in the two-drone clips: {counts['drone']['switches']}")


def flights(run: Run) -> None:
    folders = [data() / "flights" / name for name in FLIGHTS]
    hits = frames = lasting = 0
    for name, found in zip(FLIGHTS, run("track", folders, "--airframe", "ardrone2"), strict=True):
        truth = labels(data() / "flights" / f"{name}.truth.csv")
        overlaps = [(row, box_of(row).iou(truth[int(row["frame"])][0])) for row in found]
        hits += len({row["frame"] for row, iou in overlaps if iou > 0.6})
        frames += len(truth)
        false = Counter(row["id"] for row, iou in overlaps if iou < 0.2)
        lasting += sum(count >= LASTING for count in false.values())
    print(
        f"  rendered flights: found in {hits / frames:.1%} of frames at IoU 0.6; {lasting} "
        "lasting false tracks"
    )


def near_drones(work: Path) -> list[Box]:
    """400 pictures of two airframes, over photos, that the shipped model was not trained on."""
    rng, boxes = np.random.default_rng(2024), []
    photos = split_photos([data() / "backgrounds"])[1]
    sprites = Sprites(rng, side=512)
    scenes, meshes = (
        Scenes(rng, sprites, photos),
        read_meshes([data() / "meshes" / x for x in HELD_OUT_MESHES]),
    )
    (work / "near").mkdir()
    for index in range(400):
        image, size = cv2.resize(photos[index % len(photos)], (640, 480)), scenes.between(90, 400)
        x, y = rng.uniform((size / 2, size / 2), (640 - size / 2, 480 - size / 2))
        sprite = sprites.draw(with_propellers(rng, meshes[index % 2]), True)
        boxes.append(scenes.paste(image, sprite, x, y, size).box)
        cv2.imwrite(str(work / "near" / f"{index:03d}.jpg"), image)
    return boxes


def close_up(run: Run, work: Path, boxes: list[Box]) -> None:
    (found,) = run("detect", [work / "near"], "--min-score", 0.02)
    taken, right, top = set(), [], {}
    for row in sorted(found, key=lambda row: -float(row["score"])):
        frame = int(row["frame"])
        right.append(frame not in taken and box_of(row).iou(boxes[frame - 1]) > 0.5)
        taken |= {frame} if right[-1] else set()
        top.setdefault(frame, right[-1])
    precision = np.cumsum(right) / np.arange(1, len(right) + 1)
    average = (np.maximum.accumulate(precision[::-1])[::-1] * right).sum() / len(boxes)
    print(
        f"  near drones: AP50 {average:.3f}; the top box is right in "
        f"{sum(top.values()) / len(boxes):.1%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)

        def ours(command: str, sources: list[Path], *options: object) -> list[Rows]:
            found = []
            for source in sources:
                uav_detect(
                    command, source, *options, "--model", given.model, "--out", work, "--overwrite"
                )
                found.append(
                    rows(work / ("tracks.csv" if command == "track" else "detections.csv"))
                )
            return found

        clips(ours)
        flights(ours)
        close_up(ours, work, near_drones(work))


if __name__ == "__main__":
    main()
