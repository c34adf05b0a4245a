"""From a study file to its cells, with everything checked that can be before any of them runs."""

import glob
import itertools
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from uav_detect.detect.detector import open_detector
from uav_detect.detect.drone import DroneModel
from uav_detect.errors import InputError
from uav_detect.evaluate.decision import Weights
from uav_detect.io.parameter_files import beside, read_parameters
from uav_detect.pipeline import Finder
from uav_detect.settings import Settings
from uav_detect.study.cells import Cell, Method, Take, inspect
from uav_detect.study.study_file import SHIPPED, Entry, StudyFile, read_study
from uav_detect.track import frame_limit

MOST_CELLS = 100_000


@dataclass(frozen=True)
class Plan:
    name: str
    cells: list[Cell]
    models: dict[str, str]
    """Each detector's description, by its name."""
    weights: Weights
    settings: Settings


class _Faults(list[str]):
    @contextmanager
    def of(self, what: str) -> Iterator[None]:
        try:
            yield
        except (InputError, OSError) as error:
            self.append(f"{what}: {error}")


def _companion(name: str, recording: Path, root: Path) -> Path | None:
    """A recording's truth or labels: in its own folder, or else where the study's paths start."""
    if not name:
        return None
    name = name.replace("{name}", recording.name if recording.is_dir() else recording.stem)
    places = [(recording if recording.is_dir() else recording.parent) / name, root / name]
    for place in filter(Path.exists, places):
        return place
    raise InputError(f"neither {places[0]} nor {places[1]} exists")


def _matches(entry: Entry, root: Path) -> list[Path]:
    path = root / Path(entry.path).expanduser()
    pattern = glob.glob(os.path.expanduser(entry.path), root_dir=root)  # noqa: PTH111, PTH207
    if found := [path] if path.exists() else sorted(root / x for x in pattern):
        return found
    raise InputError(f"nothing is at {path}")


def _takes(study: StudyFile, root: Path, faults: _Faults) -> list[Take]:
    takes = []
    for group, entries in study.recordings.items():
        for entry in entries:
            with faults.of(f"recording {entry.path}"):
                for path in _matches(entry, root):
                    truth, labels = (_companion(x, path, root) for x in (entry.truth, entry.labels))
                    takes.append(Take(str(path), group, path, entry, truth, labels))
    if not takes:
        return takes
    shared = os.path.commonpath([x.path.parent for x in takes])
    names = [os.path.relpath(x.path, shared) for x in takes]
    return [
        replace(
            take, name=name if names.count(name) == 1 else f"{name} ({names[: n + 1].count(name)})"
        )
        for n, (take, name) in enumerate(zip(takes, names, strict=True))
    ]


def _methods(study: StudyFile, base: Settings, faults: _Faults) -> list[tuple[str, int]]:
    """Each tracker with each frame limit, or with 0 if it has none."""
    trackers, limits = study.trackers or [base.tracker], study.frame_limits or [base.frame_limit]
    named = {"tracker": trackers, "frame_limit": limits, "estimator": study.estimators or []}
    for name, values in named.items():
        for value in values:  # type: ignore[attr-defined]
            with faults.of(f"{name}s"):
                base.updated({name: value})
    pairs = ((x, limit * (x in frame_limit.NAMES)) for x in trackers for limit in limits)
    return list(dict.fromkeys(pairs))


def _resolved(changes: Mapping[str, Any], root: Path) -> dict[str, Any]:
    shipped = str(changes.get("model")).lower() == SHIPPED
    return beside(root, {**changes, "model": ""} if shipped else changes)


def make_plan(file: Path, root: Path, overrides: Mapping[str, Any]) -> Plan:
    """Paths in the file start from `root`. One error names every fault."""
    study, faults = read_study(file), _Faults()
    stored = read_parameters(root / study.params) if study.params else {}
    base = Settings().updated(stored)
    with faults.of("settings"):
        base = base.overridden(_resolved(study.settings, root)).overridden(overrides)
    pairs, takes = _methods(study, base, faults), _takes(study, root, faults)
    estimators = tuple(dict.fromkeys(study.estimators or [base.estimator]))
    count = len(takes) * len(study.detectors) * len(pairs) * len(study.video or [0])
    if count > MOST_CELLS:
        raise InputError(f"{file} has {count} cells; the most is {MOST_CELLS}")

    detectors = {name: _resolved(given, root) for name, given in study.detectors.items()}
    if "detectors" not in study.model_fields_set and base.model:
        detectors = {Path(base.model).stem: {}}
    models, own = {}, set()
    for name, changes in detectors.items():
        with faults.of(f"detector {name}"):
            model = open_detector(base.updated(changes))
            models[name] = model.describe()
            own |= {name} if isinstance(model, DroneModel) else set()
            if "goturn" in dict(pairs):
                Finder(model, base.updated({"tracker": "goturn"}))

    cells = []
    for take in takes:
        with faults.of(f"recording {take.name}"):
            settings = base.overridden(_resolved(take.entry.settings, root))
            videos, positions = inspect(take, settings, study.video)
            for video, name, (tracker, limit) in itertools.product(videos, models, pairs):
                methods = [Method(name, tracker, limit, x * positions, video) for x in estimators]
                tracking = {"tracker": tracker, "frame_limit": limit or base.frame_limit}
                live = tracker == "window" and name in own
                if not faults:
                    changed = settings.updated(detectors[name] | tracking)
                    cells.append(Cell(take, tuple(dict.fromkeys(methods)), changed, live))
    if not cells and not faults:
        faults.append("every recording is rectified, and only raw video is asked for")
    if faults:
        more = f"; and {len(faults) - 8} more" * (len(faults) > 8)
        raise InputError(f"{file}: {'; '.join(faults[:8])}{more}")
    return Plan(file.stem, cells, models, study.weights, base)
