"""Camera calibrations: ROS YAML and INI, OpenCV FileStorage, and Kalibr."""

import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from uav_detect.errors import InputError
from uav_detect.geometry.camera import Calibration
from uav_detect.io.text import parse_yaml, read_text

_INI_NAMES = {
    "width": "image_width",
    "height": "image_height",
    "camera matrix": "camera_matrix",
    "distortion": "distortion_coefficients",
    "rectification": "rectification_matrix",
    "projection": "projection_matrix",
}
_OPENCV_NAMES = {"cameramatrix": "camera_matrix", "dist_coeffs": "distortion_coefficients"}
"""Its interactive calibration tool's."""
_KALIBR_NAME = r"cam\d+"
_KALIBR_MODELS = {
    "radtan": "plumb_bob",
    "none": "plumb_bob",
    "equidistant": "equidistant",
    "equi": "equidistant",
}


def _from_ini(text: str) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    numbers: list[str] = []
    for line in (re.split("[#;]", line)[0].strip().lower() for line in text.splitlines()):
        if line[:1].isalpha() or line.startswith("["):
            if _INI_NAMES.get(line) in fields:
                raise ValueError("it holds more than one camera")
            numbers = fields[_INI_NAMES.get(line, line)] = []
        else:
            numbers += line.replace(",", ".").split()
    return fields


def _from_xml(text: str) -> dict[str, Any]:
    return {
        entry.tag: (entry.findtext("data") or entry.text or "").split()
        for entry in ElementTree.fromstring(text)
    }


def _fields(text: str, path: Path, name: str, topic: str) -> dict[str, Any]:
    """By the names of a ROS calibration."""
    if re.search(r"^[ \t]*\[image\]", text, re.MULTILINE | re.IGNORECASE):
        return _from_ini(text)
    found = _from_xml(text) if text.startswith("<") else parse_yaml(text, path)
    fields = {_OPENCV_NAMES.get(key.lower(), key.lower()): x for key, x in found.items()}
    if "cameraresolution" in fields:
        fields["image_width"], fields["image_height"] = fields["cameraresolution"]
    chain = {key: x for key, x in fields.items() if re.fullmatch(_KALIBR_NAME, key)}
    return _from_kalibr(_chosen(chain, path, name, topic)) if chain or name else fields


def _chosen(chain: dict[str, Any], path: Path, name: str, topic: str) -> Any:
    """The one named, the only one, the one of this topic, or the one whose topic is beside it."""
    topics = {key: str(camera.get("rostopic", "")).strip("/") for key, camera in chain.items()}
    own = f"{topic.strip('/')}/"
    for fitting in (
        [key for key in chain if name in ("", key)],
        [key for key, x in topics.items() if x and own.startswith(f"{x}/")],
        [key for key, x in topics.items() if own.startswith(f"{x.rpartition('/')[0]}/") and topic],
    )[: 1 if name else None]:
        if len(fitting) == 1:
            return chain[fitting[0]]
    listed = ", ".join(f"{key} (/{x})" if x else key for key, x in topics.items()) or "no chain"
    raise InputError(f"{path} holds {listed}; choose one camera, as in --camera {path}:cam0")


def _from_kalibr(camera: dict[str, Any]) -> dict[str, Any]:
    if camera["camera_model"] != "pinhole" or camera["distortion_model"] not in _KALIBR_MODELS:
        raise ValueError(
            f"its lens is {camera['camera_model']}-{camera['distortion_model']}; "
            "pinhole-radtan and pinhole-equi are supported"
        )
    fx, fy, cx, cy = camera["intrinsics"]
    return {
        "image_width": camera["resolution"][0],
        "image_height": camera["resolution"][1],
        "camera_matrix": [fx, 0, cx, 0, fy, cy, 0, 0, 1],
        "distortion_model": _KALIBR_MODELS[camera["distortion_model"]],
        "distortion_coefficients": camera.get("distortion_coeffs", []),
    }


def _numbers(value: Any) -> tuple[float, ...]:
    return tuple(
        np.array(value["data"] if isinstance(value, dict) else value, float).ravel().tolist()
    )


def read_calibration(path: Path, topic: str = "") -> Calibration:
    """Of a Kalibr chain, the camera that is named as in FILE:cam1, or that took the topic."""
    named = re.fullmatch(f"(.+):({_KALIBR_NAME})", str(path))
    path, name = (Path(named[1]), named[2]) if named else (path, "")
    text = read_text(path)
    try:
        fields = _fields(text, path, name, topic)
        (width,), (height,) = _numbers(fields["image_width"]), _numbers(fields["image_height"])
        k, d = _numbers(fields["camera_matrix"]), _numbers(fields["distortion_coefficients"])
        fisheye = any(_numbers(fields.get("fisheye_model") or 0))
        return Calibration(
            int(width),
            int(height),
            k,
            d,
            "equidistant"
            if fisheye
            else str(fields.get("distortion_model") or "plumb_bob").lower(),
            _numbers(fields.get("rectification_matrix", ())),
            _numbers(fields.get("projection_matrix", ())),
            source=str(path),
        )
    except KeyError as error:
        raise InputError(
            f"{path} is not a camera calibration: it has no {error.args[0]}"
        ) from error
    except (ValueError, TypeError, IndexError, OverflowError, AttributeError, SyntaxError) as error:
        raise InputError(f"{path} cannot be read as a camera calibration: {error}") from error
