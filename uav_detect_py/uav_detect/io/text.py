"""Text files, and YAML as editors and OpenCV really save it."""

import difflib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from uav_detect.errors import InputError

LARGEST_YAML = 1 << 20


def read_text(path: Path, largest: int = LARGEST_YAML) -> str:
    if (size := path.stat().st_size) > largest:
        raise InputError(f"{path} has {size:,} bytes; the limit for such a file is {largest:,}")
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8 ({error.reason})") from error


class _Loader(yaml.SafeLoader):
    def compose_node(self, parent: Any, index: Any) -> Any:
        # An alias of aliases expands a small file past any memory.
        if self.check_event(yaml.AliasEvent):
            self._aliases = getattr(self, "_aliases", 0) + 1
            if self._aliases > 20:
                raise yaml.YAMLError("it has more than 20 aliases")
        return super().compose_node(parent, index)


# OpenCV tags its matrices, which are plain mappings otherwise.
_Loader.add_constructor("tag:yaml.org,2002:opencv-matrix", _Loader.construct_yaml_map)  # type: ignore[type-var]


def parse_yaml(text: str, path: Path) -> dict[str, Any]:
    try:
        content = yaml.load(re.sub(r"^%YAML:1\.\d", "", text), _Loader)
    except (yaml.YAMLError, RecursionError, ValueError, LookupError, AttributeError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        where = f" at line {mark.line + 1}" if mark else ""
        raise InputError(f"{path} is not valid YAML{where}: {problem}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} holds no `name: value` lines")
    return {str(key): value for key, value in content.items()}


def read_yaml(path: Path) -> dict[str, Any]:
    return parse_yaml(read_text(path), path)


def refuse_near_miss(name: str, known: Sequence[str]) -> None:
    """Other names belong to other programs, which may share the file."""
    for nearest in difflib.get_close_matches(name.lower(), known, 1, 0.85):
        if name != nearest:
            raise InputError(f"there is no {name!r}; did you mean {nearest!r}?")
