"""Tables as spreadsheets and other programs really save them. Rows are never all in memory."""

import csv
import math
import re
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from uav_detect.errors import InputError
from uav_detect.io.text import text_lines

LARGEST_TABLE, MOST_ROWS = 1 << 30, 5_000_000
LENGTHS = {"mm": 1e-3, "cm": 1e-2, "m": 1.0}
ANGLES = {"rad": 1.0, "deg": math.pi / 180}
DURATIONS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "sec": 1.0, "seconds": 1.0}
TIME_COLUMNS = ("t", "time", "stamp", "timestamp")
_UNIT = re.compile(rf"(?:^|[\s_(\[]+)({'|'.join([*LENGTHS, *DURATIONS, 'px', '%'])})[)\]]?$")
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_BLANKS = ("", "nan", "na", "n/a", "#n/a", "null")

Line = tuple[int, list[str]]
"""Its number in the file, and its cells."""


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def cell_at(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def column_names(cells: list[str]) -> list[str]:
    return [_UNIT.sub("", cell.lower().lstrip("#% ")) or cell.lower() for cell in cells]


def _names_a_clock(cells: list[str]) -> bool:
    return bool({"frame", *TIME_COLUMNS} & set(column_names(cells)))


def _lines(path: Path, delimiter: str) -> Iterator[Line]:
    reader = csv.reader(text_lines(path, LARGEST_TABLE), delimiter=delimiter, skipinitialspace=True)
    try:
        for raw in reader:
            if any(cells := list(map(str.strip, raw))):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from error


@dataclass(frozen=True)
class Table:
    path: Path
    delimiter: str
    preamble: list[list[str]]
    """The lines above the first row of numbers: titles, names of columns, units."""
    sample: list[Line]
    """The first rows."""

    def lines(self) -> Iterator[Line]:
        """All that are not blank."""
        return _lines(self.path, self.delimiter)

    def rows(self) -> Iterator[Line]:
        first = self.sample[0][0] if self.sample else math.inf
        return (
            (line, cells)
            for line, cells in self.lines()
            if line >= first and not cells[0].startswith("#") and cells not in self.preamble
        )

    @property
    def header(self) -> list[str]:
        """The first line that is full enough to name the columns, if there is one."""
        return next((x for x in self.preamble if sum(map(bool, x)) >= 5), [])

    def columns(self, spellings: Mapping[str, str], *required: str) -> dict[str, int] | None:
        """Each name's place, in the line that has all the required. A spelling is a pattern."""
        for cells in reversed(self.preamble):
            names = list(enumerate(column_names(cells)))
            found = {
                name: [at for at, x in names if x == name]
                or [at for at, x in names if re.fullmatch(pattern, x)]
                for name, pattern in spellings.items()
            }
            if all(found[name] for name in required):
                if twice := next((name for name in required if found[name][1:]), None):
                    both = " and ".join(f"{at + 1} ({cells[at]})" for at in found[twice][:2])
                    raise InputError(f"{self.path}: columns {both} could both be {twice}; keep one")
                return {name: places[0] for name, places in found.items() if places}
        return None

    def factor(self, column: int, units: dict[str, float]) -> float:
        """To SI, by a unit that follows the column's name or stands below it."""
        for cells in reversed(self.preamble):
            if (unit := _UNIT.search(cell_at(cells, column).lower())) and unit[1] in units:
                return units[unit[1]]
            if _names_a_clock(cells):
                break
        return 1.0

    def number(
        self, line: int, cells: list[str], column: int, name: str, blank: float | None = None
    ) -> float:
        """A finite number. `blank` stands for an empty or NaN cell, where one is allowed."""
        text = cell_at(cells, column)
        try:
            if math.isfinite(value := float(text.replace(",", "."))):
                return value
        except ValueError:
            pass
        if blank is None or text.lower() not in _BLANKS:
            raise InputError(f"{self.path}, line {line}: {name} is {text!r}, which is not a number")
        return blank

    def frame(self, line: int, cells: list[str], column: int, first: int = 0) -> int:
        value, where = self.number(line, cells, column, "frame"), f"{self.path}, line {line}"
        if not (value.is_integer() and 0 <= value < 1e8):
            raise InputError(f"{where}: frame is {cells[column]!r}, not a frame number")
        if value < first:
            raise InputError(f"{where} has a frame 0; frames count from 1, so add 1 to each")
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
    tail = deque(enumerate((x[:2000].strip() for x in text_lines(path, LARGEST_TABLE)), 1), 200)
    if tail and tail[-1][0] > MOST_ROWS:
        raise InputError(f"{path} has {tail[-1][0]:,} lines; the limit is {MOST_ROWS:,}")
    last = [x for _, x in tail if x]
    last = [x for x in last if re.match(r"[\"']?[-+\d]", x)] or last
    delimiter = _delimiter(last)
    enough = 1 + any(delimiter in line for line in last)
    preamble: list[list[str]] = []
    rows: list[Line] = []
    named = False
    for line, cells in islice(_lines(path, delimiter), 10_000):
        comment, numbers = cells[0].startswith("#"), sum(map(is_number, cells))
        if not (named or numbers) and _names_a_clock(cells):
            named = True
            # What looked like rows above the names were titles with numbers in them.
            if not any(all(map(is_number, filter(None, x))) for _, x in rows):
                preamble, rows = preamble + [x for _, x in rows], []
        if not rows and (
            comment or numbers < (min(enough, sum(map(bool, cells))) if named else enough)
        ):
            preamble.append(cells[1:] if cells[0] in ("#", "%") else cells)
        elif not comment and cells not in preamble:
            rows.append((line, cells))
        if len(rows) == 50:
            break
    if delimiter == " " and rows:
        # With spaces between cells, a stray word would shift every name onto another column.
        width = sum(map(bool, rows[0][1]))
        preamble = [cells for cells in preamble if sum(map(bool, cells)) == width]
    return Table(path, delimiter, preamble, rows)


def read_columns(path: Path) -> dict[str, list[float]]:
    """Each column of two or more numbers, by its name. Text, counters and clocks are left out."""
    table, numeric, count = read_table(path), set[int](), 0
    for _, cells in table.rows():
        numeric.update(at for at, cell in enumerate(cells) if is_number(cell))
        if (count := count + len(cells)) > MOST_ROWS:
            raise InputError(f"{path} has over {MOST_ROWS:,} readings, the limit")
    # Of a line of names and a line of units, the names are the more varied.
    names = max(
        table.preamble[::-1],
        key=lambda x: len({cell_at(x, at) for at in numeric} - {""}),
        default=[],
    )
    columns: dict[str, list[float]] = {}
    for at in sorted(numeric):
        name = cell_at(names, at) or f"column {at + 1}"
        if name.lower() not in ("frame", "sub frame", *TIME_COLUMNS):
            found = (table.number(*row, at, name, math.nan) for row in table.rows())
            if len(values := [x for x in found if not math.isnan(x)]) > 1:
                columns[f"{name} ({at + 1})" if name in columns else name] = values
    if not columns:
        raise InputError(f"{path} holds no column of two or more numbers")
    return columns
