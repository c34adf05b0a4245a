"""Whether the main target is the drone, on real footage that the model was not trained on."""

import argparse
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from clips import lens
from footage import flown_into
from inputs import data, labels, row, rows
from uav_detect import offline
from uav_detect.detect.detector import open_detector
from uav_detect.frame import Image, ImageFrame, Window, cut
from uav_detect.io.airframe_files import load_airframe
from uav_detect.io.sources import Shot, Source, open_source, pictures_in, read_picture, stamp_of
from uav_detect.learn.annotations import read_annotations
from uav_detect.learn.datasets import picture_labels
from uav_detect.pipeline import Ranger
from uav_detect.records import Box
from uav_detect.settings import Settings

SPLITS = {
    "val": {
        "flights": ("crazyflie_furniture", "hexacopter_hangar_*"),
        "empty": ("droid_val", "mononav", "lab_person"),
        "travelling": ("mononav",),
        "photos": ("hovergames", "tello"),
    },
    "train": {
        "flights": ("crazyflie_closeup", "crazyflie_swarm"),
        "empty": ("droid_train", "gmdcsa24", "hololens_lounge", "outdoor", "tut_indoor"),
        "travelling": ("hololens_lounge", "tut_indoor"),
        "photos": ("bitcraze", "px4", "labs"),
    },
}
ATRIUM_FPS = 5.0
TILE, TILES_OF_A_SET = (240, 150), 8
GREEN, RED = (0, 255, 0), (0, 0, 255)


class Clip(NamedTuple):
    shots: Iterable[Shot]
    boxes: dict[int, list[Box]] | None = None
    """By frame. None where there is no drone at all."""
    camera: Path | None = None
    positions: dict[int, np.ndarray] | None = None


def is_on(box: Box, drones: list[Box]) -> bool:
    return any(box.iou(x) > 0.3 for x in drones)


def tile(image: Image, caption: str, found: list[Box], drones: list[Box]) -> Image:
    """The surroundings of the reported box, in red, or else of the true one, in green."""
    box = (found + drones)[0]
    width = round(max(3 * box.size, TILE[0] / 2))
    height, (x, y) = width * TILE[1] // TILE[0], box.centre
    window = Window(round(x - width / 2), round(y - height / 2), width, height, *TILE)
    picture, zoom = cut(image, window).copy(), TILE[0] / width
    for boxes, colour in ((drones, GREEN), (found, RED)):
        for each in boxes:
            corners = np.subtract((each[:2], (each.right, each.bottom)), window[:2]) * zoom
            cv2.rectangle(picture, *corners.astype(int).tolist(), colour)
    cv2.putText(picture, caption, (3, 12), cv2.FONT_HERSHEY_PLAIN, 0.9, (0, 255, 255))
    return picture


class Sheet:
    """One row of failures for each set."""

    def __init__(self) -> None:
        self._rows: list[Image] = []

    def add(self, tiles: list[Image]) -> None:
        if tiles:
            chosen = tiles[:: -(-len(tiles) // TILES_OF_A_SET)]
            self._rows.append(np.hstack(chosen + [0 * tiles[0]] * (TILES_OF_A_SET - len(chosen))))

    def write(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(path), np.vstack(self._rows or [np.zeros((*TILE[::-1], 3), np.uint8)]))
        print(f"\nThe failures are in {path}")


def targets(clip: Clip, settings: Settings) -> Iterator[offline.Result]:
    """The main target needs a lens. Where there is none, any will do: it only ranks the tracks."""
    results = offline.found_in(clip.shots, settings)
    if clip.camera:
        settings = settings.model_copy(update={"camera": str(clip.camera), "airframe": "tello"})
        yield from offline.located(
            results, offline.Lenses(Source(iter(()), 0, 1), settings), settings, None
        )
        return
    ranger = Ranger(load_airframe(Settings(airframe="tello")), settings)
    for x in results:
        camera = lens(*x.size).camera(False, x.size)
        yield replace(x, targets=ranger.update(x.observations, x.shot.stamp_ns, camera, x.detector))


def measure(name: str, clips: Iterable[Clip], settings: Settings, sheet: Sheet) -> None:
    counts, errors, failures, seconds = Counter[str](), [], [], []
    for clip in clips:
        for result in targets(clip, settings):
            number, main = result.shot.number, result.main
            seconds += result.spent[:1] * (not result.spent[1])
            drones = [] if clip.boxes is None else clip.boxes.get(number)
            if drones is None:
                continue
            found = [main.observation.box] if main else []
            kind = "none" if not main else "drone" if is_on(found[0], drones) else "other"
            counts[kind] += 1
            if kind == "drone" and clip.positions and number in clip.positions:
                errors.append(np.linalg.norm(main.position - clip.positions[number]))
            if kind == "other" or (kind == "none" and drones):
                score = f"{main.observation.score:.2f}" if main else "missed"
                failures.append(tile(result.image, f"{name[:14]} {number} {score}", found, drones))
    sheet.add(failures)
    row(
        name,
        counts.total(),
        "" if clip.boxes is None else f"{counts['drone'] / counts.total():.1%}",
        f"{counts['other'] / counts.total():.2%}",
        f"{np.median(errors):.2f}, {np.sqrt(np.mean(np.square(errors))):.2f}" if errors else "",
        f"{1e3 * np.mean(seconds):.1f}",
    )


def shots_of(path: Path, fps: float | None = None) -> Iterator[Shot]:
    with open_source(str(path), fps=fps) as source:
        yield from source.shots


def evenly(shots: Iterable[Shot]) -> Iterator[Shot]:
    """With no gaps, after each of which the tracker would start afresh."""
    return (replace(x, stamp_ns=stamp_of(x.number, ATRIUM_FPS)) for x in shots)


def atrium(root: Path) -> Iterator[tuple[str, list[Clip]]]:
    for index in range(2):
        truth = data() / "tello_atrium" / f"cam{index}"
        positions = {
            int(x["frame"]): np.array([float(x[axis]) for axis in "xyz"])
            for x in rows(truth / "truth_camera.csv")
        }
        shots = shots_of(root / f"Recording/dev{index}", ATRIUM_FPS)
        boxes = labels(truth / "gt.txt")
        yield f"atrium {index}", [Clip(shots, boxes, truth / "camera.yaml", positions)]
    for index in range(2):
        yield (
            f"empty atrium {index}",
            [Clip(evenly(shots_of(root / f"Calibration/dev{index}", ATRIUM_FPS)))],
        )


def videos(name: str) -> Iterator[Iterator[Shot]]:
    folder = data() / "no_drone" / name
    for x in rows(folder / "credits.csv"):
        if x["file"].endswith(".mp4"):
            yield shots_of(folder / x["file"], float(x["fps"]))


def footage(split: str, atrium_root: Path | None) -> Iterator[tuple[str, Iterable[Clip]]]:
    sets = SPLITS[split]
    if atrium_root and split == "val":
        yield from atrium(atrium_root)
    for name in sets["flights"]:
        folders = sorted((data() / "real_drones/sequences").glob(name))
        yield name, (Clip(shots_of(x / "clip.mp4"), labels(x / "gt.txt")) for x in folders)
    for name in sets["empty"]:
        yield name, map(Clip, videos(name))
    for name in sets["travelling"]:
        flights = (Clip(*x) for shots in videos(name) for x in flown_into(list(shots)))
        yield f"rendered into {name}", flights


def photos(split: str, settings: Settings, sheet: Sheet) -> None:
    model, right, failures = open_detector(settings), [], []
    for name in SPLITS[split]["photos"]:
        for entry in read_annotations(data() / "real_drones" / name, print):
            image, classes = read_picture(entry.image), {x.name for x in entry.things}
            if drones := [x.box for x in picture_labels(entry, classes, *image.shape[1::-1])]:
                found = [x.box for x in model.detect(ImageFrame.of(image), 0.02, 16)[:1]]
                right.append(any(x.iou(y) > 0.5 for x in found for y in drones))
                failures += [] if right[-1] else [tile(image, entry.image.name, found, drones)]
    sheet.add(failures)
    print(f"\nPhotos of drones: the top box is right in {sum(right)} of {len(right)}")

    folders = [data() / "no_drone" / name / "images" for name in SPLITS[split]["empty"]]
    files, failures = [x for folder in folders if folder.exists() for x in pictures_in(folder)], []
    for file in files:
        image = read_picture(file)
        if found := model.detect(ImageFrame.of(image), settings.min_score, 16):
            failures.append(tile(image, f"{file.name} {found[0].score:.2f}", [found[0].box], []))
    sheet.add(failures)
    print(f"Photos with no drone: a box in {len(failures)} of {len(files)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="")
    parser.add_argument("--split", choices=SPLITS, default="val", help="train is for tuning")
    parser.add_argument("--only", default="", help="a regular expression for the sets, or photos")
    parser.add_argument("--atrium", type=Path, default=os.environ.get("UAV_DETECT_ATRIUM"))
    parser.add_argument("--sheet", type=Path, default=Path("out/real_failures.png"))
    given = parser.parse_args()
    settings, sheet = Settings(model=given.model), Sheet()
    if not given.atrium and given.split == "val":
        print("The atrium is left out: give its repository's folder with --atrium.")
    row(
        "Footage",
        "Frames",
        "Main is the drone",
        "Is something else",
        "3D error: median, RMS (m)",
        "ms a frame",
        head=True,
    )
    for name, clips in footage(given.split, given.atrium):
        if re.search(given.only, name):
            measure(name, clips, settings, sheet)
    if re.search(given.only, "photos"):
        photos(given.split, settings, sheet)
    sheet.write(given.sheet)


if __name__ == "__main__":
    main()
