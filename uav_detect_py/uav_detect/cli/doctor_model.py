"""`doctor` with no recording: the install and the model."""

import statistics
import time

import cv2
import numpy as np

from uav_detect import __version__
from uav_detect.detect.detector import open_detector
from uav_detect.frame import ImageFrame
from uav_detect.settings import Settings

MODEL_SUFFIXES = (".onnx",)


def check_model(settings: Settings) -> None:
    import onnxruntime

    print(
        f"uav_detect {__version__}, NumPy {np.__version__}, OpenCV {cv2.__version__}, ONNX "
        f"Runtime {onnxruntime.__version__}"
    )
    model, frame = open_detector(settings), ImageFrame.of(np.zeros((720, 1280, 3), np.uint8))
    print(f"model: {model.describe()}")
    times = []
    for _ in range(10):
        began = time.perf_counter()
        model.detect(frame, settings.min_score, settings.max_targets)
        times.append(time.perf_counter() - began)
    print(f"searching all of an empty 1280x720 frame takes {statistics.median(times) * 1e3:.1f} ms")
