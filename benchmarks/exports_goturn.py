"""Exports OpenCV's published GOTURN from Caffe to ONNX, and checks that both give the same box.

It needs an environment with onnx and OpenCV 4, since 5 cannot read Caffe's files.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import onnx
from onnx import helper, numpy_helper

INPUTS, CROP = ("data1", "data2"), (1, 3, 227, 227)
# AlexNet's five convolutions: size, stride, padding, groups, and the operators after the ReLU.
TRUNK = (
    (11, 4, 0, 1, ("MaxPool", "LRN")),
    (5, 1, 2, 2, ("MaxPool", "LRN")),
    (3, 1, 1, 1, ()),
    (3, 1, 1, 2, ()),
    (3, 1, 1, 2, ("MaxPool",)),
)
OPTIONS = {
    "MaxPool": {"kernel_shape": [3, 3], "strides": [2, 2]},
    "LRN": {"size": 5, "alpha": 1e-4, "beta": 0.75},
}
OUTPUT_SCALE = 10
TOLERANCE_PX = 0.01


def to_onnx(net: cv2.dnn.Net) -> onnx.ModelProto:
    nodes, constants = [], [numpy_helper.from_array(np.float32([OUTPUT_SCALE]), "scale")]

    def node(operator: str, *inputs: str, **options: object) -> str:
        name = f"{operator}_{len(nodes)}"
        nodes.append(helper.make_node(operator, inputs, [name], **options))
        return name

    def weights(layer: str) -> list[str]:
        kernels, biases = net.getLayer(layer).blobs
        constants.append(numpy_helper.from_array(kernels, f"{layer}.kernels"))
        constants.append(numpy_helper.from_array(biases.ravel(), f"{layer}.biases"))
        return [x.name for x in constants[-2:]]

    features = []
    for branch, x in enumerate(INPUTS, 1):
        for depth, (size, stride, padding, groups, after) in enumerate(TRUNK, 1):
            options = {"kernel_shape": [size] * 2, "strides": [stride] * 2, "pads": [padding] * 4}
            x = node("Conv", x, *weights(f"conv{branch}{depth}"), group=groups, **options)
            x = node("Relu", x)
            for operator in after:
                x = node(operator, x, **OPTIONS[operator])
        features.append(x)
    x = node("Flatten", node("Concat", *features, axis=1))
    for layer in ("fc6", "fc7"):
        x = node("Relu", node("Gemm", x, *weights(layer), transB=1))
    x = node("Mul", node("Gemm", x, *weights("fc8"), transB=1), "scale")
    *inputs, output = (
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
        for name, shape in (dict.fromkeys(INPUTS, CROP) | {x: (1, 4)}).items()
    )
    graph = helper.make_graph(nodes, "goturn", inputs, [output], constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def corners(net: cv2.dnn.Net) -> np.ndarray:
    """For two crops of seeded noise."""
    for seed, name in enumerate(INPUTS):
        net.setInput(np.random.default_rng(seed).uniform(-128, 127, CROP).astype(np.float32), name)
    return net.forward().ravel()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prototxt", type=Path, help="The .caffemodel lies beside it.")
    parser.add_argument("out", type=Path, help="The ONNX file to write.")
    given = parser.parse_args()
    if not hasattr(cv2.dnn, "readNetFromCaffe"):
        parser.error(f"this is OpenCV {cv2.__version__}; install 'opencv-python-headless<5'")
    try:
        net = cv2.dnn.readNetFromCaffe(
            *(str(given.prototxt.with_suffix(x)) for x in (".prototxt", ".caffemodel"))
        )
        content = to_onnx(net).SerializeToString()
        exported = cv2.dnn.readNetFromONNX(np.frombuffer(content, np.uint8))
        apart = np.abs(corners(net) - corners(exported)).max()
    except (cv2.error, ValueError) as error:
        parser.error(f"these are not the whole files of OpenCV's GOTURN: {error}")
    if not apart <= TOLERANCE_PX:
        parser.error(f"the boxes differ by {apart:g} px, so this is not OpenCV's GOTURN")
    given.out.write_bytes(content)
    print(f"Wrote {given.out}, whose box differs from Caffe's by {apart:.1g} px of {CROP[-1]}")


if __name__ == "__main__":
    main()
