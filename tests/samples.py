"""Inputs that several tests share: the sample bag, and flights that exist only as exact boxes."""

import csv
import json
from functools import cache
from pathlib import Path

import numpy as np

from uav_detect.geometry import poses
from uav_detect.geometry.airframe import PRESETS
from uav_detect.io import bag_writer
from uav_detect.io.images import jpeg
from uav_detect.io.sources import open_source
from uav_detect.records import Box
from uav_detect.simulate.flights import MOUNT, PATTERNS, Flight
from uav_detect.simulate.takes import THESIS_LENS

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "bags" / "sample"
AIRFRAME = PRESETS["ardrone2"]
CAMERA = THESIS_LENS.camera(False)
EPOCH_NS = 1_700_000_000 * 10**9
CAMERA_YAML = """image_width: 640
image_height: 360
camera_matrix: {{rows: 3, cols: 3, data: {}}}
distortion_model: plumb_bob
distortion_coefficients: {{rows: 1, cols: 5, data: {}}}
projection_matrix: {{rows: 3, cols: 4, data: {}}}
""".format(*map(list, (THESIS_LENS.k, THESIS_LENS.d, THESIS_LENS.p)))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def rows(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def metrics(folder):
    return json.loads((Path(folder) / "metrics.json").read_text())


def box_of(row):
    return Box(*(float(row[name]) for name in Box._fields))


@cache
def sample_frames():
    with open_source(str(SAMPLE)) as source:
        return [shot.pixels() for shot in source.shots]


def sample_boxes():
    return [box_of(row) for row in rows(SAMPLE / "truth.csv")]


def level(x, y, z, yaw=0.0):
    """camera_from_airframe of a level drone before a level camera."""
    pose = poses.matrix(poses.OPTICAL_FROM_AXES) @ poses.matrix(
        (0, 0, 0, 0, 0, np.sin(yaw / 2), np.cos(yaw / 2))
    )
    pose[:3, 3] = x, y, z
    return pose


def exact_box(pose, camera=CAMERA, airframe=AIRFRAME):
    return Box.bounding(camera.project(airframe.outline @ pose[:3, :3].T + pose[:3, 3]))


def flight(pattern="complex", seed=0):
    return Flight(np.random.default_rng(seed), PATTERNS[pattern], CAMERA, AIRFRAME.size, 2.7)


def seen_at(path, time_s):
    return poses.inverse(path.world_from_camera(time_s)) @ path.world_from_target(time_s)


def boxes_text(boxes):
    """MOT rows of {frame: box}."""
    return "".join(
        f"{frame},-1,{','.join(f'{x:.2f}' for x in box)},0.9\n" for frame, box in boxes.items()
    )


def blank_flight(
    folder, path, seconds=10, *, turned=None, mounted=True, delay_s=0.0, hidden=(0, 0)
):
    """A bag of grey frames, with det.txt beside it. `turned` changes the bodies' frames."""
    blank, boxes = jpeg(np.full((360, 640, 3), 128, np.uint8), 10), {}
    tracker_turn, target_turn = turned or (np.eye(4), np.eye(4))
    with bag_writer.new_bag(folder / "bag") as bag:
        if mounted:
            mount = bag_writer.transform(
                bag_writer.header(EPOCH_NS, "vicon/tracker/tracker"), "optical", MOUNT
            )
            bag.write("/tf_static", EPOCH_NS, bag_writer.make("tf2_msgs/TFMessage", [mount]))
        for tick in range(round(seconds * 100) + 20):
            time_s, stamp_ns = tick / 100, EPOCH_NS + tick * 10**7
            bodies = {
                "tracker": path.world_from_tracker(time_s) @ tracker_turn,
                "target": path.world_from_target(time_s) @ target_turn,
            }
            for name, pose in bodies.items():
                numbers = (
                    (0.0,) * 7
                    if name == "target" and hidden[0] <= time_s < hidden[1]
                    else poses.numbers(pose)
                )
                link = bag_writer.transform(
                    bag_writer.header(stamp_ns, "vicon/world"), f"vicon/{name}/{name}", numbers
                )
                bag.write(f"/vicon/{name}/{name}", stamp_ns, link)
            if tick % 4 == 2 and len(boxes) < seconds * 25:
                head = bag_writer.header(stamp_ns + round((0.003 + delay_s) * 1e9), "optical")
                bag.write("/cam/camera_info", stamp_ns, bag_writer.camera_info(head, THESIS_LENS))
                bag.write("/cam/image_raw/compressed", stamp_ns, bag_writer.jpeg_image(head, blank))
                boxes[len(boxes) + 1] = exact_box(seen_at(path, time_s + 0.003))
    write(folder / "det.txt", boxes_text(boxes))
    return boxes
