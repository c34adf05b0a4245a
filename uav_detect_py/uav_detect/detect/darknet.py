"""A Darknet .cfg with its .weights, run by OpenCV."""

import re
import time
from pathlib import Path

import cv2
import numpy as np

from uav_detect.detect.feed import Feed, Fit, ImageInput, Placement, checked_size
from uav_detect.detect.grid import decode_grid
from uav_detect.detect.network import NetworkDetector, use_opencv
from uav_detect.detect.reading import Found, Outputs, Reading, best_classes, corners_of
from uav_detect.errors import InputError
from uav_detect.records import Array
from uav_detect.settings import Settings

_LARGEST_TEXT = 1 << 20
_LEAST_SCORE = "0.005"
"""OpenCV zeroes scores under a head's `thresh`, 0.2 by default, whatever `min_score` is."""

_Sections = list[tuple[str, dict[str, str]]]


def _lines(path: Path) -> list[str]:
    if (size := path.stat().st_size) > _LARGEST_TEXT:
        raise InputError(f"{path} has {size:,} bytes; the limit for it is {_LARGEST_TEXT:,}")
    return path.read_text("utf-8-sig", "replace").splitlines()


def _check_layer(index: int, kind: str, options: dict[str, str]) -> None:
    """OpenCV divides by these, and indexes with those, unchecked. That would end the process."""
    for key in options.keys() & {"stride", "groups", "size", "filters", "channels"}:
        if not re.fullmatch(r"[1-9]\d{0,4}", options[key]):
            raise InputError(f"[{kind}] has {key}={options[key][:20]}; it must be 1 to 99999")
    for key in options.keys() & {"layers", "from", "mask"}:
        count = options.get("anchors", "").count(",") // 2 + 1
        allowed = range(count) if key == "mask" else range(-index, index)
        for word in options[key].rstrip(",").split(","):
            if not re.fullmatch(r"-?\d{1,9}", word) or int(word) not in allowed:
                raise InputError(f"[{kind}] has {key}={options[key][:20]}, which does not exist")


def _sections(path: Path) -> _Sections:
    sections: _Sections = []
    for line in _lines(path):
        line = re.sub(r"\s|[#;].*", "", line)
        if heading := re.fullmatch(r"\[(\w+)\]", line):
            sections.append((heading[1].replace("network", "net"), {}))
        elif sections and (option := re.fullmatch(r"(\w+)=(.+)", line)):
            sections[-1][1][option[1]] = option[2]
    if not sections or sections[0][0] != "net" or sections[-1][0] not in ("region", "yolo"):
        raise InputError(
            "the .cfg must start with [net] and end with [region] or [yolo]; it may be cut short"
        )
    for index, (kind, options) in enumerate(sections, -1):
        _check_layer(index, kind, options)
        if kind == "yolo":
            options["thresh"] = _LEAST_SCORE
    return sections


class _Network:
    why_cpu, seconds = "", 0.0

    def __init__(self, sections: _Sections, weights: bytes, provider: str, settings: Settings):
        self.provider, options = provider, sections[0][1]
        sides = (options.get(key, "") for key in ("width", "height"))
        stated = tuple(float(x) if x.isdecimal() else 0.0 for x in sides)
        size = checked_size(settings.input_size, "input_size") or checked_size(
            stated, "the .cfg's width and height"
        )
        assert size
        self.image = ImageInput(
            np.dtype(np.float32), size, 1 if options.get("channels") == "1" else 3
        )
        self.text = "".join(
            f"[{kind}]\n" + "".join(f"{key}={value}\n" for key, value in entries.items())
            for kind, entries in sections
        ).encode()
        self._net = cv2.dnn.readNetFromDarknet(
            np.frombuffer(self.text, np.uint8), np.frombuffer(weights.ljust(20, b"\0"), np.uint8)
        )
        # OpenCV reads past the end of a short file without a word.
        layers = [self._net.getLayer(name) for name in self._net.getLayerNames()]
        needed = sum(blob.nbytes for x in layers if x.type != "Region" for blob in x.blobs)
        major, minor = (int.from_bytes(weights[at : at + 4], "little") for at in (0, 4))
        needed += 20 if major * 10 + minor >= 2 else 16
        if len(weights) != needed:
            raise InputError(
                f"the .weights has {len(weights):,} bytes and the .cfg needs {needed:,}; it is cut "
                "short, or belongs to another .cfg"
            )
        self._heads = self._net.getUnconnectedOutLayersNames()
        # This run checks the whole .cfg, and allocates.
        trial = self.run(np.zeros(self.image.shape(size), np.float32))
        shapes = {x.shape[1:] for x in trial.values()}
        if len(shapes) != 1 or len(shape := shapes.pop()) != 1:
            raise InputError("its heads differ in their classes, or it has outputs besides them")
        self.class_count = shape[0] - 5
        if sections[-1][0] == "region":
            # OpenCV's [region] has an NMS that is not Darknet's and cannot be turned off. So we
            # stop short of it, and of the change of axes that feeds it.
            self._heads = self._net.getLayerNames()[-3:-2]

    def run(self, image: Array, *others: Array) -> Outputs:
        began = time.perf_counter()
        self._net.setInput(image)
        outputs = self._net.forward(self._heads)
        self.seconds = time.perf_counter() - began
        return dict(zip(self._heads, outputs, strict=True))


class _Heads(Reading):
    name, nms_iou = "darknet", 0.45

    def __init__(self, sections: _Sections, class_count: int, names: list[str]) -> None:
        if names and len(names) != class_count:
            raise InputError(f"the .names lists {len(names)} classes and the .cfg {class_count}")
        self.class_count, self.names = class_count, dict(enumerate(names))
        if sections[0][1].get("letter_box") == "1":
            self.feed = Feed(Fit.CENTRE, padding=0.5)
        kind, options = sections[-1]
        self._anchors = _anchors(options["anchors"]) if kind == "region" else None

    def decode(self, outputs: Outputs, placement: Placement, min_score: float) -> Found:
        if self._anchors is not None:
            (grid,) = outputs.values()
            return decode_grid(grid[0], self._anchors, placement, min_score)
        # Each [yolo] gives rows of a centred box in 0..1, its objectness, and finished scores.
        table = np.vstack([x[x[:, 4] >= min_score] for x in outputs.values()])
        rows, scores, labels = best_classes(table[:, 5:], min_score)
        return Found(placement.from_shares(corners_of(table[rows])), scores, labels)


def _anchors(text: str) -> Array:
    try:
        return np.array(text.rstrip(",").split(","), float).reshape(-1, 2)
    except ValueError as error:
        raise InputError(f"anchors={text[:40]} is not pairs of numbers") from error


def _partner(path: Path, suffix: str) -> Path:
    """Training names its weights like drone_final.weights or drone_4000.weights."""
    if path.suffix.lower() == suffix:
        return path
    for stem in (path.stem, re.sub(r"_(final|best|last|\d+)$", "", path.stem)):
        if (partner := path.with_name(stem + suffix)).is_file():
            return partner
    raise InputError(f"it needs {path.with_suffix(suffix).name} beside it")


def open_darknet(path: Path, settings: Settings) -> NetworkDetector:
    provider = use_opencv(path, settings)
    try:
        cfg = _partner(path, ".cfg")
        sections, weights = _sections(cfg), _partner(path, ".weights").read_bytes()
        network = _Network(sections, weights, provider, settings)
        lines = _lines(file) if (file := cfg.with_suffix(".names")).is_file() else []
        names = [x.strip() for x in lines if x.strip()]
        heads = _Heads(sections, network.class_count, names)
        return NetworkDetector(path, network.text + weights, network, heads, settings)
    except InputError as error:
        raise InputError(f"{path} is not usable: {error}") from error
    except cv2.error as error:
        raise InputError(
            f"{path} is not usable: OpenCV cannot run it ({error}); check the .cfg and input_size"
        ) from error
