"""PyTorch modules as ONNX graphs."""

import io
import warnings
from collections.abc import Sequence

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from uav_detect.detect.session import Session
from uav_detect.errors import InputError
from uav_detect.records import Array

OPSET = 17


def traced(
    module: nn.Module, inputs: dict[str, Tensor], outputs: Sequence[str], batched: bool = False
) -> onnx.ModelProto:
    file = io.BytesIO()
    # torchvision's detectors export only by tracing, which PyTorch warns of at length.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes={name: {0: "crops"} for name in (*inputs, *outputs) if batched},
            opset_version=OPSET,
            dynamo=False,
        )
    return onnx.load_from_string(file.getvalue())


def halve_weights(model: onnx.ModelProto) -> None:
    """Stores kernels in 16 bits. ONNX Runtime widens them once, as it loads the model."""
    casts = []
    for stored in model.graph.initializer:
        if len(stored.dims) > 1 and stored.data_type == TensorProto.FLOAT:
            name, half = stored.name, numpy_helper.to_array(stored).astype(np.float16)
            stored.CopyFrom(numpy_helper.from_array(half, f"{name}.half"))
            casts.append(helper.make_node("Cast", [stored.name], [name], to=TensorProto.FLOAT))
    nodes = [*casts, *model.graph.node]
    del model.graph.node[:]
    model.graph.node.extend(nodes)


def check(found: Array, expected: Tensor, tolerance: float, what: str) -> str:
    """Says how closely an export follows PyTorch, and refuses one that does not."""
    same_shape = found.shape == expected.shape
    gap = float(np.abs(found - expected.numpy()).max(initial=0)) if same_shape else np.inf
    if not gap < tolerance:
        raise InputError(f"the export's {what} differ from PyTorch's by up to {gap:.3g}")
    return f"ONNX against PyTorch: {what} differ by up to {gap:.2g}"


def run_once(model: onnx.ModelProto, *inputs: Tensor) -> list[Array]:
    return Session(model, "cpu", 1).run(*(x.contiguous().numpy() for x in inputs))
