"""Darknet's layers as ONNX nodes. An option that a section leaves out has Darknet's default."""

import math
from collections.abc import Callable

from uav_detect.detect.external.darknet.cfg import HEADS, Section
from uav_detect.detect.external.darknet.graph import Graph, Tensor
from uav_detect.errors import InputError

_LARGEST_TENSOR = 1 << 29
"""Values, which is 2 GiB. A 4K frame in YOLOv4's first layer has half as many."""
_BATCH_NORM_EPSILON = 1e-6
"""That of OpenCV 4's reader. Darknet's own forks differ."""


def _mish(graph: Graph, x: str) -> str:
    """tanh(softplus(x)) = n / (2 - n), where n = s (2 - s) and s = sigmoid(x).

    ONNX Runtime's own Mish and Softplus are so slow on a CPU that they double YOLOv4's time.
    """
    s, two = graph.node("Sigmoid", x), graph.floats(2)
    n = graph.node("Mul", s, graph.node("Sub", two, s))
    return graph.node("Mul", x, graph.node("Div", n, graph.node("Sub", two, n)))


_ACTIVATIONS: dict[str, Callable[[Graph, str], str]] = {
    "leaky": lambda graph, x: graph.node("LeakyRelu", x, alpha=0.1),
    "linear": lambda graph, x: x,
    "logistic": lambda graph, x: graph.node("Sigmoid", x),
    "mish": _mish,
    "relu": lambda graph, x: graph.node("Relu", x),
    "swish": lambda graph, x: graph.node("Mul", x, graph.node("Sigmoid", x)),
    "tanh": lambda graph, x: graph.node("Tanh", x),
}


def _activated(graph: Graph, section: Section, x: Tensor, default: str = "linear") -> Tensor:
    if not (activation := _ACTIVATIONS.get(section.options.get("activation", default))):
        raise section.bad_option("activation", f"those supported are {', '.join(_ACTIVATIONS)}")
    return x._replace(name=activation(graph, x.name))


def _check_size(section: Section, x: Tensor) -> None:
    if math.prod(x.shape) > _LARGEST_TENSOR:
        raise section.error(
            f"needs a tensor of {x}, and the limit is {_LARGEST_TENSOR:,} values; check the .cfg "
            "and input_size"
        )


def _misfit(section: Section, *inputs: Tensor) -> InputError:
    return section.error(
        f"cannot take {' with '.join(map(str, inputs[:4]))}; check the .cfg, and that its width "
        "and height or input_size are multiples of the network's stride, usually 32"
    )


def _slide(section: Section, x: Tensor, span: int, padding: int) -> tuple[list[int], int, int]:
    """A sliding window's strides, and its output's height and width. `padding` is both sides'."""
    stride = section.integer("stride", 1)
    down, across = section.integer("stride_y", stride), section.integer("stride_x", stride)
    padded = x._replace(height=x.height + padding, width=x.width + padding)
    _check_size(section, padded)
    if span > min(padded.height, padded.width):
        raise _misfit(section, x)
    return [down, across], (padded.height - span) // down + 1, (padded.width - span) // across + 1


def _channels(graph: Graph, x: Tensor, first: int, count: int) -> str:
    """`count` channels from `first` on, with zeros for those that `x` lacks."""
    if count == x.channels:
        return x.name
    if count > x.channels:
        return graph.node("Pad", x.name, graph.integers(0, 0, 0, 0, 0, count - x.channels, 0, 0))
    return graph.node("Slice", x.name, *map(graph.integers, (first, first + count, 1)))


def _convolutional(graph: Graph, section: Section, x: Tensor) -> Tensor:
    section.refuse_unless(
        **dict.fromkeys(("antialiasing", "binary", "cbn", "coordconv", "flipped", "xnor"), "0"),
        **dict.fromkeys(("rotate", "stretch", "stretch_sway", "sway"), "0"),
        share_index="",
    )
    filters, size, groups = (section.integer(key, 1) for key in ("filters", "size", "groups"))
    if x.channels % groups or filters % groups:
        raise section.bad_option(
            "groups", f"it must divide its {x.channels} input channels and its {filters} filters"
        )
    padding = size // 2 if section.flag("pad") else section.integer("padding", 0, least=0)
    dilation = section.integer("dilation", 1) if size > 1 else 1
    # Darknet sizes its output as if there were no dilation, which holds only for this padding.
    if dilation > 1 and 2 * padding != size - 1:
        raise section.bad_option("dilation", "that needs an odd size and pad=1")
    padding *= dilation
    strides, height, width = _slide(section, x, dilation * (size - 1) + 1, 2 * padding)

    biases = graph.next_weights(filters)
    statistics = [graph.next_weights(filters) for _ in range(3 * section.flag("batch_normalize"))]
    kernels = graph.next_weights(filters, x.channels // groups, size, size)
    name = graph.node(
        "Conv",
        *((x.name, kernels) if statistics else (x.name, kernels, biases)),
        kernel_shape=[size] * 2,
        strides=strides,
        pads=[padding] * 4,
        dilations=[dilation] * 2,
        group=groups,
    )
    if statistics:
        scales, means, variances = statistics
        inputs = name, scales, biases, means, variances
        name = graph.node("BatchNormalization", *inputs, epsilon=_BATCH_NORM_EPSILON)
    # No default: Darknet's is logistic and OpenCV's linear, so either could be the wrong one.
    return _activated(graph, section, Tensor(name, filters, height, width), default="")


def _maxpool(graph: Graph, section: Section, x: Tensor) -> Tensor:
    section.refuse_unless(antialiasing="0", maxpool_depth="0", maxpool_zero_nonmax="0")
    size = section.integer("size", section.integer("stride", 1))
    # Here `padding` counts both sides, and an odd pixel goes to the bottom and the right.
    padding = section.integer("padding", size - 1, least=0, most=2 * (size - 1))
    strides, height, width = _slide(section, x, size, padding)
    pads = [padding // 2] * 2 + [padding - padding // 2] * 2
    name = graph.node("MaxPool", x.name, kernel_shape=[size] * 2, strides=strides, pads=pads)
    return Tensor(name, x.channels, height, width)


def _avgpool(graph: Graph, section: Section, x: Tensor) -> Tensor:
    return Tensor(graph.node("GlobalAveragePool", x.name), x.channels, 1, 1)


def _upsample(graph: Graph, section: Section, x: Tensor) -> Tensor:
    stride = section.integer("stride", 2)
    name = graph.node(
        "Resize",
        x.name,
        "",
        graph.floats([1, 1, stride, stride]),
        mode="nearest",
        coordinate_transformation_mode="asymmetric",
        nearest_mode="floor",
    )
    name = _scaled(graph, name, section.number("scale", 1))
    return Tensor(name, x.channels, x.height * stride, x.width * stride)


def _scaled(graph: Graph, x: str, factor: float) -> str:
    return x if factor == 1 else graph.node("Mul", x, graph.floats(factor))


def _reorg(graph: Graph, section: Section, x: Tensor) -> Tensor:
    """Space to depth, but Darknet reads the memory as if it had fewer and larger channels."""
    section.refuse_unless(reverse="0", flatten="0", extra="0")
    stride = section.integer("stride", 1)
    if x.channels % stride**2 or x.height % stride or x.width % stride:
        raise _misfit(section, x)
    as_read = graph.integers(1, x.channels // stride**2, x.height * stride, x.width * stride)
    moved = graph.node("SpaceToDepth", graph.node("Reshape", x.name, as_read), blocksize=stride)
    shape = x.channels * stride**2, x.height // stride, x.width // stride
    return Tensor(graph.node("Reshape", moved, graph.integers(1, *shape)), *shape)


def _route(graph: Graph, section: Section, *inputs: Tensor) -> Tensor:
    groups, first = section.integer("groups", 1), inputs[0]
    group = section.integer("group_id", 0, least=0, most=groups - 1)
    if any(x.shape[1:] != first.shape[1:] for x in inputs):
        raise _misfit(section, *inputs)
    if any(x.channels % groups for x in inputs):
        raise section.bad_option("groups", "it must divide the channels of each layer named")
    counts = [x.channels // groups for x in inputs]
    parts = [_channels(graph, x, group * n, n) for x, n in zip(inputs, counts, strict=True)]
    name = graph.node("Concat", *parts, axis=1) if parts[1:] else parts[0]
    return first._replace(name=name, channels=sum(counts))


def _shortcut(graph: Graph, section: Section, x: Tensor, *others: Tensor) -> Tensor:
    """The sum has the previous layer's channels, whatever the others have."""
    section.refuse_unless(weights_type="none")
    name = _scaled(graph, x.name, section.number("alpha", 1))
    for other in others:
        if other.shape[1:] != x.shape[1:]:
            raise _misfit(section, x, other)
        term = _scaled(graph, _channels(graph, other, 0, x.channels), section.number("beta", 1))
        name = graph.node("Add", name, term)
    return _activated(graph, section, x._replace(name=name))


def _product(graph: Graph, section: Section, gate: Tensor, *others: Tensor) -> Tensor:
    """[sam] has a factor for every value, and [scale_channels] one for each channel or pixel."""
    x, *more = others
    if more:
        raise section.bad_option("from", "it must name one layer")
    shape = x.shape
    if section.kind == "scale_channels":
        shape = (1, x.height, x.width) if section.flag("scale_wh") else (x.channels, 1, 1)
    if gate.shape != shape:
        raise _misfit(section, gate, x)
    return _activated(graph, section, x._replace(name=graph.node("Mul", x.name, gate.name)))


def _identity(graph: Graph, section: Section, x: Tensor) -> Tensor:
    return x._replace(name=graph.node("Identity", x.name))


_LAYERS: dict[str, Callable[..., Tensor]] = {
    "avgpool": _avgpool,
    "convolutional": _convolutional,
    "dropout": _identity,
    "maxpool": _maxpool,
    "reorg": _reorg,
    "route": _route,
    "sam": _product,
    "scale_channels": _product,
    "shortcut": _shortcut,
    "upsample": _upsample,
    # A head's input is an output of the graph. Only its few likely cells are ever decoded.
    **dict.fromkeys(HEADS, _identity),
}


def _sources(section: Section, index: int) -> list[int]:
    """The layers that layer `index` reads. The image is -1."""

    def named(key: str) -> list[int]:
        return [x % index for x in section.indices(key, range(-index, index))]

    if section.kind == "route":
        return named("layers")
    if section.kind in ("sam", "scale_channels", "shortcut"):
        return [index - 1, *named("from")]
    return [index - 1]


def add_layers(graph: Graph, layers: list[Section]) -> list[tuple[Section, Tensor]]:
    """Gives each head with its raw grid."""
    outputs, unread = {-1: graph.image}, set[int]()
    heads: dict[int, tuple[Section, Tensor]] = {}
    for index, section in enumerate(layers):
        if section.kind not in _LAYERS:
            raise section.error(f"is not supported; the layers that are: {', '.join(_LAYERS)}")
        sources = _sources(section, index)
        if not heads.keys().isdisjoint(sources):
            raise section.error("reads a head's output; a [route] must lead round the head")
        outputs[index] = _LAYERS[section.kind](graph, section, *(outputs[x] for x in sources))
        _check_size(section, outputs[index])
        unread.difference_update(sources)
        if section.kind in HEADS:
            heads[index] = section, outputs[index]
        else:
            unread.add(index)
    if unread:
        raise layers[min(unread)].error("leads to no head; check the [route] after it")
    return list(heads.values())
