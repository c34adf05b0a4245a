"""Recognises an export's layout, or says which setting would."""

import reprlib
from pathlib import Path

import onnx

from uav_detect.detect.export import Export, listed
from uav_detect.detect.layouts import LAYOUTS
from uav_detect.detect.layouts.layout import Layout, Match
from uav_detect.detect.network import NetworkDetector
from uav_detect.errors import InputError
from uav_detect.settings import Settings

_OTHER_TASKS = ("classify", "depth", "obb", "pose", "segment", "semantic")


def _layout(export: Export, asked: str) -> type[Layout]:
    if (task := export.metadata.texts.get("task")) in _OTHER_TASKS:
        raise InputError(f"it was exported for the task {task!r}; export a detection model")
    matches = {name: layout.match(export) for name, layout in LAYOUTS.items()}
    possible = [name for name, match in matches.items() if match is not Match.NO]
    sure = [name for name, match in matches.items() if match is Match.SURE]
    outputs = listed(export.trial.items())
    if not possible:
        raise InputError(
            f"it gives {outputs}, which is no known layout of boxes. Classifiers, masks and key "
            f"points are not read; export a detector as one of {', '.join(LAYOUTS)}"
        )
    choices = f"set layout to {' or '.join(possible)}"
    if named := asked or export.metadata.texts.get("layout"):
        if named.lower() not in possible:
            raise InputError(
                f"{'layout' if asked else 'the layout in its metadata'} is {reprlib.repr(named)}, "
                f"which does not fit its outputs, {outputs}; {choices}"
            )
        return LAYOUTS[named.lower()]
    if len(sure) != 1:
        raise InputError(f"it does not say how to read its outputs, {outputs}; {choices}")
    return LAYOUTS[sure[0]]


def open_export(path: Path, model: onnx.ModelProto, settings: Settings) -> NetworkDetector:
    try:
        export = Export(model, settings)
        layout = _layout(export, settings.layout)(export, settings)
        return NetworkDetector(path, model.SerializeToString(), export, layout, settings)
    except InputError as error:
        raise InputError(f"{path} is not usable: {error}") from error
