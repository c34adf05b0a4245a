"""The airframe that the settings name: a preset, or a YAML file."""

import logging
from dataclasses import fields, replace
from pathlib import Path

from uav_detect.errors import InputError
from uav_detect.geometry.airframe import PRESETS, Airframe
from uav_detect.io.tables import is_number
from uav_detect.io.text import read_yaml, refuse_near_miss
from uav_detect.settings import Settings

_log = logging.getLogger("uav_detect")


def _read_airframe(path: Path) -> Airframe:
    given = {name.lower(): value for name, value in read_yaml(path).items()}
    known = {field.name: given[field.name] for field in fields(Airframe) if field.name in given}
    try:
        for name in given:
            refuse_near_miss(name, [field.name for field in fields(Airframe)])
        if missing := [name for name in ("width", "length", "height") if name not in known]:
            raise InputError(f"it is not an airframe: it has no {' or '.join(missing)}")
        for name, value in known.items():
            if not is_number(str(value)):
                raise InputError(f"{name} is {value!r}; it must be a plain number, in metres")
        return Airframe(
            **{name: float(str(value).replace(",", ".")) for name, value in known.items()}
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def load_airframe(settings: Settings) -> Airframe:
    name, size = settings.airframe, settings.airframe_size
    presets = ", ".join(PRESETS)
    if not name and not size:
        raise InputError(
            "3D needs the target's size: pass --airframe (airframe:=) with a preset "
            f"({presets}) or a YAML file of width, length and height in metres"
        )
    if size and size[2] > 2 * min(size[:2]):
        _log.warning(
            "airframe_size is far higher than long or wide; its order is length, width, height"
        )
    if not name:
        return Airframe(*size)
    if name.lower() not in PRESETS and not Path(name).is_file():
        raise InputError(f"the airframe {name!r} is neither a file nor a preset ({presets})")
    airframe = PRESETS.get(name.lower()) or _read_airframe(Path(name))
    return replace(airframe, length=size[0], width=size[1], height=size[2]) if size else airframe
