"""A drone model as one int8 ONNX file, and back again for fine-tuning.

The graph is written layer by layer. ONNX Runtime's quantiser would pass the input through float
and back, which takes as long as the networks' first layers.
"""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor

from uav_detect.detect import crops
from uav_detect.detect.drone_file import FORMAT_KEY, open_networks, read_drone_model
from uav_detect.errors import InputError
from uav_detect.learn.networks import INPUT_STEP, DroneNetworks, Stack
from uav_detect.learn.tracing import OPSET
from uav_detect.records import Array

_LARGEST_WEIGHT = 63
"""With 8-bit weights, x86 processors without VNNI overflow their 16-bit sums."""


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, name: str, value: Array | np.generic) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def node(self, kind: str, name: str, *inputs: str, **attributes: list[int] | int) -> str:
        self.nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))  # type: ignore[arg-type]
        return name

    def steps(self, name: str, step: Array | float, zero: Array | np.generic) -> tuple[str, str]:
        scale = np.asarray(step, np.float32)
        return self.constant(f"{name}.step", scale), self.constant(f"{name}.zero", zero)

    def rounded(self, name: str, values: Array, step: Array, kind: type[np.generic]) -> str:
        whole = np.round(values / step.reshape(-1, *[1] * (values.ndim - 1))).astype(kind)
        steps = self.steps(name, step, np.zeros(len(step), kind))
        return self.node(
            "DequantizeLinear", name, self.constant(f"{name}.q", whole), *steps, axis=0
        )

    def add_stack(self, name: str, stack: Stack, samples: Tensor) -> None:
        value = self.node("Transpose", f"{name}.planes", f"{name}_input", perm=[0, 3, 1, 2])
        step = INPUT_STEP
        value = self.node(
            "DequantizeLinear", f"{name}.in", value, *self.steps(name, step, np.uint8(128))
        )
        activations = stack.activations(samples)
        for index, (layer, seen) in enumerate(zip(stack.convolutions, activations, strict=False)):
            prefix = f"{name}.{index}"
            weight, bias = (p.detach().cpu().numpy() for p in layer.parameters())
            weight_step = np.abs(weight).max(axis=(1, 2, 3)).clip(1e-4) / _LARGEST_WEIGHT
            value = self.node(
                "Conv",
                f"{prefix}.sum",
                value,
                self.rounded(f"{prefix}.weight", weight, weight_step, np.int8),
                self.rounded(f"{prefix}.bias", bias, weight_step * np.float32(step), np.int32),
                strides=list(layer.stride),
                pads=[int(layer.padding[0])] * 4,
            )
            value = self.node("Relu", f"{prefix}.relu", value)
            # The largest value in a typical busy picture, so that rare spikes cost no precision.
            step = max(float(seen.amax(dim=(1, 2, 3)).float().quantile(0.95)), 1e-3) / 255
            steps = self.steps(prefix, step, np.uint8(0))
            value = self.node("QuantizeLinear", f"{prefix}.bytes", value, *steps)
            value = self.node("DequantizeLinear", prefix, value, *steps)
        last = (
            self.constant(f"{name}.{len(stack.convolutions) - 1}.{kind}", p.detach().cpu().numpy())
            for kind, p in stack.convolutions[-1].named_parameters()
        )
        self.node("Conv", f"{name}_output", value, *last)


@torch.no_grad()
def quantised(
    networks: DroneNetworks, samples: dict[str, Tensor], notes: dict[str, str]
) -> onnx.ModelProto:
    """With ranges set by the sample images."""
    graph = _Graph()
    for name, stack in networks.stacks().items():
        graph.add_stack(name, stack, samples[name])
    describe = helper.make_tensor_value_info
    inputs = [
        describe("search_input", TensorProto.UINT8, ["tiles", "rows", "columns", crops.CHANNELS]),
        describe(
            "follow_input",
            TensorProto.UINT8,
            ["crops", crops.CROP_HEIGHT, crops.CROP_WIDTH, crops.CHANNELS],
        ),
    ]
    outputs = [
        describe(
            "search_output", TensorProto.FLOAT, ["tiles", crops.SEARCH_OUTPUTS, "down", "across"]
        ),
        describe("follow_output", TensorProto.FLOAT, ["crops", crops.SPREADS.stop, 1, 1]),
    ]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "drone", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=8,
        producer_name="uav_detect",
    )
    helper.set_model_props(model, {FORMAT_KEY: crops.FORMAT, **notes})
    return model


@torch.no_grad()
def export(
    networks: DroneNetworks, samples: dict[str, Tensor], path: Path, notes: dict[str, str]
) -> str:
    """Writes the file, and checks it against PyTorch."""
    model = quantised(networks, samples, notes)
    onnx.save(model, path)
    sessions, gaps = open_networks(model, "cpu", 1), {}
    for name, stack in networks.stacks().items():
        expected = stack(samples[name]).numpy()
        gaps[name] = np.abs(sessions[name].run(samples[name].numpy())[0] - expected)
        if not gaps[name].mean() < 0.1 * max(expected.std(), 1):
            raise InputError(
                f"the exported {name} network differs from PyTorch's by {gaps[name].mean():.3f} "
                "on average; train again with another --seed"
            )
    centre_px = np.median(gaps["follow"][:, crops.CENTRE]) * crops.NOMINAL
    scale = np.median(gaps["follow"][:, crops.SCALE])
    return f"int8 against PyTorch, median: centre {centre_px:.2f} crop px, scale {scale:.2%}"


def read_networks(path: Path) -> DroneNetworks:
    stored = {x.name: numpy_helper.to_array(x) for x in read_drone_model(path).graph.initializer}
    suffix = ".weight.q"
    networks = DroneNetworks(
        {name.removesuffix(suffix): len(x) for name, x in stored.items() if name.endswith(suffix)}
    )
    for name, parameter in networks.named_parameters():
        if name.startswith("hint"):
            continue
        if name not in stored:
            stored[name] = (stored[f"{name}.q"].T * stored[f"{name}.step"]).T
        parameter.data.copy_(torch.tensor(stored[name]))
    return networks
