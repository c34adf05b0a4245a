"""ROS parameter files."""

import difflib
import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from uav_detect.errors import InputError
from uav_detect.geometry.airframe import PRESETS
from uav_detect.io.text import read_yaml, refuse_near_miss
from uav_detect.settings import NODES, SHIPPED_CASCADE, Settings, tagged

_SWITCHES = ("use_sim_time", "autostart")
_OF_ANY_NODE = (*_SWITCHES, "required", "qos_overrides", "start_type_description_service")
_NOT_FILES = (*PRESETS, SHIPPED_CASCADE)
_WILDCARDS = {"*": "/[^/]+", "**": "(/[^/]+)*"}


def _sections(tree: dict[str, Any], name: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    for key, value in tree.items():
        refuse_near_miss(str(key), ["ros__parameters"])
        if key == "ros__parameters":
            if not isinstance(value or {}, dict):
                raise InputError("ros__parameters must hold `name: value` lines")
            yield name, value or {}
        elif isinstance(value, dict):
            yield from _sections(value, f"{name}/{str(key).strip('/')}")
        elif difflib.get_close_matches(
            str(key).lower(), [*Settings.model_fields, *_SWITCHES], 1, 0.85
        ):
            raise InputError(f"{key} is outside `ros__parameters:`; indent it under that line")


def _reaching(tree: dict[str, Any], namespace: str | None) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each section's node and values, the wildcards first."""
    for section, values in sorted(_sections(tree), key=lambda entry: not entry[0].endswith("*")):
        if namespace is None or _reaches(section, namespace):
            yield section.rpartition("/")[2], values


def read_switches(path: Path, namespace: str, node: str) -> dict[str, Any]:
    """What the file says of `use_sim_time` and `autostart` for one node, which are no settings."""
    own = (x for name, x in _reaching(read_yaml(path), namespace) if name in (node, "*", "**"))
    return {name: values[name] for values in own for name in _SWITCHES if name in values}


def read_parameters(path: Path, namespace: str | None = None) -> dict[str, Any]:
    """The settings in the sections for our nodes. Files that they name are relative to this one."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; name the file, such as {path / 'params.yaml'}")
    tree = read_yaml(path)
    try:
        changes = _ours(tree, namespace)
        Settings().updated(changes)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return beside(path.parent, changes)


def beside(folder: Path, changes: Mapping[str, Any]) -> dict[str, Any]:
    """With the files that they name taken as relative to this folder."""
    files = {
        name: str(folder / os.path.expanduser(str(value)))  # noqa: PTH111
        for name, value in changes.items()
        if name in Settings.model_fields
        and tagged(name, "path")
        and value
        and str(value).lower() not in _NOT_FILES
    }
    return {**changes, **files}


def _reaches(section: str, namespace: str) -> bool:
    """By ROS 2's wildcards. A section that names no namespace is for all of them."""
    parts = section.split("/")[1 : None if section.endswith("/**") else -1]
    pattern = "".join(_WILDCARDS.get(part, "/" + re.escape(part)) for part in parts)
    return not parts or bool(re.fullmatch(pattern, namespace.rstrip("/")))


def _ours(tree: dict[str, Any], namespace: str | None) -> dict[str, Any]:
    found: dict[str, Any] = {}
    ours = False
    for node, values in _reaching(tree, namespace):
        if node not in (*NODES, "*", "**"):
            # Another program's node may have a name like ours, but not our settings as well.
            if values and values.keys() <= Settings.model_fields.keys():
                refuse_near_miss(node, NODES)
            continue
        ours = True
        for name, value in values.items():
            # A dump names the file that its node read, but has that file's values already.
            dumped = name == "params" and (not value or values.keys() >= set(_SWITCHES))
            if dumped or str(name).partition(".")[0] in _OF_ANY_NODE:
                continue
            if name in found and found[name][0] != value and "*" not in found[name][1]:
                raise InputError(f"it sets {name} to both {found[name][0]!r} and {value!r}")
            found[name] = (value, node)
    if not ours:
        raise InputError(
            "it has no settings for these nodes; put them under `/**:` and `ros__parameters:`"
        )
    return {name: value for name, (value, _) in found.items()}


def _seen_from(folder: Path, file: Path) -> str:
    """Within the working folder a path is relative, so that the whole of that can be moved."""
    folder, file = folder.resolve(), file.parent.resolve() / file.name
    together = all(x.is_relative_to(Path.cwd()) for x in (folder, file))
    # With the dot, a file cannot be taken for a preset of the same name.
    return re.sub(r"^(?!\.\./)", "./", os.path.relpath(file, folder)) if together else str(file)


def parameters_text(
    folder: Path, comments: Sequence[str], sections: Mapping[str, Mapping[str, Any]]
) -> str:
    """A parameter file for this folder, with each section under its title."""
    lines = [*(f"# {comment}" for comment in comments), "/**:", "  ros__parameters:"]
    for title, values in sections.items():
        lines += [f"    # {title}"] * bool(values)
        for name, value in values.items():
            if tagged(name, "path") and value.lower() not in _NOT_FILES:
                value = _seen_from(folder, Path(value))
            # As a list's one item, a text is quoted only if it must be, and never folded.
            flow = yaml.safe_dump(
                [value], default_flow_style=True, width=math.inf, allow_unicode=True
            )
            lines.append(f"    {name}: {flow.strip()[1:-1]}")
    return "\n".join(lines) + "\n"
