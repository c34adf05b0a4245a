"""`doctor` with no recording: the install and the model."""

import statistics
import time

import cv2
import numpy as np

from uav_detect import __version__
from uav_detect.detect import detector
from uav_detect.detect.network import NetworkDetector
from uav_detect.frame import ImageFrame
from uav_detect.settings import SHIPPED_CASCADE, Settings

MODEL_SUFFIXES = (*detector.MODEL_SUFFIXES, SHIPPED_CASCADE)
_MOST_RUNS = 20
_ENOUGH_S = 3.0


def check_model(settings: Settings) -> None:
    import onnxruntime

    print(
        f"uav_detect {__version__}, NumPy {np.__version__}, OpenCV {cv2.__version__}, ONNX "
        f"Runtime {onnxruntime.__version__}"
    )
    model = detector.open_detector(settings)
    print(f"model: {model.describe()}")
    frame = ImageFrame.of(np.zeros((720, 1280, 3), np.uint8))
    # The first frame of a size allocates its buffers.
    model.detect(frame, settings.min_score, settings.max_targets)
    whole: list[float] = []
    network = []
    while len(whole) < _MOST_RUNS and sum(whole) < _ENOUGH_S:
        began = time.perf_counter()
        model.detect(frame, settings.min_score, settings.max_targets)
        whole.append(time.perf_counter() - began)
        if isinstance(model, NetworkDetector):
            network.append(model.network_s)
    print(f"searching all of an empty 1280x720 frame takes {statistics.median(whole) * 1e3:.1f} ms")
    if network:
        alone, ours = statistics.median(network), np.median(np.subtract(whole, network))
        print(
            f"the network alone takes {alone * 1e3:.1f} ms; pre- and post-processing add "
            f"{ours * 1e3:.2f} ms ({ours / alone:.1%})"
        )
