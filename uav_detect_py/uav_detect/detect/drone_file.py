"""A drone model's ONNX file: two int8 networks, which GPUs run as floats, and perhaps a judge."""

import hashlib
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.utils import Extractor

from uav_detect.detect import crops
from uav_detect.detect.session import Session, read_onnx
from uav_detect.errors import InputError

SHIPPED = Path(__file__).parents[1] / "models" / "drone.onnx"
FORMAT_KEY = "uav_detect.format"
DIGEST_KEY = "uav_detect.boxes"
SCORE_KEY = "uav_detect.score"

# One TensorRT engine must serve every size: the least, the usual and the greatest.
_TENSORRT_SHAPES = {
    "search": tuple(f"1x{size}x{crops.CHANNELS}" for size in ("16x16", "208x336", "1088x1280")),
    "follow": tuple(
        f"{count}x{crops.CROP_HEIGHT}x{crops.CROP_WIDTH}x{crops.CHANNELS}" for count in (1, 1, 128)
    ),
    "judge": tuple(f"{count}x{crops.JUDGE_HEIGHT}x{crops.JUDGE_WIDTH}x3" for count in (1, 1, 128)),
}


def notes_of(model: onnx.ModelProto) -> dict[str, str]:
    return {entry.key: entry.value for entry in model.metadata_props}


def is_drone_model(model: onnx.ModelProto) -> bool:
    return FORMAT_KEY in notes_of(model)


def _upgrade_from_1(model: onnx.ModelProto) -> None:
    """Format 1 saw colours alone. With no weight on the fourth channel, it answers the same."""
    for stored in model.graph.initializer:
        if stored.name in ("search.0.weight.q", "follow.0.weight.q"):
            weights = np.pad(numpy_helper.to_array(stored), ((0, 0), (0, 1), (0, 0), (0, 0)))
            stored.CopyFrom(numpy_helper.from_array(weights, stored.name))
    for entry in model.graph.input:
        if entry.name != "judge_input":
            entry.type.tensor_type.shape.dim[3].dim_value = crops.CHANNELS
    del model.graph.value_info[:]
    helper.set_model_props(model, notes_of(model) | {FORMAT_KEY: "2"})


def read_drone_model(path: Path) -> onnx.ModelProto:
    """In the present format."""
    model = read_onnx(path)
    if not is_drone_model(model):
        raise InputError(f"{path} is not a model written by `uav-detect train`")
    if notes_of(model)[FORMAT_KEY] == "1":
        _upgrade_from_1(model)
    if (version := notes_of(model)[FORMAT_KEY]) != crops.FORMAT:
        raise InputError(
            f"the model has format {version!r} and this release reads up to {crops.FORMAT!r}; "
            "upgrade uav_detect"
        )
    return model


def digest_of(path: Path, model: onnx.ModelProto) -> str:
    """A judge moves no box, so a file that gains one keeps its digest, and its corrections."""
    kept = notes_of(model).get(DIGEST_KEY)
    return (kept or hashlib.sha256(path.read_bytes()).hexdigest())[:12]


def as_float(model: onnx.ModelProto) -> onnx.ModelProto:
    """The same weights without the 8-bit arithmetic, which the CUDA provider does not have."""
    stored = {x.name: numpy_helper.to_array(x) for x in model.graph.initializer}
    inputs = {entry.name for entry in model.graph.input}
    nodes, bytes_in = [], set()
    for node in model.graph.node:
        source, result = node.input[0], node.output[0]
        if source in inputs:
            # TensorRT takes bytes only straight into a Cast.
            nodes.append(
                helper.make_node("Cast", [source], [f"{source}.float"], to=onnx.TensorProto.FLOAT)
            )
            nodes.append(
                helper.make_node("Transpose", [f"{source}.float"], [result], perm=[0, 3, 1, 2])
            )
            bytes_in.add(result)
        elif source in bytes_in:
            stored[node.input[2]] = stored[node.input[2]].astype(np.float32)
            nodes.append(helper.make_node("Sub", [source, node.input[2]], [f"{result}.centred"]))
            nodes.append(helper.make_node("Mul", [f"{result}.centred", node.input[1]], [result]))
        elif source in stored:
            stored[result] = (stored[source].T * stored[node.input[1]]).T.astype(np.float32)
        elif node.op_type in ("QuantizeLinear", "DequantizeLinear"):
            nodes.append(helper.make_node("Identity", [source], [result]))
        else:
            nodes.append(node)
    used = {name for node in nodes for name in node.input}
    constants = [
        numpy_helper.from_array(value, name) for name, value in stored.items() if name in used
    ]
    graph = helper.make_graph(
        nodes, model.graph.name, model.graph.input, model.graph.output, constants
    )
    return helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)


def _packed(model: onnx.ModelProto) -> onnx.ModelProto:
    """The same sums, with each run of pixels that the first layer spans taken as channels.

    ONNX Runtime's 8-bit convolution is faster on long runs of channels.
    """
    graph = model.graph
    first = next(node for node in graph.node if node.op_type == "Conv")
    stored = next(x for x in graph.initializer if x.name == f"{first.input[1]}.q")
    weights = numpy_helper.to_array(stored).transpose(0, 3, 1, 2)
    count, run, colours, rows = weights.shape
    stored.CopyFrom(
        numpy_helper.from_array(weights.reshape(count, run * colours, rows, 1), stored.name)
    )
    next(x for x in first.attribute if x.name == "strides").ints[1] = 1
    graph.initializer.append(numpy_helper.from_array(np.array([0, 0, -1, run * colours]), "runs"))
    next(node for node in graph.node if graph.input[0].name in node.input).input[0] = "packed"
    graph.node.insert(0, helper.make_node("Reshape", [graph.input[0].name, "runs"], ["packed"]))
    del graph.value_info[:]
    return model


def networks_of(model: onnx.ModelProto) -> dict[str, onnx.ModelProto]:
    parts, inputs = Extractor(model), {entry.name for entry in model.graph.input}
    return {
        name: parts.extract_model([f"{name}_input"], [f"{name}_output"])
        for name in _TENSORRT_SHAPES
        if f"{name}_input" in inputs
    }


def open_networks(model: onnx.ModelProto, device: str, threads: int) -> dict[str, Session]:
    """A session for each network, since a session runs all of its graph every time."""
    sessions = {}
    for name, network in networks_of(model).items():
        shapes = _TENSORRT_SHAPES[name]
        tensorrt: dict[str, object] = {
            f"trt_profile_{bound}_shapes": f"{name}_input:{shape}"
            for bound, shape in zip(("min", "opt", "max"), shapes, strict=True)
        }
        # The search only proposes. The follow network's sub-pixel answers stay in 32 bits.
        tensorrt["trt_fp16_enable"] = name == "search"
        if name != "judge":
            network = _packed(network) if device == "cpu" else as_float(network)
        sessions[name] = Session(network, device, threads, tensorrt)
    return sessions
