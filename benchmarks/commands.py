"""Whole commands: their start, their memory, and how their time grows with their input."""

import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from clips import LOOKS, SIZES, decoded, simulate, write_lens
from inputs import Peer, row
from uav_detect.io.bags import Bag
from uav_detect.io.sources import bag_source

SIZE = (640, 360)
_PEAK = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))\n"
"""Asked of the process itself: a child's rusage starts at its parent's peak."""


def cost(python: object, script: str, *arguments: object) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    # As for a user, compiled modules are kept between runs.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    began, command = time.perf_counter(), [python, "-c", _PEAK + script, *map(str, arguments)]
    status = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return time.perf_counter() - began, int(status.partition("VmHWM:")[2].split()[0]) / 1000


def ours(*arguments: object) -> tuple[float, float]:
    return cost(sys.executable, "import uav_detect.__main__", *arguments, "--overwrite")


def start(peer: Peer, flight: Path) -> None:
    work, (frame,) = peer.folder, decoded(flight, 1)
    cv2.imwrite(str(picture := work / "frame.jpg"), frame)
    geometry = ["--airframe", "ardrone2", "--camera", write_lens(work / "lens.yaml", 1280, 720)]
    script = f"import runpy; runpy.run_path({str(peer.command()[1])!r}, run_name='__main__')"
    runs = [
        (
            ours("track", picture, *geometry, "--out", work / "out"),
            cost(peer.python, script, "first", work / "yolo11n.pt", picture),
        )
        for _ in range(3)
    ]
    (own_s, own_mb), (peer_s, peer_mb) = map(min, zip(*runs, strict=True))
    row("One 720p frame, from the shell", "Ours", "Peer", "Ratio", head=True)
    row("Seconds", f"{own_s:.2f}", f"{peer_s:.2f}", f"{peer_s / own_s:.1f}x")
    row("Peak MB", f"{own_mb:.0f}", f"{peer_mb:.0f}", f"{own_mb / peer_mb:.2f}")


def reading_s(path: Path) -> float:
    """Every message of the bag, and each image's pixels."""
    cv2.setNumThreads(1)
    began = time.perf_counter()
    with closing(Bag(path)) as bag:
        source = bag_source(bag, "")
        for _ in bag.read([x for x in bag.types if x != source.topic]):
            pass
        for shot in source.shots:
            shot.pixels()
    return time.perf_counter() - began


def growth(work: Path, backdrop: Path, seconds: float) -> None:
    costs: dict[str, list[tuple[float, float]]] = {}
    lens = write_lens(work / "lens.yaml", *SIZE)
    for length in (seconds, 10 * seconds):
        bag = work / f"simulate{length}"
        study, boxes = work / "study.yaml", bag / "truth.csv"
        study.write_text(f"recordings: {bag}\nsettings: {{airframe: ardrone2}}\n")
        sized = ["--airframe", "ardrone2"]
        for name, arguments in {
            "simulate": ["--camera", lens, "--backdrop", backdrop, "--seconds", length, *LOOKS],
            "detect": [bag],
            "locate": [boxes, "--fps", 30, "--camera", lens, *sized],
            "evaluate --no-report": [bag, *sized],
            "evaluate": [bag, *sized],
            "label": [bag, *sized],
            "calibrate": [bag, *sized],
            "study": [study],
        }.items():
            out = work / f"{name}{length}"
            costs.setdefault(name, []).append(ours(*name.split(), *arguments, "--out", out))
        loader = "from uav_detect.learn.datasets import *; split_recordings([Path(sys.argv[1])])"
        costs.setdefault("train's loader", []).append(
            cost(sys.executable, f"import sys; {loader}", work / f"label{length}")
        )
    row("Command", f"{seconds:g} s flight", "Ten times as long", "Time", "Memory", head=True)
    for name, (short, long) in costs.items():
        ratios = (f"{y / x:.2f}x" for x, y in zip(short, long, strict=True))
        row(name, *(f"{s:.1f} s, {mb:.0f} MB" for s, mb in (short, long)), *ratios)


def evaluating(work: Path, backdrop: Path) -> None:
    """What each frame past a bag's first second adds, which leaves the start out."""
    row("A frame of a JPEG bag", "Reading and decoding, ms", "`evaluate`, ms", "Ratio", head=True)
    for name, seconds in {"640x360": 21, "720p": 11, "1080p": 7, "4K": 3}.items():
        bags = [simulate(work / f"{name}{x}", SIZES[name], backdrop, x) for x in (1, seconds)]
        options = ["--no-report", "--airframe", "ardrone2", "--out", work / "out"]
        rounds = [
            [(reading_s(x), ours("evaluate", x, *options)[0]) for x in bags] for _ in range(3)
        ]
        reading, whole = np.diff(np.min(rounds, axis=0), axis=0)[0] * 1e3 / (30 * (seconds - 1))
        row(name, f"{reading:.1f}", f"{whole:.1f}", f"{whole / reading:.1f}x")
