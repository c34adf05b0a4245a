"""File names in the order that people count them: 2 before 10."""

import re
from collections.abc import Iterable
from pathlib import Path


def in_natural_order(paths: Iterable[Path]) -> list[Path]:
    return sorted(
        paths, key=lambda x: (re.sub(r"\d+", lambda n: n[0].zfill(24), x.name.lower()), x.name)
    )
