"""Pixels to filtered position beside Ultralytics: one thread each, in turns, on the same frames."""

import json
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from clips import FRAME_NS, SIZES, Swarm, decoded, lens, there_and_back
from inputs import Peer, data, row
from uav_detect.detect.detector import Detector
from uav_detect.detect.drone import DroneModel
from uav_detect.frame import ImageFrame, size_of
from uav_detect.geometry.airframe import PRESETS
from uav_detect.pipeline import Finder, Ranger
from uav_detect.settings import Settings

EXPORTS = {"ONNX": "yolo11n.onnx", "OpenVINO": "yolo11n_openvino_model"}
ROUNDS, PEER_FRAMES, SWARM_FRAMES, PATIENCE = 3, 6, 30, 30


def own_pass(model: Detector, settings: Settings, frames: Sequence[NDArray]) -> NDArray:
    """For each frame: its seconds, its targets, and a target's seconds of geometry and of crop."""
    finder, ranger = Finder(model, settings), Ranger(PRESETS["ardrone2"], settings)
    camera, rows = lens(*size_of(frames[0])).camera(False), []
    for index, image in enumerate(map(np.array, frames)):
        frame, began = ImageFrame.of(image, index * FRAME_NS), time.perf_counter()
        seen = finder.update(frame)
        found = time.perf_counter()
        targets = ranger.update(seen, frame.stamp_ns, camera, model.name)
        located = time.perf_counter()
        if isinstance(model, DroneModel):
            model.refine(frame, [x.box for x in seen[:1]], None)
        each = ((located - found) / len(seen), time.perf_counter() - located) if seen else (0, 0)
        rows.append((located - began, len(targets), *each))
    return np.array(rows)


class Race:
    def __init__(self, peer: Peer, process: subprocess.Popen, device: str) -> None:
        self._folder, self._process, self._device = peer.folder, process, device

    def _peer(self, weights: str, method: str) -> list[float]:
        job = [str(self._folder / weights), method, str(self._folder / "frames.npy")]
        print(json.dumps(job), file=self._process.stdin, flush=True)
        answer = next(x for x in self._process.stdout if x.startswith("seconds"))
        # Its first frame of each pass finds the caches cold.
        return [float(x) for x in answer.split()[2:]]

    def run(self, name: str, frames: Sequence[NDArray], **changes: object) -> NDArray:
        settings = Settings(device=self._device, **changes)
        model, method = DroneModel(settings), "predict" if settings.tracker == "none" else "track"
        np.save(self._folder / "frames.npy", frames[:PEER_FRAMES])
        ours, theirs = [], {x: [] for x in ("yolo11n.pt", *EXPORTS.values())}
        for _ in range(ROUNDS):
            # The first frame is searched whole, and belongs to the start.
            ours.append(own_pass(model, settings, frames)[1:])
            for weights, times in theirs.items():
                times += self._peer(weights, method)
        ours = np.concatenate(ours)
        mean, (plain, *exports) = ours[:, 0].mean(), map(np.mean, theirs.values())
        row(
            name,
            f"{ours[:, 1].mean():.1f}",
            f"{mean * 1e3:.2f}",
            f"{np.percentile(ours[:, 0], 99) * 1e3:.1f}",
            f"{plain * 1e3:.0f} ({plain / mean:.1f}x)",
            f"{min(exports) * 1e3:.0f}, {list(EXPORTS)[np.argmin(exports)]} "
            f"({min(exports) / mean:.1f}x)",
        )
        return ours


@contextmanager
def racing(peer: Peer, device: str) -> Iterator[Race]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(peer.command("time"), **pipes) as process:
        yield Race(peer, process, device)


def frames_to_find(swarm: Swarm, size: tuple[int, int], known: int, span: int) -> str:
    """A drone appears at once, in each of the rooms, beside `known` others."""
    model, counts = DroneModel(Settings()), np.full(swarm.rooms, np.inf)
    for room in range(swarm.rooms):
        finder, start = Finder(model, Settings()), 3 + room % 8
        for index in range(start + PATIENCE):
            drones = range(room + 1 - known, room + 1 + (index >= start))
            image, boxes = swarm.shoot(size, drones, index, room, span)
            seen = finder.update(ImageFrame.of(image, index * FRAME_NS))
            if index >= start and any(x.box.iou(boxes[-1]) > 0.3 for x in seen):
                counts[room] = index - start + 1
                break
    return f"{np.median(counts):g}; {(counts <= 10).sum()} of {swarm.rooms}"


def measure(peer: Peer, flights: dict[str, Path], device: str) -> None:
    swarm = Swarm()
    row("Frames", "Targets", "Mean ms", "99 % ms", "PyTorch ms", "Fastest export ms", head=True)
    with racing(peer, device) as race:
        for name, bag in flights.items():
            times = race.run(f"720p flight, {name}", there_and_back(decoded(bag)))
        frames = decoded(bag, 15)
        race.run("The same, all searched every time", frames, tracker="none")
        race.run("From 12 px up, 2 targets", frames, tracker="none", min_size=12, max_targets=2)
        for name in ("V_DRONE_103", "V_DRONE_106", "V_BIRD_016"):
            race.run(f"Real, {name}", decoded(data() / "halmstad" / name / "video.mp4", 100))
        for name in (
            "real_drones/sequences/crazyflie_furniture/clip",
            "no_drone/lab_person/lab_person",
        ):
            race.run(f"Real, {Path(name).parent.name}", decoded(data() / f"{name}.mp4"))
        for name, size in SIZES.items():
            for count in (0, 1, 8):
                frames = [swarm.shoot(size, range(count), n)[0] for n in range(SWARM_FRAMES)]
                race.run(f"{name}, {count} drones", there_and_back(frames))
    geometry, crop = np.median(times[:, 2:], axis=0) * 1e3
    print(f"\nFor each target: the crop {crop:.2f} ms; geometry and filter {geometry:.2f} ms")
    cases = {"Alone": (0, 0), "Beside another": (1, 0), "Alone, 40 px wide": (0, 40)}
    row("Frames to find a new drone: median; within 10", *cases, head=True)
    for name, size in SIZES.items():
        row(name, *(frames_to_find(swarm, size, *case) for case in cases.values()))
