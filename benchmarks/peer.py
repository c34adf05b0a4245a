"""Ultralytics on one thread, in an environment of its own, since it is AGPL.

peer.py export FOLDER        YOLO11n, untrained, as PyTorch, ONNX and OpenVINO files
peer.py time                 for each line of [weights, method, frames.npy], a line of seconds
peer.py first WEIGHTS VIDEO  tracks one frame
peer.py node WEIGHTS         the least ROS node round `track`
peer.py train DATA MINUTES   trains from nothing, and exports ONNX beside the data
"""

import json
import os
import sys
import time
from functools import cache, partial
from pathlib import Path

os.environ |= {"YOLO_OFFLINE": "1", "YOLO_VERBOSE": "false", "YOLO_AUTOINSTALL": "false"}
os.environ |= {"OMP_NUM_THREADS": "1", "ORT_DISABLE_TELEMETRY": "1"}

import cv2
import numpy as np
import torch
from ultralytics import YOLO


@cache
def load(weights: str, method: str) -> partial:
    if weights.endswith(".onnx"):
        import onnxruntime

        options, usual = onnxruntime.SessionOptions(), onnxruntime.InferenceSession
        options.intra_op_num_threads = 1
        onnxruntime.InferenceSession = lambda file, *_, **__: usual(file, options)
    model = YOLO(weights, task="detect")
    run = partial(model.track, persist=True) if method == "track" else partial(model.predict)
    run(np.zeros((720, 1280, 3), np.uint8), device="cpu")
    # Ultralytics sets its own thread counts as it starts.
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    return run


def export(folder: str) -> None:
    import onnx
    import openvino

    YOLO("yolo11n.yaml").save(weights := f"{folder}/yolo11n.pt")
    exported = YOLO(weights).export(format="onnx", imgsz=(384, 640))
    # Ultralytics' own OpenVINO export needs torch.jit.trace, which PyTorch has dropped.
    out = Path(folder, "yolo11n_openvino_model")
    openvino.save_model(openvino.convert_model(exported), out / "yolo11n.xml", False)
    notes = {x.key: x.value for x in onnx.load(exported).metadata_props}
    (out / "metadata.yaml").write_text(json.dumps(notes))


def timings() -> None:
    # OpenVINO takes as many threads as it has cores.
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    for weights, method, file in map(json.loads, sys.stdin):
        run, times = load(weights, method), []
        for image in map(np.array, np.load(file, mmap_mode="r")):
            began = time.perf_counter()
            run(image)
            times.append(time.perf_counter() - began)
        print("seconds", *times, flush=True)


def first(weights: str, video: str) -> None:
    next(YOLO(weights).track(video, stream=True))


def node(weights: str) -> None:
    import rclpy
    from sensor_msgs.msg import Image
    from vision_msgs.msg import Detection2D, Detection2DArray

    run = load(weights, "track")
    rclpy.init()
    peer = rclpy.create_node("peer")
    outlet = peer.create_publisher(Detection2DArray, "/peer/detections", 10)

    def answer(image: Image) -> None:
        found = Detection2DArray(header=image.header)
        pixels = np.frombuffer(image.data, np.uint8).reshape(image.height, image.width, 3)
        for x, y, width, height in run(pixels)[0].boxes.xywh.tolist():
            found.detections.append(entry := Detection2D())
            entry.bbox.center.position.x, entry.bbox.center.position.y = x, y
            entry.bbox.size_x, entry.bbox.size_y = width, height
        outlet.publish(found)

    peer.create_subscription(Image, "/uav_detect/image", answer, 1)
    rclpy.spin(peer)


def train(description: str, minutes: str) -> None:
    model, folder = YOLO("yolo11n.yaml"), Path(description).parent
    # The pictures are made afresh for the purpose, so they need no mosaic, and no long warm-up.
    model.train(
        data=description,
        time=float(minutes) / 60,
        imgsz=160,
        project=folder,
        name="run",
        **{"val": False, "plots": False, "amp": False, "mosaic": 0, "warmup_epochs": 0, "nbs": 16},
    )
    YOLO(folder / "run/weights/last.pt").export(format="onnx", imgsz=640, dynamic=True)


if __name__ == "__main__":
    commands = {"export": export, "time": timings, "first": first, "node": node, "train": train}
    commands[sys.argv[1]](*sys.argv[2:])
