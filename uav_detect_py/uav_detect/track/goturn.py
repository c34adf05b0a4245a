"""GOTURN's design (Held, Thrun and Savarese, 2016): two crops in, the new box out."""

from pathlib import Path

import cv2
import numpy as np

from uav_detect.errors import InputError
from uav_detect.frame import Image, Window, cut
from uav_detect.records import Box
from uav_detect.settings import Settings

SHIPPED = Path(__file__).parents[1] / "models" / "goturn.onnx"
SIDE = 64
INPUTS = ("before", "now")
"""The output is left, top, right and bottom, as shares of the second crop."""
_LEAST_CONTEXT = 16


def context(box: Box) -> Window:
    """Twice the box."""
    width, height = (max(round(2 * x), _LEAST_CONTEXT) for x in box[2:])
    x, y = box.centre
    return Window(
        round(x - (width - 1) / 2), round(y - (height - 1) / 2), width, height, SIDE, SIDE
    )


class SmallGoturn:
    """Our own small network, with the `init` and `update` of OpenCV's trackers."""

    def __init__(self, settings: Settings) -> None:
        from uav_detect.detect.session import Session, read_onnx

        path = Path(settings.goturn_model or SHIPPED)
        model = read_onnx(path)
        if tuple(x.name for x in model.graph.input) != INPUTS:
            raise InputError(f"{path} is not a model written by `uav-detect train --arch goturn`")
        self._session = Session(model, "cpu", settings.threads)

    def init(self, image: Image, rectangle: tuple[float, ...]) -> None:
        left, top, width, height = rectangle
        self._window = context(Box(left - 0.5, top - 0.5, width, height))
        self._before = cut(image, self._window).copy()

    def update(self, image: Image) -> tuple[bool, tuple[float, ...]]:
        window = self._window
        now = np.ascontiguousarray(cut(image, window))
        left, top, right, bottom = self._session.run(self._before[None], now[None])[0][0].tolist()
        rectangle = (
            window.left + left * window.width,
            window.top + top * window.height,
            min(max((right - left) * window.width, 1), image.shape[1]),
            min(max((bottom - top) * window.height, 1), image.shape[0]),
        )
        self.init(image, rectangle)
        return True, rectangle


def open_goturn(settings: Settings) -> object:
    """Either kind starts afresh at each `init`, so one serves for a whole run."""
    path = Path(settings.goturn_model)
    if path.suffix.lower() not in (".prototxt", ".caffemodel"):
        return SmallGoturn(settings)
    files = cv2.TrackerGOTURN.Params()
    files.modelTxt, files.modelBin = (
        str(path.with_suffix(x)) for x in (".prototxt", ".caffemodel")
    )
    try:
        return cv2.TrackerGOTURN.create(files)
    except cv2.error as error:
        raise InputError(
            f"OpenCV cannot load GOTURN from {files.modelTxt} and {files.modelBin}: {error.err}"
        ) from error
