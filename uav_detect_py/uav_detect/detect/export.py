"""Someone else's ONNX file, loaded and tried once, so that its layout can be recognised."""

import reprlib
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import onnx

from uav_detect.detect.feed import ImageInput, checked_size
from uav_detect.detect.metadata import read_metadata
from uav_detect.detect.session import Session, on_device
from uav_detect.errors import InputError
from uav_detect.records import Array
from uav_detect.settings import Settings

_TRIAL_SIZE = (640, 640)
_TYPES: dict[int, np.dtype[Any]] = {
    getattr(onnx.TensorProto, name): np.dtype(kind)
    for name, kind in {
        "UINT8": np.uint8,
        "FLOAT16": np.float16,
        "FLOAT": np.float32,
        "INT32": np.int32,
        "INT64": np.int64,
    }.items()
}


class Declared(NamedTuple):
    name: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    """0 for an axis of any length."""


def listed(tensors: Iterable[tuple[str, Any]]) -> str:
    shown = [f"{reprlib.repr(name)} {x.dtype} {list(x.shape)}" for name, x in tensors]
    return ", ".join(shown[:8]) + (", ..." if shown[8:] else "") or "nothing"


def _inputs(graph: onnx.GraphProto) -> list[Declared]:
    # Old exporters list every weight among the inputs.
    weights = {x.name for x in graph.initializer}
    return [
        Declared(
            x.name,
            _TYPES.get(x.type.tensor_type.elem_type, np.dtype(object)),
            tuple(max(axis.dim_value, 0) for axis in x.type.tensor_type.shape.dim),
        )
        for x in graph.input
        if x.name not in weights
    ]


def _image_input(declared: Declared) -> ImageInput | None:
    shape = declared.shape
    if len(shape) not in (3, 4) or declared.dtype not in (np.uint8, np.float16, np.float32):
        return None
    if len(shape) == 4 and shape[0] > 1:
        raise InputError(f"it takes batches of {shape[0]} pictures; export it with a batch of 1")
    last = shape[-1] == 3 and shape[-3] != 3
    channels, height, width = (3, *shape[-3:-1]) if last else shape[-3:]
    size = checked_size((width, height) if width and height else (), "the size of its input")
    if channels not in (0, 1, 3):
        return None
    return ImageInput(declared.dtype, size, channels or 3, last, len(shape) == 4)


class Export:
    """It takes one picture, and perhaps that picture's size."""

    def __init__(self, model: onnx.ModelProto, settings: Settings) -> None:
        self.metadata, inputs = read_metadata(model), _inputs(model.graph)
        images = [(at, image) for at, x in enumerate(inputs) if (image := _image_input(x))]
        sizes = [x for x in inputs if x.shape in ((0, 2), (1, 2)) and x.dtype != object]
        if len(images) != 1 or len(sizes) > 1 or len(inputs) != 1 + len(sizes):
            raise InputError(
                f"it takes {listed((x.name, x) for x in inputs)}, where a detector takes one "
                "picture and perhaps its size"
            )
        self._image_at, self.image = images[0]
        self.image_name = inputs[self._image_at].name
        self.size_input = sizes[0] if sizes else None
        self.operators = {node.op_type for node in model.graph.node}
        self._output_names = [x.name for x in model.graph.output]
        asked = checked_size(settings.input_size, "input_size")
        self.trial_size = self.image.size or asked or self.metadata.size or _TRIAL_SIZE
        noise = np.random.default_rng(0).integers(0, 2, self.image.shape(self.trial_size), np.uint8)
        told = [np.array([self.trial_size], x.dtype) for x in sizes]
        self.seconds = 0.0

        def try_on(device: str) -> dict[str, Array]:
            self._session = Session(model, device, settings.threads)
            # Declared shapes are often only symbols. This run also allocates, and chooses kernels.
            return self.run(noise.astype(self.image.dtype), *told)

        self.trial, self.why_cpu = on_device(settings.device, try_on)
        """The outputs for a picture of `trial_size`."""
        self.provider = self._session.provider

    def run(self, image: Array, *others: Array) -> dict[str, Array]:
        try:
            outputs = self._session.run(*others[: self._image_at], image, *others[self._image_at :])
        except Exception as error:  # ONNX Runtime's exceptions share no narrower base.
            advice = "" if self.image.size else "; set input_size to a size that it was made for"
            raise InputError(
                f"the model fails on an input of {list(image.shape)} ({error}){advice}"
            ) from error
        self.seconds = self._session.seconds
        if not all(isinstance(x, np.ndarray) and x.dtype.kind in "fiub" for x in outputs):
            raise InputError("it gives sequences or text, where a detector gives arrays of numbers")
        # NumPy's arithmetic in 16 bits is slow, and too coarse for pixels.
        return {
            name: x.astype(np.float32) if x.dtype == np.float16 else x
            for name, x in zip(self._output_names, outputs, strict=True)
        }
