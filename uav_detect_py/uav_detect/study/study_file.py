"""What a study file may say."""

import difflib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from uav_detect.errors import InputError
from uav_detect.evaluate.boxes import Match
from uav_detect.evaluate.decision import Weights
from uav_detect.io.text import read_yaml

SHIPPED = "shipped"
type Some[T] = Annotated[
    list[T], BeforeValidator(lambda x: x if isinstance(x, list) else [x]), Field(min_length=1)
]
"""One stands for a list of one."""
_Word = BeforeValidator(lambda x: "none" if x is None else str(x).lower())
Video = Literal["raw", "rectified"]


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        given = {str(key).lower(): value for key, value in given.items()}
        for key in given.keys() - cls.model_fields.keys():
            nearest = difflib.get_close_matches(key, cls.model_fields, 1, 0.0)[0]
            raise ValueError(f"there is no key {key!r}; did you mean {nearest!r}?")
        return given


class Entry(_Section):
    """One recording, or all that a pattern matches."""

    path: str
    truth: str = ""
    labels: str = ""
    match: Match = "iou"
    topic: str = ""
    fps: float | None = Field(None, gt=0)
    start: float = Field(0, ge=0)
    end: float | None = Field(None, gt=0)
    settings: dict[str, Any] = {}


def _grouped(given: Any) -> Any:
    return given if isinstance(given, dict) and "path" not in given else {"": given}


def _named(given: Any) -> Any:
    """A model is named for its file, or where that is `train`'s usual name, for its folder."""
    if isinstance(given, dict):
        return given
    paths = [Path(str(x)) for x in (given if isinstance(given, list) else [given])]
    names = [
        x.parent.name if x.stem in ("model", "cascade") and x.parent.name else x.stem for x in paths
    ]
    return {
        name if names.count(name) == 1 else str(path): str(path)
        for name, path in zip(names, paths, strict=True)
    }


def _expanded(key: str) -> BeforeValidator:
    return BeforeValidator(lambda x: x if isinstance(x, dict) else {key: x})


class StudyFile(_Section):
    recordings: Annotated[
        dict[str, Some[Annotated[Entry, _expanded("path")]]],
        BeforeValidator(_grouped),
        Field(min_length=1),
    ]
    """By the name of their group."""
    detectors: Annotated[
        dict[str, Annotated[dict[str, Any], _expanded("model")]],
        BeforeValidator(_named),
        Field(min_length=1),
    ] = {SHIPPED: {"model": SHIPPED}}
    trackers: Some[Annotated[str, _Word]] | None = None
    frame_limits: Some[int] | None = None
    estimators: Some[Annotated[str, _Word]] | None = None
    video: Some[Annotated[Video, _Word]] | None = None
    """Where any of these four is missing, the settings or the recording decide."""
    weights: Weights = Weights()
    params: str = ""
    settings: dict[str, Any] = {}


def read_study(path: Path) -> StudyFile:
    try:
        return StudyFile.model_validate(read_yaml(path))
    except ValidationError as error:
        faults = (
            (
                ".".join(str(x) for x in fault["loc"] if x != ""),
                fault["msg"].removeprefix("Value error, "),
            )
            for fault in error.errors()
        )
        said = "; ".join(f"{where}: {what}" if where else what for where, what in faults)
        raise InputError(f"{path}: {said}") from error
