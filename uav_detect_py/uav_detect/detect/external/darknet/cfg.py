"""The text files of a Darknet model: the .cfg's sections, and the .names."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from uav_detect.errors import InputError

HEADS = ("region", "yolo")
_LARGEST_TEXT = 1 << 20
_LARGEST_INTEGER = 99999


@dataclass(frozen=True)
class Section:
    """A `[kind]` heading and its options. Each getter refuses a bad value by its section's line."""

    kind: str
    line: int
    options: dict[str, str] = field(default_factory=dict)

    def error(self, complaint: str) -> InputError:
        return InputError(f"[{self.kind[:40]}] at line {self.line} {complaint}")

    def bad_option(self, key: str, advice: str) -> InputError:
        found = f"{key}={self.options[key][:40]}" if key in self.options else f"no {key}"
        return self.error(f"has {found}; {advice}")

    def integer(
        self, key: str, default: int | None = None, least: int = 1, most: int = _LARGEST_INTEGER
    ) -> int:
        """With no default, the option is required."""
        text = self.options.get(key, str(default))
        if not re.fullmatch(r"\d{1,9}", text) or not least <= int(text) <= most:
            raise self.bad_option(key, f"it must be a whole number from {least} to {most}")
        return int(text)

    def flag(self, key: str) -> bool:
        return self.integer(key, 0, least=0) > 0

    def number(self, key: str, default: float) -> float:
        if key not in self.options:
            return default
        if len(numbers := self.numbers(key)) != 1:
            raise self.bad_option(key, "it must be one number, with a decimal point")
        return numbers[0]

    def numbers(self, key: str) -> list[float]:
        try:
            numbers = [float(word) for word in self._words(key)]
        except ValueError:
            numbers = [math.nan]
        if not all(abs(x) <= _LARGEST_INTEGER for x in numbers):
            raise self.bad_option(key, f"it must be numbers up to {_LARGEST_INTEGER}, with commas")
        return numbers

    def indices(self, key: str, allowed: range) -> list[int]:
        words = self._words(key)
        if not all(re.fullmatch(r"-?\d{1,9}", x) and int(x) in allowed for x in words):
            raise self.bad_option(key, f"each must be from {allowed.start} to {allowed.stop - 1}")
        return [int(x) for x in words]

    def refuse_unless(self, **neutral: str) -> None:
        """For options that would change the output: each must be absent, or have this value."""
        for key, value in neutral.items():
            if self.options.get(key, value) != value:
                raise self.bad_option(key, "that is not supported; export the model to ONNX")

    def _words(self, key: str) -> list[str]:
        return self.options.get(key, "").rstrip(",").split(",")


def read_cfg(path: Path) -> list[Section]:
    """[net], and then the layers. As in Darknet, a line that is no option is passed over."""
    sections: list[Section] = []
    for number, line in enumerate(_lines(path), 1):
        line = re.sub(r"\s|[#;].*", "", line)
        if heading := re.fullmatch(r"\[(\w+)\]", line):
            sections.append(Section("net" if heading[1] == "network" else heading[1], number))
        elif sections and line.startswith("["):
            raise InputError(f"line {number} of the .cfg, {line[:40]!r}, is not a [heading]")
        elif sections and (option := re.fullmatch(r"(\w+)=(.+)", line)):
            sections[-1].options[option[1]] = option[2]
    if not sections or sections[0].kind != "net" or sections[-1].kind not in HEADS:
        ends = " to ".join(f"[{x.kind[:40]}]" for x in sections[:1] + sections[-1:])
        raise InputError(
            "the .cfg must start with [net] and end with [region] or [yolo], but "
            f"{f'runs from {ends}' if ends else 'has no sections'}; it may be cut short"
        )
    return sections


def canonical_text(sections: list[Section]) -> bytes:
    """The .cfg without comments or spaces, for the model's name.

    Stored corrections are tied to that name, so these bytes must never change. A [yolo]'s `thresh`
    has no effect on the boxes, and always counts as 0.005.
    """
    lines = []
    for section in sections:
        options = section.options | ({"thresh": "0.005"} if section.kind == "yolo" else {})
        lines += [f"[{section.kind}]\n", *(f"{key}={value}\n" for key, value in options.items())]
    return "".join(lines).encode()


def names_beside(cfg: Path, count: int) -> list[str]:
    """From its own .names, or else the only list beside it that has `count` classes."""

    def read(path: Path) -> tuple[str, ...]:
        return tuple(filter(None, map(str.strip, _lines(path))))

    if (own := cfg.with_suffix(".names")).is_file():
        return list(read(own))
    # A .data file gives a path from where Darknet ran, which is seldom where the model is now.
    named = [
        cfg.parent / PureWindowsPath(entry[1]).name
        for data in cfg.parent.glob("[!.]*.data")
        if data.is_file() and data.stat().st_size <= _LARGEST_TEXT
        for line in _lines(data)
        if (entry := re.fullmatch(r"\s*names\s*=\s*(.+?)\s*", line))
    ]
    for files in (named, [*cfg.parent.glob("[!.]*.names"), cfg.with_name("classes.txt")]):
        lists = {names for x in files if x.is_file() and len(names := read(x)) == count}
        if len(lists) == 1:
            return list(*lists)
    return []


def _lines(path: Path) -> list[str]:
    if (size := path.stat().st_size) > _LARGEST_TEXT:
        raise InputError(f"{path} has {size:,} bytes; the limit for it is {_LARGEST_TEXT:,}")
    return path.read_text("utf-8-sig", "replace").splitlines()
