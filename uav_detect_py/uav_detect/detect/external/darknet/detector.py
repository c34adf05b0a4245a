"""Opens a Darknet model by either of its files, and runs it in ONNX Runtime."""

import re
from pathlib import Path

import numpy as np
import onnx

from uav_detect.detect.external.darknet.cfg import Section, canonical_text, names_beside, read_cfg
from uav_detect.detect.external.darknet.graph import Graph, Tensor
from uav_detect.detect.external.darknet.heads import Heads
from uav_detect.detect.external.darknet.layers import add_layers
from uav_detect.detect.external.darknet.weights import read_weights
from uav_detect.detect.feed import ImageInput, checked_size
from uav_detect.detect.network import NetworkDetector
from uav_detect.detect.reading import Outputs
from uav_detect.detect.session import Session, on_device
from uav_detect.errors import InputError
from uav_detect.records import Array
from uav_detect.settings import Settings


class _Network:
    def __init__(self, model: onnx.ModelProto, image: Tensor, settings: Settings) -> None:
        def open_on(device: str) -> Session:
            session = Session(model, device, settings.threads)
            # This run allocates and chooses kernels, and shows whether a GPU works.
            session.run(np.zeros((1, *image.shape), np.float32))
            return session

        self.image = ImageInput(np.dtype(np.float32), (image.width, image.height), image.channels)
        self._session, self.why_cpu = on_device(settings.device, open_on)
        self.provider, self.seconds = self._session.provider, 0.0
        self._output_names = [x.name for x in model.graph.output]

    def run(self, image: Array, *others: Array) -> Outputs:
        outputs = self._session.run(image)
        self.seconds = self._session.seconds
        return dict(zip(self._output_names, outputs, strict=True))


def _image(net: Section, settings: Settings) -> Tensor:
    size = checked_size(settings.input_size, "input_size") or checked_size(
        (net.integer("width"), net.integer("height")), "the .cfg's width and height"
    )
    assert size
    if (channels := net.integer("channels", 3)) not in (1, 3):
        raise net.bad_option("channels", "it must be 3, or 1 for grey")
    return Tensor("image", channels, size[1], size[0])


def _partner(path: Path, suffix: str) -> Path:
    """Training names its weights like drone_final.weights or drone_4000.weights."""
    if path.suffix.lower() == suffix:
        return path
    for stem in (path.stem, re.sub(r"_(final|best|last|\d+)$", "", path.stem)):
        if (partner := path.with_name(stem + suffix)).is_file():
            return partner
    raise InputError(f"it needs {path.with_suffix(suffix).name} beside it")


def open_darknet(path: Path, settings: Settings) -> NetworkDetector:
    try:
        cfg = _partner(path, ".cfg")
        net, *layers = sections = read_cfg(cfg)
        graph = Graph(_image(net, settings))
        grids = add_layers(graph, layers)
        heads = Heads(net, grids, names_beside(cfg, grids[0][0].integer("classes")))
        content, weights = read_weights(_partner(path, ".weights"), graph.weight_count)
        network = _Network(graph.to_onnx([x for _, x in grids], weights), graph.image, settings)
        return NetworkDetector(path, canonical_text(sections) + content, network, heads, settings)
    except InputError as error:
        raise InputError(f"{path} is not usable: {error}") from error
