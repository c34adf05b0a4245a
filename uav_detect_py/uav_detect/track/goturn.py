"""GOTURN's design (Held, Thrun and Savarese, 2016): two crops in, the new box out."""

import reprlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from uav_detect.errors import InputError
from uav_detect.frame import Image, Window, cut
from uav_detect.records import Array, Box
from uav_detect.settings import Settings

SHIPPED = Path(__file__).parents[1] / "models" / "goturn.onnx"
SIDE = 64
INPUTS = ("before", "now")
"""The output is left, top, right and bottom, as shares of the second crop."""
_PUBLISHED_SIDE = 227
_LEAST_CONTEXT = 16


def context(box: Box) -> Window:
    """Twice the box."""
    width, height = (max(round(2 * x), _LEAST_CONTEXT) for x in box[2:])
    x, y = box.centre
    return Window(
        round(x - (width - 1) / 2), round(y - (height - 1) / 2), width, height, SIDE, SIDE
    )


def _small_input(image: Image, window: Window) -> Array:
    return cut(image, window)[None].copy()


def _published_input(image: Image, window: Window) -> Array:
    """As in that network's training, the frame's edge is repeated where the window passes it."""
    rows = np.arange(window.top, window.top + window.height).clip(0, image.shape[0] - 1)
    columns = np.arange(window.left, window.left + window.width).clip(0, image.shape[1] - 1)
    crop = cv2.resize(image[rows[:, None], columns], (_PUBLISHED_SIDE,) * 2)
    planes: Array = crop.transpose(2, 0, 1)[None].astype(np.float32, order="C") - 128
    return planes


class _Layout(NamedTuple):
    prepare: Callable[[Image, Window], Array]
    crop_side: float
    """In the output's units."""


_LAYOUTS: dict[tuple[str, ...], _Layout] = {
    INPUTS: _Layout(_small_input, 1),
    ("data1", "data2"): _Layout(_published_input, _PUBLISHED_SIDE),
}
"""By the inputs' names: our own network, and the one that OpenCV published."""


class Goturn:
    """A network of either layout, with the `init` and `update` of OpenCV's trackers."""

    def __init__(self, settings: Settings) -> None:
        from uav_detect.detect.session import Session, read_onnx

        path = Path(settings.goturn_model or SHIPPED)
        if path.suffix.lower() in (".prototxt", ".caffemodel"):
            raise InputError(
                f"goturn_model is {path}, and Caffe files are not read; convert them to ONNX with "
                "benchmarks/exports_goturn.py (see docs/models.md), and name that file"
            )
        if not path.is_file():
            raise InputError(f"goturn_model is {path}, which is not a file; name an ONNX file")
        model = read_onnx(path)
        # Old exporters list every weight among the inputs.
        weights = {x.name for x in model.graph.initializer}
        inputs = tuple(x.name for x in model.graph.input if x.name not in weights)
        advice = "name a file from `uav-detect train --arch goturn` or benchmarks/exports_goturn.py"
        if inputs not in _LAYOUTS:
            raise InputError(
                f"{path} takes {reprlib.repr(inputs)}, where GOTURN takes "
                f"{' or '.join(map(str, _LAYOUTS))}; {advice}"
            )
        self._layout, self._session = _LAYOUTS[inputs], Session(model, "cpu", settings.threads)
        self.init(np.zeros((SIDE, SIDE, 3), np.uint8), (0, 0, SIDE, SIDE))
        try:
            self._session.run(self._before, self._before)[0].reshape(4)
        except Exception as error:  # ONNX Runtime's exceptions share no narrower base.
            raise InputError(
                f"{path} does not turn two crops of {list(self._before.shape)} into one box "
                f"({error}); {advice}"
            ) from error

    def init(self, image: Image, rectangle: tuple[float, ...]) -> None:
        left, top, width, height = rectangle
        self._window = context(Box(left - 0.5, top - 0.5, width, height))
        self._before = self._layout.prepare(image, self._window)

    def update(self, image: Image) -> tuple[bool, tuple[float, ...]]:
        window = self._window
        corners = self._session.run(self._before, self._layout.prepare(image, window))[0]
        if not np.isfinite(corners).all():
            return False, (0, 0, 0, 0)
        left, top, right, bottom = (corners.ravel() / self._layout.crop_side).tolist()
        rectangle = (
            window.left + left * window.width,
            window.top + top * window.height,
            min(max((right - left) * window.width, 1), image.shape[1]),
            min(max((bottom - top) * window.height, 1), image.shape[0]),
        )
        self.init(image, rectangle)
        return True, rectangle
