"""Ultralytics, for the other benchmarks to run in an environment of its own (it is AGPL).

peer.py track|detect WEIGHTS FOLDER SOURCE...   writes 0.csv, 1.csv, ... into the folder
peer.py time WEIGHTS FRAMES.npy                 times a pass over the frames for each line read
peer.py train DATA.yaml FOLDER MINUTES          trains YOLO11n from nothing
"""

import csv
import os
import sys
import time
from pathlib import Path

os.environ |= {"YOLO_OFFLINE": "1", "YOLO_VERBOSE": "false", "YOLO_AUTOINSTALL": "false"}

import cv2
import numpy as np
import torch
from ultralytics import YOLO


def boxes(command: str, weights: str, folder: str, *sources: str) -> None:
    for index, source in enumerate(sources):
        model = YOLO(weights)
        if command == "track":
            results = (model.track(image, persist=True, imgsz=640)[0] for image in frames(source))
        else:
            results = (
                model.predict(image, conf=0.001, imgsz=640, max_det=16)[0]
                for image in frames(source)
            )
        with Path(folder, f"{index}.csv").open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["frame", "id", "left", "top", "width", "height", "score"])
            for frame, result in enumerate(results, 1):
                for box in result.boxes:
                    if command == "detect" or box.is_track:
                        left, top, right, bottom = box.xyxy[0].tolist()
                        place = (left - 0.5, top - 0.5, right - left, bottom - top)
                        writer.writerow([frame, int(box.id or 0), *place, float(box.conf)])


def frames(source: str):
    if Path(source).is_dir():
        yield from (cv2.imread(str(file)) for file in sorted(Path(source).iterdir()))
        return
    video = cv2.VideoCapture(source)
    while (image := video.read()[1]) is not None:
        yield image


def timed(weights: str, file: str) -> None:
    model, images = YOLO(weights), np.load(file, mmap_mode="r")
    model.track(np.array(images[0]), persist=True)
    for _ in sys.stdin:
        # Ultralytics sets its own thread counts as it starts.
        torch.set_num_threads(1)
        cv2.setNumThreads(1)
        times = []
        for image in map(np.array, images):
            began = time.perf_counter()
            model.track(image, persist=True)
            times.append(time.perf_counter() - began)
        print("seconds", *times, flush=True)


def train(data: str, folder: str, minutes: str) -> None:
    torch.set_num_threads(os.cpu_count())
    model = YOLO("yolo11n.yaml")
    # The pictures come cropped and augmented, and the budget is too short for a long warm-up.
    model.train(
        data=data,
        project=folder,
        name="peer",
        exist_ok=True,
        time=float(minutes) / 60,
        imgsz=160,
        batch=32,
        pretrained=False,
        mosaic=0.0,
        scale=0.1,
        warmup_epochs=0.1,
        nbs=32,
        optimizer="AdamW",
        lr0=0.003,
        val=False,
        plots=False,
        amp=False,
    )


if __name__ == "__main__":
    command, *arguments = sys.argv[1:]
    if command in ("track", "detect"):
        boxes(command, *arguments)
    else:
        {"time": timed, "train": train}[command](*arguments)
