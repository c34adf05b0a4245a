"""Another detector's boxes, as MOT `det.txt` or a CSV with named columns."""

from collections import defaultdict
from pathlib import Path

from uav_detect.errors import InputError
from uav_detect.io.tables import read_table
from uav_detect.records import Box, Observation

MOST_BOXES = 10_000
"""In one frame, from another detector."""
_FARTHEST_PX = 1e6
_MOT = {"frame": 0, "left": 2, "top": 3, "width": 4, "height": 5, "score": 6}


def read_boxes(path: Path) -> dict[int, list[Observation]]:
    """By frame number. Ids are left out, and so are rows that are another tracker's predictions."""
    table = read_table(path)
    columns = table.columns("frame", *Box._fields) or (_MOT if table.columns("bb_left") else None)
    if columns is None:
        header = table.preamble[-1] if table.preamble else []
        if sum(map(bool, header)) >= 5 or not table.rows:
            raise InputError(
                f"{path} holds no boxes: it needs the columns frame, left, top, width and height, "
                "or MOT rows of frame, id, left, top, width, height, score"
            )
        columns = _MOT
    score_at = next(
        (columns[name] for name in ("score", "conf", "confidence") if name in columns), None
    )
    frames: dict[int, list[Observation]] = defaultdict(list)
    for line, cells in table.rows:
        found = frames[table.frame(line, cells, columns["frame"])]
        if "measured" in columns and not table.number(
            line, cells, columns["measured"], "measured", 1
        ):
            continue
        if len(cells) <= columns["left"]:
            raise InputError(f"{path}, line {line}: the row ends before its box; is it cut short?")
        if (box := table.box(line, cells, columns)) is None:
            continue
        if min(box.width, box.height) < 0 or 0 < box.size < 1:
            raise InputError(
                f"{path}, line {line}: the box is {box.width:g} x {box.height:g}; sizes must be "
                "in pixels"
            )
        if max(map(abs, box)) > _FARTHEST_PX:
            raise InputError(f"{path}, line {line}: the box {tuple(box)} lies outside any image")
        score = -1 if score_at is None else table.number(line, cells, score_at, "score", -1)
        if len(found) == MOST_BOXES:
            raise InputError(
                f"{path}, line {line}: a frame has over {MOST_BOXES:,} boxes, the limit"
            )
        if box.area:
            found.append(Observation(box, 1.0 if score == -1 else score))
    return dict(frames)
