"""Times Ultralytics' `track` for speed.py, in an environment of its own, since it is AGPL.

peer.py WEIGHTS FRAMES.npy: one pass over the frames for each line read.
"""

import os
import sys
import time

os.environ |= {"YOLO_OFFLINE": "1", "YOLO_VERBOSE": "false", "YOLO_AUTOINSTALL": "false"}

import cv2
import numpy as np
import torch
from ultralytics import YOLO

model, images = YOLO(sys.argv[1]), np.load(sys.argv[2], mmap_mode="r")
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
