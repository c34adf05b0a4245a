"""Our model and YOLO11n, each trained from nothing on the same material for the same time."""

import argparse
import itertools
import subprocess
from collections.abc import Iterator
from pathlib import Path

import cv2

from inputs import Peer, data, uav_detect
from uav_detect.learn.datasets import split_photos, split_recordings
from uav_detect.learn.pictures import Picture
from uav_detect.learn.supply import Material, deliveries
from uav_detect.learn.teacher import SCENE, Teacher
from uav_detect.simulate.mesh_files import read_meshes

MESHES = ("crazyflie2", "hector_quadrotor", "hummingbird")
PICTURES_A_MINUTE = 2000
"""About what the peer gets through on a CPU, so that it seldom sees one twice."""


def _deal(teacher: Teacher) -> Iterator[list[Picture]]:
    while True:
        yield [teacher.search_scene() for _ in range(24)]


def write_data_set(folder: Path, count: int) -> Path:
    """The scenes that our search network learns from, in YOLO's format."""
    material = Material(
        split_recordings([data() / "halmstad"])[0],
        split_photos([data() / "backgrounds"])[0],
        read_meshes([data() / "meshes" / x for x in MESHES]),
        real_share=0.2,
    )
    scenes = itertools.chain.from_iterable(deliveries(_deal, material, 0, 1))
    for index, scene in enumerate(itertools.islice(scenes, count)):
        part = "val" if index < 16 else "train"
        for kind in ("images", "labels"):
            (folder / kind / part).mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(folder / "images" / part / f"{index}.png"), scene.image)
        boxes = (x.box.clipped(SCENE, SCENE) for x in scene.labels if x.drone)
        shares = ([(v + 0.5) / SCENE for v in x.centre] + [v / SCENE for v in x[2:]] for x in boxes)
        lines = (f"0 {' '.join(map(str, x))}\n" for x in shares)
        (folder / "labels" / part / f"{index}.txt").write_text("".join(lines))
    description = folder / "data.yaml"
    description.write_text("train: images/train\nval: images/val\nnames: [drone]\n")
    return description


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="of the peer's environment")
    parser.add_argument("minutes", type=float)
    parser.add_argument("out", type=Path)
    given = parser.parse_args()
    peer = Peer(given.python, given.out.resolve() / "peer")
    description = write_data_set(peer.folder, round(PICTURES_A_MINUTE * given.minutes))
    meshes = [word for x in MESHES for word in ("--meshes", data() / "meshes" / x)]
    # Side by side, so that both meet the same load.
    with subprocess.Popen(peer.command("train", description, str(given.minutes))):
        uav_detect(
            *("train", data() / "halmstad", "--scratch", "--minutes", given.minutes, *meshes),
            *("--backgrounds", data() / "backgrounds", "--out", given.out / "ours"),
        )
    print(f"Score {given.out}/ours/model.onnx and {peer.folder}/run/weights/last.onnx")


if __name__ == "__main__":
    main()
