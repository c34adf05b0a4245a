"""What an ONNX file says of itself. It is a stranger's text: bounded, parsed, never evaluated."""

import json
import math
import re
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import onnx

from uav_detect.detect.feed import Size, checked_size
from uav_detect.errors import InputError

_RF_DETR = "rfdetr_inference"
_KEYS = (
    *("layout", "names", "anchors", _RF_DETR),
    *("task", "head", "description", "end2end", "imgsz", "stride"),
)
_LONGEST_VALUE = 1 << 19
_LONGEST_NAME = 256
_PYTHON_ENTRY = re.compile(
    r"""\s*+(?:(\d{1,9}):\s*+)?(['"])((?:(?!\2)[^\\]|\\.)*+)\2\s*+(?:,|\Z)"""
)


@dataclass(frozen=True)
class Metadata:
    texts: Mapping[str, str]
    names: Mapping[int, str]
    anchors: tuple[float, ...]
    size: Size | None
    stride: int


def _refusal(key: str, text: object, wanted: str) -> InputError:
    return InputError(
        f"its metadata {key!r} is {reprlib.repr(text)}, which is not {wanted}; "
        "export it again, or remove that entry"
    )


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _python_names(text: str) -> dict[str, str] | None:
    """Ultralytics writes a dict or a list as Python prints it."""
    if text[:1] + text[-1:] not in ("{}", "[]"):
        return None
    names: dict[str, str] = {}
    at, end = 1, len(text) - 1
    while at < end:
        if not (entry := _PYTHON_ENTRY.match(text, at, end)):
            return None
        names[entry[1] or str(len(names))] = re.sub(r"\\(.)", r"\1", entry[3])
        at = entry.end()
    return names


def _names(texts: Mapping[str, str]) -> dict[int, str]:
    key = _RF_DETR if _RF_DETR in texts else "names"
    text = texts.get(key, "[]").strip()
    names = _json(text)
    if key == _RF_DETR:
        names = names.get("class_id_to_name", {}) if isinstance(names, dict) else None
    elif names is None:
        names = _python_names(text)
    if isinstance(names, list):
        names = {str(label): name for label, name in enumerate(names)}
    if not isinstance(names, dict) or not all(
        re.fullmatch(r"\d{1,9}", label) and isinstance(name, str) and len(name) <= _LONGEST_NAME
        for label, name in names.items()
    ):
        raise _refusal(key, text, "a list of class names")
    return {int(label): name for label, name in names.items()}


def _numbers(texts: Mapping[str, str], key: str, most: int) -> tuple[float, ...]:
    text = texts.get(key, "")
    try:
        numbers = tuple(float(word) for word in re.findall(r"[^\s,()\[\]]+", text))
    except ValueError:
        numbers = (math.nan,)
    if not all(0 < x <= most for x in numbers):
        raise _refusal(key, text, f"a list of numbers above 0 and up to {most}")
    return numbers


def read_metadata(model: onnx.ModelProto) -> Metadata:
    texts = {entry.key: entry.value for entry in model.metadata_props if entry.key in _KEYS}
    for key, text in texts.items():
        # Protobuf hands over bytes where they are not UTF-8.
        if not isinstance(text, str) or len(text) > _LONGEST_VALUE:
            raise _refusal(key, text[:40], f"text of at most {_LONGEST_VALUE:,} characters")
    sides = _numbers(texts, "imgsz", 4096)[::-1]
    return Metadata(
        texts,
        _names(texts),
        _numbers(texts, "anchors", 4096),
        checked_size(sides * 2 if len(sides) == 1 else sides, "its metadata 'imgsz'"),
        math.ceil(max(_numbers(texts, "stride", 256), default=32)),
    )
