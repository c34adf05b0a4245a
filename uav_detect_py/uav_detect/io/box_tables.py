"""Rows of boxes, under named columns or in MOT's order: a detector's, or labels."""

import math
from array import array
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from uav_detect.errors import InputError
from uav_detect.io.tables import Table, cell_at, is_number
from uav_detect.records import Array, Box

_SPELLINGS = {
    "frame": "frame[ _]?(id|no|number|index|idx)",
    **{name: f"(bb|b?box)[ _]{name}" for name in Box._fields},
    "id": "(track|object)[ _]?id",
    "score": "conf|confidence|prob|probability",
    "class": "(class|cls|category|label)([ _]?(id|idx|index))?",
    "name": "(class|category|label)[ _]?name|label",
    "measured": "measured",
}
_MOT = {name: at for at, name in enumerate(("frame", "id", *Box._fields, "score"))}
NEEDS = (
    "it needs the columns frame, left, top, width and height named in a header, or MOT rows of "
    "frame, id, left, top, width, height, score; sizes are in pixels"
)


def _is_mot(table: Table) -> bool:
    """With its ids left out, such a row would have a place for its id and a score for a height."""
    rows = [
        [float(x.replace(",", ".")) if is_number(x) else 0.0 for x in cells[:6]]
        for _, cells in table.sample
        if len(cells) >= 6
    ]
    boxed = [row for row in rows if any(row[2:])]
    if not boxed:
        return bool(rows) or not table.sample
    frames, ids, *_, heights = map(set, zip(*boxed, strict=True))
    wandering = min(len(ids), len(frames)) > max(len(boxed) / 2, 8) and (
        max(ids) - min(ids) > 2 * len(ids) or min(ids) > max(frames) + len(boxed)
    )
    return max(heights) > 1 and all(x.is_integer() for x in ids) and not wandering


def box_columns(table: Table) -> dict[str, int] | None:
    """None for a table of something else."""
    named = table.columns(_SPELLINGS, "frame", *Box._fields)
    return named or (_MOT if not table.header and _is_mot(table) else None)


def box_in(table: Table, line: int, cells: list[str], columns: Mapping[str, int]) -> Box | None:
    """None where all four of its cells are blank."""
    box = Box(*[table.number(line, cells, columns[name], name, math.nan) for name in Box._fields])
    if all(map(math.isnan, box)):
        return None
    if math.isnan(sum(box)):
        return Box(*(table.number(line, cells, columns[name], name) for name in Box._fields))
    return box


def class_in(cells: list[str], columns: Mapping[str, int]) -> list[str]:
    """What the row calls its class: its name first, where there is a number too."""
    found = (cell_at(cells, columns[x]) for x in ("name", "class") if x in columns)
    return [x.removesuffix(".0") for x in found if x]


class ByFrame[T](Mapping[int, T]):
    """Rows of a frame, a box and one more number, kept packed and made into objects on demand."""

    def __init__(self, packed: "array[float]", unpack: Callable[[list[list[float]]], T]) -> None:
        self.rows: Array = np.frombuffer(packed).reshape(-1, 6)
        self._unpack, self._order = unpack, np.argsort(self.rows[:, 0], kind="stable")
        self._frames = self.rows[self._order, 0]

    def __getitem__(self, frame: int) -> T:
        first, end = self._frames.searchsorted((frame - 0.5, frame + 0.5))
        if first == end:
            raise KeyError(frame)
        return self._unpack(self.rows[self._order[first:end], 1:].tolist())

    def __iter__(self) -> Iterator[int]:
        return map(int, np.unique(self._frames))

    def __len__(self) -> int:
        return len(np.unique(self._frames))

    def refuse_crowds(self, most: int, table: Table) -> None:
        if (crowded := self._frames[most:][self._frames[most:] == self._frames[:-most]]).size:
            raise InputError(
                f"{table.path}: frame {crowded[0]:.0f} has over {most:,} boxes, the limit"
            )
