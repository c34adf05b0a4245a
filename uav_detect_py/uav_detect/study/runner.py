"""A study's three rounds: detect; track and score; and time each method with none beside it."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, as_completed
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from uav_detect.errors import InputError
from uav_detect.evaluate.errors import Flight
from uav_detect.evaluate.notes import collected, doubts
from uav_detect.evaluate.scoring import Score
from uav_detect.records import Array
from uav_detect.settings import MODEL_SETTINGS, Settings
from uav_detect.study import cells
from uav_detect.study.cells import Cell, Method
from uav_detect.study.detections import Detections
from uav_detect.study.store import Piece, Store, key_of

type Counter[T] = Callable[[Iterable[T], str, int], Iterator[T]]
"""Shows progress through some items, given a title and their number."""
type _Job = tuple[Any, ...]
_OF_DETECTING = (*MODEL_SETTINGS, "min_score", "max_targets", "camera", "image_kind")
_ALL = tuple(Settings.model_fields)


class Outcome(NamedTuple):
    cell: Cell
    method: Method
    score: Score | None
    failure: str = ""
    notes: Sequence[str] = ()


@dataclass
class Findings:
    outcomes: list[Outcome] = field(default_factory=list)
    times: dict[Method, Array] = field(default_factory=dict)
    reused: int = 0


def _detect(cell: Cell) -> dict[str, Any]:
    found = cells.detect(cell)
    return {"name": found.name, "stamps_ns": found.stamps_ns, "rows": found.rows}


def _score(cell: Cell, stored: Piece | None) -> dict[str, Any]:
    detections = None
    if stored:
        detections = Detections(str(stored["name"]), stored["stamps_ns"], stored["rows"])
    piece: dict[str, Any] = {}
    with collected() as warned:
        scores = cells.run(cell, detections)
    for n, score in enumerate(scores):
        piece[f"{n}.notes"] = json.dumps([*warned, *doubts(score)])
        flight = {f"flight.{x}": y for x, y in vars(score.flight).items()} if score.flight else {}
        parts = {"metrics": json.dumps(score.metrics), "boxes": score.boxes, "ranked": score.ranked}
        piece |= {f"{n}.{name}": x for name, x in (parts | flight).items()}
    return piece


def _scored(piece: Piece, n: int) -> Score:
    prefix = f"{n}.flight."
    flight = {name.removeprefix(prefix): x for name, x in piece.items() if name.startswith(prefix)}
    metrics, boxes, ranked = (piece[f"{n}.{x}"] for x in ("metrics", "boxes", "ranked"))
    return Score(json.loads(str(metrics)), Flight(**flight) if flight else None, boxes, ranked)


def _time(cell: Cell) -> dict[str, Any]:
    return {"times": cells.timed(cell)}


class Runner:
    def __init__(self, workers: Executor, store: Store, counted: Counter[Any]) -> None:
        self._workers, self._store, self._counted = workers, store, counted
        self._failures: dict[str, str] = {}
        self._reused = 0

    def _round(self, title: str, jobs: Mapping[str, _Job], alone: bool = False) -> dict[str, Piece]:
        """Does the jobs whose pieces are not stored yet. A failure is noted, and is not stored."""
        pieces = {key: piece for key in jobs if (piece := self._store.load(key))}
        left = [key for key in jobs if key not in pieces]
        self._reused += len(pieces)

        def finished() -> Iterator[tuple[str, Any]]:
            for keys in ([key] for key in left) if alone else [left]:
                futures = {self._workers.submit(*jobs[key]): key for key in keys}
                yield from ((futures[x], x) for x in as_completed(futures))

        for key, future in self._counted(finished(), title, len(left)) if left else ():
            if error := future.exception():
                expected = isinstance(error, InputError | OSError)
                self._failures[key] = str(error) if expected else f"{type(error).__name__}: {error}"
            else:
                self._store.save(key, future.result())
                pieces[key] = {name: np.asarray(x) for name, x in future.result().items()}
        return pieces

    def run(self, planned: list[Cell]) -> Findings:
        needs = ["" if x.live else key_of("detections", x, _OF_DETECTING) for x in planned]
        keys = [key_of("scores", x, _ALL, [y.estimator for y in x.methods]) for x in planned]
        both = list(zip(planned, needs, keys, strict=True))
        found = self._round("Detecting", {need: (_detect, x) for x, need, _ in both if need})
        scored = self._round(
            "Tracking",
            {
                key: (_score, x, found.get(need))
                for x, need, key in both
                if need not in self._failures
            },
        )
        findings, busiest = Findings(), dict[Method, tuple[int, Cell]]()
        for cell, need, key in both:
            for n, method in enumerate(cell.methods):
                score = _scored(scored[key], n) if key in scored else None
                failure = self._failures.get(need) or self._failures.get(key, "")
                notes = json.loads(str(scored[key][f"{n}.notes"])) if score else []
                findings.outcomes.append(Outcome(cell, method, score, failure, notes))
                labels = score.metrics["boxes"]["labels"] if score else -1
                if labels > busiest.get(method, (-1,))[0]:
                    busiest[method] = labels, cell
        timings = {method: (key_of("times", x, _ALL), x) for method, (_, x) in busiest.items()}
        times = self._round("Timing", {key: (_time, x) for key, x in timings.values()}, alone=True)
        findings.times = {x: times[key]["times"] for x, (key, _) in timings.items() if key in times}
        findings.reused = self._reused
        return findings
