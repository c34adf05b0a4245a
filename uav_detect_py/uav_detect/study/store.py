"""Finished pieces of a study on disk, each under a name made of everything that it depends on."""

import hashlib
import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

import uav_detect
from uav_detect.io.results import replacing
from uav_detect.records import Array
from uav_detect.settings import tagged
from uav_detect.study.cells import Cell

type Piece = dict[str, Array]


@cache
def _state(path: Path) -> str:
    """Changes when a file does, or any in a folder."""
    files = sorted(x for x in path.rglob("*") if x.suffix != ".pyc") if path.is_dir() else [path]
    found = [(x.name, x.stat().st_size, x.stat().st_mtime_ns) for x in files if x.is_file()]
    return hashlib.sha256(repr(found).encode()).hexdigest()


def key_of(kind: str, cell: Cell, names: Sequence[str], *more: object) -> str:
    """`names` are the settings that this kind of work depends on."""
    take, settings = cell.take, {name: getattr(cell.settings, name) for name in names}
    # A Darknet model is two files of one stem.
    named = [Path(x) for name, x in settings.items() if tagged(name, "path") and x]
    files = [y for x in named for y in sorted(x.parent.glob("*")) if y.stem == x.stem]
    files += [take.path, Path(uav_detect.__file__).parent, *filter(None, (take.truth, take.labels))]
    facts = [str(take.path), take.entry.model_dump(), cell.methods[0].video, settings, more]
    text = json.dumps([facts, [_state(x) for x in files]], default=str)
    return f"{kind}-{hashlib.sha256(text.encode()).hexdigest()[:24]}"


class Store:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def load(self, key: str) -> Piece | None:
        try:
            with (self._folder / f"{key}.npz").open("rb") as file:
                return dict(np.load(file))
        except (FileNotFoundError, BadZipFile, EOFError, ValueError):
            return None

    def save(self, key: str, piece: dict[str, Any]) -> None:
        with replacing(self._folder / f"{key}.npz") as draft:
            np.savez_compressed(draft, **piece)
