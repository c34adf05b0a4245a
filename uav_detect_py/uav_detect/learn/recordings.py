"""Which recordings are kept out of training. Neighbouring frames are too alike to be split."""

import re
from collections.abc import Sequence
from pathlib import Path


def held_out(names: Sequence[str]) -> set[str]:
    """A tenth of them, and one of three or more."""
    return set(names[3::10] or names[2:3])


def recording_of(image: Path) -> str:
    """Its folder and its name without the frame's number, or Roboflow's suffix."""
    stem = re.sub(r"_[a-z]+\.rf\.\w+$", "", image.stem, flags=re.IGNORECASE)
    return str(image.parent / re.sub(r"[\W_]*\d+\W*$", "", stem))


def is_marked_unseen(relative: Path) -> bool:
    """Whether the data set's own layout keeps this picture out of training."""
    return any(
        re.fullmatch(r"(val|valid|validation|test)\d*", part.lower())
        for part in relative.parts[:-1]
    )
