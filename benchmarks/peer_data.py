"""Writes the search network's own training scenes as a YOLO data set, to train a peer on."""

import argparse
from pathlib import Path

import cv2
import numpy as np

from detection import HELD_OUT_MESHES
from inputs import data
from uav_detect.learn.datasets import split_photos, split_recordings
from uav_detect.learn.lessons import SCENE
from uav_detect.learn.supply import Material, teacher_of
from uav_detect.records import Box
from uav_detect.simulate.mesh_files import read_meshes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--pictures", type=int, default=20_000)
    given = parser.parse_args()
    meshes = read_meshes(
        [x for x in sorted((data() / "meshes").iterdir()) if x.name not in HELD_OUT_MESHES]
    )
    material = Material(
        split_recordings([data() / "halmstad"])[0],
        split_photos([data() / "backgrounds"])[0],
        meshes,
        0.2,
    )
    teacher = teacher_of(material, np.random.default_rng(0))
    for index in range(given.pictures):
        if index % 24 == 0:
            teacher.renew()
        scene, split = teacher.search_scene(), "val" if index < 64 else "train"
        boxes = [
            x.mapped(1, 1, 0.5, 0.5).box.intersection(Box(0, 0, SCENE, SCENE))
            for x in scene.labels
            if x.drone
        ]
        lines = [
            "0 " + " ".join(f"{v / SCENE:.5f}" for v in (*x.centre, *x[2:]))
            for x in boxes
            if x.area
        ]
        for kind in ("images", "labels"):
            (given.out / kind / split).mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(given.out / "images" / split / f"{index}.bmp"), scene.image)
        (given.out / "labels" / split / f"{index}.txt").write_text("\n".join(lines))
    (given.out / "data.yaml").write_text("train: images/train\nval: images/val\nnames: [drone]\n")


if __name__ == "__main__":
    main()
