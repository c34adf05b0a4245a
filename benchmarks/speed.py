"""Time per 720p frame from pixels to filtered position, on each provider, beside Ultralytics.

One thread each, in alternating passes over the same decoded frames of a freshly rendered flight.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from inputs import uav_detect
from uav_detect.detect.crops import window_around
from uav_detect.detect.drone import DroneModel
from uav_detect.errors import InputError
from uav_detect.frame import ImageFrame
from uav_detect.geometry.airframe import PRESETS
from uav_detect.geometry.camera import Camera
from uav_detect.io.sources import open_source
from uav_detect.pipeline import Finder, Ranger
from uav_detect.settings import Settings

PASSES = 5


def render(work: Path, width: int, height: int, backdrop: str) -> tuple[Camera, NDArray]:
    """Three seconds before this backdrop, as work/bag, with work/camera.yaml."""
    lens = [width * 0.8, 0, width / 2, 0, width * 0.8, height / 2, 0, 0, 1]
    (work / "camera.yaml").write_text(
        f"image_width: {width}\nimage_height: {height}\ncamera_matrix: "
        f"{lens}\ndistortion_coefficients: [-0.2, 0.05, 0, 0, 0]\n"
    )
    uav_detect(
        "simulate",
        "--camera",
        work / "camera.yaml",
        "--seconds",
        3,
        "--backdrop",
        backdrop,
        "--seed",
        41,
        "--airframe-seed",
        2,
        "--out",
        work / "bag",
    )
    with open_source(str(work / "bag")) as source:
        return source.bag.calibration(source.topic).camera(False), np.stack(
            [x.pixels() for x in source.shots]
        )


def own_pass(model: DroneModel, camera: Camera, frames: NDArray) -> dict[str, list[float]]:
    finder, ranger = Finder(model, Settings()), Ranger(PRESETS["ardrone2"], Settings())
    times: dict[str, list[float]] = {"frame": [], "geometry": [], "crop": [], "targets": []}
    for index, image in enumerate(map(np.array, frames)):
        frame, began = ImageFrame.of(image, index * 33_333_333), time.perf_counter()
        seen = finder.update(frame)
        found = time.perf_counter()
        targets = ranger.update(seen, frame.stamp_ns, camera, model.name)
        located = time.perf_counter()
        times["frame"].append(located - began)
        times["targets"].append(len(targets))
        if seen:
            model.examine(frame, [window_around(seen[0].box)])
            times["crop"].append(time.perf_counter() - located)
            times["geometry"].append((located - found) / len(seen))
    return times


def start_peer(
    python: str, weights: str, file: Path
) -> tuple[subprocess.Popen, Callable[[], list[float]]]:
    command = [python, Path(__file__).with_name("peer.py"), weights, file]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def one_pass() -> list[float]:
        print(file=process.stdin, flush=True)
        return [
            float(x) for x in next(x for x in process.stdout if x.startswith("seconds")).split()[1:]
        ]

    return process, one_pass


def peak_memory_mb(work: Path) -> float:
    """Asked of the process itself: a child's rusage starts at its parent's peak."""
    report = (
        "import atexit; atexit.register(lambda: print(open('/proc/self/status').read())); import "
        "uav_detect.__main__"
    )
    command = [
        sys.executable,
        "-c",
        report,
        "track",
        work / "bag",
        "--airframe",
        "ardrone2",
        "--out",
        work / "out",
    ]
    status = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return int(status.partition("VmHWM:")[2].split()[0]) / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", nargs=2, metavar=("PYTHON", "WEIGHTS"))
    parser.add_argument("--backdrop", default="clutter", help="as for `uav-detect simulate`")
    given = parser.parse_args()
    models = {}
    for device in ("cpu", "cuda", "tensorrt"):
        try:
            models[device] = DroneModel(Settings(device=device))
        except InputError as error:
            print(f"not measured: {error}")
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        camera, frames = render(work, 1280, 720, given.backdrop)
        np.save(work / "frames.npy", frames)
        process, peer_pass = (
            start_peer(*given.peer, work / "frames.npy") if given.peer else (None, list)
        )
        ours, peer = {device: [] for device in models}, []
        for _ in range(PASSES):
            peer += peer_pass()
            for device, model in models.items():
                ours[device].append(own_pass(model, camera, frames))
        if process:
            process.communicate()
            print(f"Ultralytics track: {np.mean(peer) * 1e3:.1f} ms a frame")
        for device, passes in ours.items():
            pooled = {key: np.concatenate([x[key] for x in passes]) for key in passes[0]}
            ms, ratio = (
                pooled["frame"] * 1e3,
                f"; {np.mean(peer) / pooled['frame'].mean():.1f}x the peer" if peer else "",
            )
            print(
                f"{device}: mean {ms.mean():.2f} ms, median {np.median(ms):.2f}, 98th percentile "
                f"{np.percentile(ms, 98):.2f}{ratio}"
            )
            print(
                f"  {pooled['targets'].mean():.2f} targets a frame; for each, the crop takes "
                f"{np.median(pooled['crop']) * 1e3:.2f} ms, and geometry and filter "
                f"{np.median(pooled['geometry']) * 1e3:.2f} ms"
            )
        print(f"peak memory of `uav-detect track`: {peak_memory_mb(work):.0f} MB")


if __name__ == "__main__":
    main()
