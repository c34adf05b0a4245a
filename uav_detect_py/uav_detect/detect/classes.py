"""Which of a model's classes count as drones."""

import difflib
import reprlib
from collections.abc import Mapping

import numpy as np

from uav_detect.errors import InputError
from uav_detect.records import Array

_MOST_SHOWN = 12


class Classes:
    """`count` is 0 where the model's outputs do not show how many there are."""

    def __init__(self, names: Mapping[int, str], count: int, wanted: tuple[str, ...]) -> None:
        self._names, self._count = names, count
        self._wanted: tuple[str, ...] = ()
        self._kept: list[int] = []
        self.keep(wanted)

    def keep(self, wanted: tuple[str, ...]) -> None:
        if wanted != self._wanted:
            self._kept = sorted({label for word in wanted for label in self._labels(word)})
            self._wanted = wanted

    def kept(self, labels: Array) -> Array:
        return np.isin(labels, self._kept) if self._kept else np.ones(len(labels), bool)

    def describe(self) -> str:
        kept = self._listed(self._kept) if self._kept else "all"
        return f"classes: {self._known()}; keeping {kept}"

    def _known(self) -> str:
        if self._names:
            return self._listed(sorted(self._names))
        return f"0 to {self._count - 1}, unnamed" if self._count else "unnamed"

    def _listed(self, labels: list[int]) -> str:
        shown = [
            f"{x} {reprlib.repr(self._names[x])}" if x in self._names else str(x)
            for x in labels[:_MOST_SHOWN]
        ]
        rest = len(labels) - len(shown)
        return ", ".join(shown) + (f" and {rest} more" if rest else "")

    def _labels(self, word: str) -> list[int]:
        if named := [x for x, name in self._names.items() if name.lower() == word.lower()]:
            return named
        if word.isdecimal() and len(word) < 10:
            label = int(word)
            if label < self._count or label in self._names or not (self._count or self._names):
                return [label]
        nearest = difflib.get_close_matches(word, self._names.values(), 1)
        advice = "give names or numbers from those" if self._names else "give their numbers"
        raise InputError(
            f"classes holds {word!r}, but the model's classes are {self._known()}; "
            + (f"did you mean {nearest[0]!r}?" if nearest else advice)
        )
