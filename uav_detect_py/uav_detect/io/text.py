"""Text files, and YAML as editors and OpenCV really save it."""

import difflib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import yaml

from uav_detect.errors import InputError

LARGEST_YAML, _LONGEST_LINE = 1 << 20, 1 << 20


def check_size(path: Path, largest: int) -> None:
    if (size := path.stat().st_size) > largest:
        raise InputError(f"{path} has {size:,} bytes; the limit for such a file is {largest:,}")
    if not path.is_file():
        raise InputError(f"{path} is a folder, a pipe or a device; name a file")


@contextmanager
def _opened(path: Path, largest: int) -> Iterator[TextIO]:
    check_size(path, largest)
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8 ({error.reason})") from error


def read_text(path: Path, largest: int = LARGEST_YAML) -> str:
    with _opened(path, largest) as file:
        return file.read()


def text_lines(path: Path, largest: int) -> Iterator[str]:
    with _opened(path, largest) as file:
        while line := file.readline(_LONGEST_LINE + 1):
            if len(line) > _LONGEST_LINE:
                raise InputError(
                    f"{path} has a line of over {_LONGEST_LINE:,} characters, the limit"
                )
            yield line


class _Loader(yaml.SafeLoader):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._count, self._sizes = 0, dict[Any, int]()

    def compose_node(self, parent: Any, index: Any) -> Any:
        # An alias of aliases expands a small file past any memory.
        before, alias = self._count, self.check_event(yaml.AliasEvent)
        node = super().compose_node(parent, index)
        self._count += self._sizes.get(node, LARGEST_YAML) if alias else 1
        self._sizes.setdefault(node, self._count - before)
        if self._count > LARGEST_YAML:
            raise yaml.YAMLError(f"its aliases expand it to over {LARGEST_YAML:,} values")
        return node

    def compose_mapping_node(self, anchor: Any) -> Any:
        # PyYAML would keep the last, and say nothing.
        node, seen = super().compose_mapping_node(anchor), dict[str, Any]()
        for key, value in (x for x in node.value if isinstance(x[0].value, str)):
            if seen.setdefault(key.value, value.value) != value.value and key.value != "<<":
                problem = f"{key.value!r} is given twice; keep one, or join them"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        return node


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
