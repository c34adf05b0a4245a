"""Tables as spreadsheets and other programs really save them."""

import csv
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from uav_detect.errors import InputError
from uav_detect.io.text import read_text
from uav_detect.records import Box

LARGEST_TABLE = 1 << 30
LENGTHS = {"mm": 1e-3, "cm": 1e-2, "m": 1.0}
ANGLES = {"rad": 1.0, "deg": math.pi / 180}
DURATIONS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}
TIME_COLUMNS = ("t", "time", "stamp", "timestamp")
_UNIT = re.compile(rf"(?:^|[\s_(\[]+)({'|'.join([*LENGTHS, *DURATIONS, 'px'])})[)\]]?$")
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")

Line = tuple[int, list[str]]
"""Its number in the file, and its cells."""


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _column_names(cells: list[str]) -> list[str]:
    return [_UNIT.sub("", cell.lower().lstrip("#% ")) or cell.lower() for cell in cells]


@dataclass(frozen=True)
class Table:
    path: Path
    preamble: list[list[str]]
    """The lines above the first row of numbers: titles, names of columns, units."""
    rows: list[Line]
    lines: list[Line]
    """All that are not blank."""

    def columns(self, *required: str) -> dict[str, int] | None:
        """The places of the lower-case names in the line that has all of these, if one has."""
        for cells in reversed(self.preamble):
            names = _column_names(cells)
            if set(required) <= set(names):
                return {name: names.index(name) for name in names}
        return None

    def factor(self, column: int, name: str, units: dict[str, float]) -> float:
        """To SI, by a unit that follows the column's name or stands below it."""
        for cells in (x for x in reversed(self.preamble) if column < len(x)):
            if (unit := _UNIT.search(cells[column].lower())) and unit[1] in units:
                return units[unit[1]]
            if _column_names(cells)[column] == name:
                break
        return 1.0

    def number(
        self, line: int, cells: list[str], column: int, name: str, blank: float | None = None
    ) -> float:
        """A finite number. `blank` stands for an empty or NaN cell, where one is allowed."""
        text = cells[column] if column < len(cells) else ""
        if blank is not None and text.lower() in ("", "nan", "na", "n/a", "#n/a", "null"):
            return blank
        try:
            value = float(text.replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise InputError(f"{self.path}, line {line}: {name} is {text!r}, which is not a number")
        return value

    def box(self, line: int, cells: list[str], columns: Mapping[str, int]) -> Box | None:
        """None where all four of its cells are blank."""
        places = [(columns[name], name) for name in Box._fields]
        if all(math.isnan(self.number(line, cells, *place, math.nan)) for place in places):
            return None
        return Box(*(self.number(line, cells, *place) for place in places))

    def frame(self, line: int, cells: list[str], column: int) -> int:
        value = self.number(line, cells, column, "frame")
        if not (value.is_integer() and 0 <= value < 1e8):
            raise InputError(
                f"{self.path}, line {line}: frame is {cells[column]!r}, not a frame number"
            )
        return int(value)


def _delimiter(lines: list[str]) -> str:
    """A mark may also stand inside cells, so the one that leaves most digits in numbers wins."""

    def digits(mark: str) -> int:
        cells = (cell.strip().strip('"') for line in lines for cell in line.split(mark))
        return sum(sum(map(str.isdigit, cell)) for cell in cells if is_number(cell))

    usual = [mark for mark in ";\t|, " if 2 * sum(mark in line for line in lines) > len(lines)]
    return max(usual, key=digits, default=" ")


def read_table(path: Path) -> Table:
    """Cells parted by commas, semicolons, tabs or spaces, with either decimal mark."""
    lines = read_text(path, LARGEST_TABLE).split("\n")
    numeric = [line.strip() for line in lines[-200:] if re.match(r"\s*[\"']?[-+\d]", line)]
    sample = numeric or lines[:20]
    delimiter = _delimiter(sample)
    width = 1 + any(delimiter in line for line in sample)
    preamble: list[list[str]] = []
    rows: list[Line] = []
    filled: list[Line] = []
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            comment = "".join(cells[:1]).startswith("#")
            if not any(cells) or (rows and comment):
                continue
            filled.append((reader.line_num, cells))
            if rows or (not comment and sum(map(is_number, cells)) >= min(2, width)):
                rows += filled[-1:] * (cells not in preamble)
            else:
                preamble.append(cells[1:] if cells[0] in ("#", "%") else cells)
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from error
    if delimiter == " " and rows:
        # With spaces between cells, a stray word would shift every name onto another column.
        preamble = [cells for cells in preamble if len(cells) == len(rows[0][1])]
    return Table(path, preamble, rows, filled)


def read_columns(path: Path) -> dict[str, list[float]]:
    """Each column of two or more numbers, by its name. Text, counters and clocks are left out."""
    table = read_table(path)
    width = max((len(cells) for _, cells in table.rows), default=0)
    # Of a line of names and a line of units, the names are the more varied.
    names = max(
        table.preamble[::-1], key=lambda cells: len({x for x in cells[:width] if x}), default=[]
    )
    columns: dict[str, list[float]] = {}
    for at in range(width):
        name = names[at] if at < len(names) and names[at] else f"column {at + 1}"
        numeric = any(is_number(cells[at]) for _, cells in table.rows if at < len(cells))
        if numeric and name.lower() not in ("frame", "sub frame", *TIME_COLUMNS):
            values = [table.number(line, cells, at, name, math.nan) for line, cells in table.rows]
            if len(values := [x for x in values if not math.isnan(x)]) > 1:
                columns[f"{name} ({at + 1})" if name in columns else name] = values
    if not columns:
        raise InputError(f"{path} holds no column of two or more numbers")
    return columns
