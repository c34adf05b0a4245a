"""Which files make up a bag."""

import re
from pathlib import Path

from uav_detect.errors import InputError
from uav_detect.io.natural_order import in_natural_order
from uav_detect.io.text import read_yaml

METADATA = "metadata.yaml"
_NAME = re.compile(r"([^.].*)\.(bag|mcap|db3)(\.active|\.zstd)?", re.IGNORECASE)
_PART = re.compile(r"(_?\d{4}(-\d\d){5})?_\d+$")
"""What a recorder adds to the name of each part of a split bag."""
_COUNTED_FIRST = re.compile(r"\d+_(.+)_\d{4}_\d\d_\d\d-\d\d_\d\d_\d\d")
"""From Lyrical on, a part is named by its number, the recording and the time that it began."""


def format_of(path: Path) -> str:
    """bag, mcap or db3; empty for any other file."""
    return named[2].lower() if (named := _NAME.fullmatch(path.name)) else ""


def _recording_of(part: Path) -> str:
    stem = _NAME.sub(r"\1", part.name)
    return named[1] if (named := _COUNTED_FIRST.fullmatch(stem)) else _PART.sub("", stem)


def _stored_in(folder: Path) -> list[Path]:
    found = {x for x in folder.iterdir() if format_of(x) and x.is_file()}
    # The recorder deletes a part once it has compressed it, so where both exist, it had not done.
    return in_natural_order(
        x for x in found if x.suffix != ".zstd" or x.with_suffix("") not in found
    )


def is_bag(path: Path) -> bool:
    if path.is_dir():
        return (path / METADATA).exists() or bool(_stored_in(path))
    return bool(format_of(path)) or path.name == METADATA


def _listed(folder: Path) -> list[Path]:
    try:
        names = read_yaml(folder / METADATA)["rosbag2_bagfile_information"]["relative_file_paths"]
        return [folder / Path(name).name for name in names]
    except (InputError, FileNotFoundError, KeyError, TypeError):
        return []


def files_of(path: Path) -> tuple[list[Path], list[str]]:
    """In order of time, and what to tell the user about them."""
    if path.name == METADATA:
        path = path.parent
    if not path.is_dir():
        return [path], []
    listed, present = _listed(path), _stored_in(path)
    if not present:
        raise InputError(f"{path} holds none of a bag's .mcap, .db3 or .bag files")
    if kept := [x for x in listed if x in present]:
        return kept, [f"{x} is missing; using the rest" for x in listed if x not in kept]
    if len({(_recording_of(x), format_of(x)) for x in present}) > 1:
        names = ", ".join(x.name for x in present)
        raise InputError(f"{path} holds several recordings; name one of {names}")
    return present, [
        f"{path} has no usable {METADATA}; reading {', '.join(x.name for x in present)} as one bag"
    ]
