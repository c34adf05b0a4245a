"""A boosted LBP cascade, trained by OpenCV 3's own program on crops that are made here."""

import shutil
import struct
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from uav_detect.errors import InputError
from uav_detect.frame import Image, Window, cut, size_of
from uav_detect.learn.mosaics import drone_sizes
from uav_detect.learn.supply import Material, deliveries
from uav_detect.learn.teacher import Teacher

PROGRAM = "opencv_traincascade"
_AREA = 480
"""Of the window, in pixels."""
_POSITIVES, _NEGATIVES, _BACKDROPS, _STAGES = 3000, 3000, 600, 16


def require_program() -> None:
    if not shutil.which(PROGRAM):
        raise InputError(
            f"c-lbp needs {PROGRAM} on PATH, which OpenCV 4 dropped; conda-forge's "
            "libopencv=3.4.9 has it"
        )


def _deal(width: int, height: int, teacher: Teacher) -> Iterator[tuple[list[Image], Image]]:
    """Some windows that a drone fills, and a picture of none."""
    scenes = teacher.scenes
    while True:
        drones = []
        for _ in range(8):
            scene = teacher.own_scene(160, scenes.between(70, 110), True)
            for box in (x.box for x in scene.labels if x.drone):
                across = box.width * scenes.between(1.0, 1.12)
                down, (x, y) = across * height / width, box.centre + scenes.rng.normal(0, 1, 2)
                if 0.6 < box.height / down < 1.45:
                    window = Window(
                        *map(round, (x - across / 2, y - down / 2, across, down)), width, height
                    )  # type: ignore[call-arg]
                    drones.append(cut(scene.image, window))
        yield drones, scenes.rendered(320, []).image


def train_cascade(material: Material, work: Path, seed: int) -> Path:
    """Returns the XML file. Run again on the same folder, it resumes from the last whole stage."""
    frame = max((size_of(x.image) for x in material.pictures), key=np.prod)
    aspect = float(np.median(np.divide(*drone_sizes(material.pictures, frame).T)))
    width, height = round((_AREA * aspect) ** 0.5), round((_AREA / aspect) ** 0.5)
    (work / "stages").mkdir(parents=True, exist_ok=True)
    drones: list[Image] = []
    names: list[str] = []
    # Each stage drops a few positives, and takes others in their place.
    wanted = round(1.25 * _POSITIVES)
    for more, backdrop in deliveries(partial(_deal, width, height), material, seed, 1):
        drones += more
        if len(names) < _BACKDROPS:
            names.append(f"{len(names)}.png")
            (work / names[-1]).write_bytes(cv2.imencode(".png", backdrop)[1].tobytes())
        elif len(drones) >= wanted:
            break
    (work / "backdrops.txt").write_text("\n".join(names) + "\n")
    greys = (cv2.cvtColor(x, cv2.COLOR_BGR2GRAY).astype("<i2").tobytes() for x in drones)
    (work / "drones.vec").write_bytes(
        struct.pack("<iihh", len(drones), width * height, 0, 0) + b"".join(b"\0" + x for x in greys)
    )
    options = (
        f"-data stages -vec drones.vec -bg backdrops.txt -featureType LBP -w {width} -h {height} "
        f"-numPos {_POSITIVES} -numNeg {_NEGATIVES} -numStages {_STAGES} -minHitRate 0.995 "
        "-maxFalseAlarmRate 0.5 -acceptanceRatioBreakValue 0.00002"
    )
    done = subprocess.run([PROGRAM, *options.split()], cwd=work, capture_output=True, text=True)
    if done.returncode or not (work / "stages/cascade.xml").exists():
        raise InputError(f"{PROGRAM} failed: {(done.stdout + done.stderr)[-300:]}")
    return work / "stages/cascade.xml"
