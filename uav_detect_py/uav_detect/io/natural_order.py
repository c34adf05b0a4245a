"""File names in the order that people count them: 2 before 10, and 0.15 before 0.2."""

import re
from collections.abc import Iterable
from pathlib import Path

_NUMBER = re.compile(r"(\d+)(?:\.(\d+))?")


def in_natural_order(paths: Iterable[Path]) -> list[Path]:
    paths = list(paths)
    fractions = [x for path in paths for _, x in _NUMBER.findall(path.name) if len(x) > 1]
    # 1.9 then 1.10 count on. No shortest decimal ends in a zero, and no count begins with one.
    counts = any(x[-1] == "0" for x in fractions) and all(x[0] != "0" for x in fractions)

    def padded(number: re.Match[str]) -> str:
        whole, fraction = number.groups("")
        return whole.zfill(24) + (fraction.zfill(24) if counts else fraction.ljust(24, "0"))

    return sorted(paths, key=lambda x: (_NUMBER.sub(padded, x.name.lower()), x.name))
