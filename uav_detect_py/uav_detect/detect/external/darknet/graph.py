"""An ONNX graph under construction. It knows its weights' shapes before any weight is read."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from uav_detect.records import Array

_OPSET, _IR_VERSION = 17, 8


class Tensor(NamedTuple):
    """A feature map, in a batch of one."""

    name: str
    channels: int
    height: int
    width: int

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.channels, self.height, self.width

    def __str__(self) -> str:
        return f"{self.width}x{self.height}x{self.channels}"


class Graph:
    def __init__(self, image: Tensor) -> None:
        self.image = image
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._weights: dict[str, tuple[int, ...]] = {}

    @property
    def weight_count(self) -> int:
        return sum(map(math.prod, self._weights.values()))

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        """Adds a node, and gives its output's name."""
        name = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def floats(self, values: float | Sequence[float]) -> str:
        return self._constant(np.array(values, np.float32))

    def integers(self, *values: int) -> str:
        return self._constant(np.array(values, np.int64))

    def next_weights(self, *shape: int) -> str:
        """Stands for the next values in the .weights file, so the order of calls matters."""
        name = f"weights_{len(self._weights)}"
        self._weights[name] = shape
        return name

    def to_onnx(self, outputs: Sequence[Tensor], weights: Array) -> onnx.ModelProto:
        """`weights` are `weight_count` values, in the file's order."""
        graph = helper.make_graph(
            self._nodes,
            "darknet",
            [_declared(self.image)],
            [_declared(x) for x in outputs],
            self._constants,
        )
        model = helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION
        )
        for name, shape in self._weights.items():
            values, weights = np.split(weights, [math.prod(shape)])
            model.graph.initializer.append(numpy_helper.from_array(values.reshape(shape), name))
        return model

    def _constant(self, values: Array) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(values, name))
        return name


def _declared(tensor: Tensor) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(tensor.name, onnx.TensorProto.FLOAT, (1, *tensor.shape))
