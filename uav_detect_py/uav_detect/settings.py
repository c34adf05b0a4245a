"""Every setting, once. ROS parameters, command options and the docs' reference come from here."""

import difflib
import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from uav_detect.errors import InputError


def _split(value: Any) -> Any:
    """Lists may be typed as one string, as they must be in a command option."""
    if isinstance(value, str):
        return [item.strip() for item in value.strip("[] ").split(",") if item.strip()]
    return [value] if isinstance(value, int | float) else value


def _numbers(count: int) -> AfterValidator:
    def check(values: tuple[float, ...]) -> tuple[float, ...]:
        if len(values) not in (0, count):
            raise ValueError(f"it takes {count} numbers")
        return values

    return AfterValidator(check)


def _unit_quaternion(pose: tuple[float, ...]) -> tuple[float, ...]:
    if pose and abs(math.hypot(*pose[3:]) - 1) > 0.02:
        raise ValueError("the last four numbers must be a unit quaternion, x, y, z, w")
    return pose


Numbers = Annotated[tuple[float, ...], BeforeValidator(_split)]
Pose = Annotated[Numbers, _numbers(7), AfterValidator(_unit_quaternion)]
Names = Annotated[tuple[str, ...], BeforeValidator(_split)]

_FINDING = "detector"
_LOCATING = "geometry"
_TRUTH = "vicon"
_SCORING = "evaluator"
_FOLLOWING = "follower"
NODES = (_FINDING, _LOCATING, _TRUTH, _SCORING, _FOLLOWING)
MODEL_SETTINGS = (
    "model",
    "layout",
    "anchors",
    "input_size",
    "min_size",
    "classes",
    "device",
    "threads",
)
"""Those that say which detector to open, and how."""
SHIPPED_CASCADE = "c-lbp"


def _setting(default: Any, text: str, *nodes: str, tags: str = "", **limits: Any) -> Any:
    """Tags: `live` changes while active; `path` is a file; `ros` means nothing to a command."""
    extra: dict[str, Any] = {"nodes": list(nodes), "tags": tags.split()}
    return Field(default, description=text, json_schema_extra=extra, **limits)


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    model: str = _setting(
        "",
        "The detector: an ONNX file, a Darknet .cfg beside its .weights, a cascade's XML, or "
        "c-lbp. Empty: the shipped model.",
        _FINDING,
        tags="path",
    )
    layout: str = _setting(
        "",
        "How to read another exporter's model. Needed only where an error asks for it, and "
        "lists the choices.",
        _FINDING,
    )
    anchors: Numbers = _setting(
        (),
        "A YOLO grid's anchors, as width, height, ... in cells, where the file lacks them.",
        _FINDING,
    )
    input_size: Annotated[Numbers, _numbers(2)] = _setting(
        (),
        "Width and height at which a model of no fixed size sees the frame. Empty: its "
        "exporter's usual size.",
        _FINDING,
    )
    min_size: int = _setting(
        6,
        "The narrowest drone that our own models search for, in pixels. Each doubling leaves out "
        "the finest scale, which is three quarters of the search.",
        _FINDING,
        ge=6,
        le=1024,
    )
    device: str = _setting(
        "auto",
        "auto, cpu, cuda[:N] or tensorrt[:N]. auto takes CUDA where it works. A named GPU that "
        "does not work is an error.",
        _FINDING,
        pattern=r"^(auto|cpu|(cuda|tensorrt)(:\d+)?)$",
    )
    threads: int = _setting(1, "CPU threads for the detector.", _FINDING, ge=1, le=64)
    tracker: Literal[
        "window", "none", "boosting", "mosse", "medianflow", "mil", "tld", "kcf", "goturn", "csrt"
    ] = _setting(
        "window",
        "window follows each drone in a crop and searches a part of each frame. none searches "
        "all of every frame, and never coasts. The others follow one drone between detections.",
        _FINDING,
    )
    frame_limit: int = _setting(
        10,
        "Frames from one detection to the next, for the trackers other than window and none.",
        _FINDING,
        tags="live",
        ge=1,
        le=10000,
    )
    goturn_model: str = _setting(
        "",
        "An ONNX file: from `train --arch goturn`, or the published GOTURN converted from Caffe. "
        "Empty: the shipped small network.",
        _FINDING,
        tags="path",
    )
    min_score: float = _setting(
        0.5,
        "The least score of a reported drone, over its track. Other detectors' boxes start a track "
        "from half of this.",
        _FINDING,
        _LOCATING,
        tags="live",
        ge=0.01,
        le=0.99,
    )
    max_coast: float = _setting(
        0.5,
        "Seconds for which an unseen target is predicted before it counts as lost.",
        _FINDING,
        _LOCATING,
        tags="live",
        ge=0.0,
        le=10.0,
    )
    max_targets: int = _setting(
        16,
        "The most drones followed at once. The weakest are left out.",
        _FINDING,
        _LOCATING,
        tags="live",
        ge=1,
        le=64,
    )
    search_tiles: int = _setting(
        1,
        "The most tiles searched for new drones in one frame; four times as many while there is no "
        "target.",
        _FINDING,
        tags="live",
        ge=1,
        le=256,
    )
    frame_windows: str = _setting(
        "",
        "Name of a FrameWindows node to take crops from, in place of whole images. Empty: "
        "subscribe to `image`.",
        _FINDING,
        tags="ros",
    )

    camera: str = _setting(
        "",
        "Calibration file. FILE:cam1 takes one camera of a Kalibr chain. Empty: use camera_info.",
        _LOCATING,
        tags="path",
    )
    image_kind: Literal["auto", "raw", "rectified"] = _setting(
        "auto",
        "raw uses K and D; rectified uses P. auto means rectified where the image topic is named "
        "like image_rect.",
        _LOCATING,
    )
    airframe: str = _setting(
        "",
        "A preset's name, or a YAML file of width, length and height. There is no default.",
        _LOCATING,
        tags="path",
    )
    airframe_size: Annotated[Numbers, _numbers(3)] = _setting(
        (),
        "Length, width and height in metres, propellers included. Stretches `airframe`, or "
        "stands in for it.",
        _LOCATING,
    )
    estimator: Literal["shape", "box-average"] = _setting(
        "shape",
        "shape fits the airframe through the lens. box-average is the thesis's formula, "
        "unfiltered.",
        _LOCATING,
    )
    classes: Names = _setting(
        (),
        "Classes to keep, by name or number, from another model or its boxes. Empty: all.",
        _FINDING,
        _LOCATING,
        tags="live",
    )
    box_source: str = _setting(
        "",
        "A name for someone else's detector, so that `calibrate`'s correction is tied to it.",
        _LOCATING,
    )
    agility: float = _setting(
        1.0,
        "How much the target's velocity may change in a second, in m/s. More follows turns "
        "sooner; less is smoother.",
        _LOCATING,
        tags="live",
        ge=0.01,
        le=50.0,
    )
    velocity_memory: float = _setting(
        0.0,
        "Seconds over which the filter expects a velocity to fade, as in a small room. 0: never.",
        _LOCATING,
        tags="live",
        ge=0.0,
        le=100.0,
    )
    world_frame: str = _setting(
        "",
        "Filter in this fixed, z-up frame, using the camera's pose in it. Empty: filter in the "
        "camera's frame.",
        _LOCATING,
    )
    predict_to_now: bool = _setting(
        False,
        "Predict TF and odometry from the image's stamp to the present, and stamp them so.",
        _LOCATING,
        tags="live ros",
    )
    target_frame: str = _setting(
        "",
        "TF name of the main target; the others add _<id>. Empty: <namespace>/target.",
        _LOCATING,
        tags="ros",
    )
    camera_up: Annotated[Numbers, _numbers(3)] = _setting(
        (),
        "Which way is up, in the optical frame. Empty: about 0, -1, 0. From `calibrate`.",
        _LOCATING,
    )
    correction_model: str = _setting(
        "",
        "The detector that `correction` was fitted to. It is not applied to any other. From "
        "`calibrate`.",
        _LOCATING,
    )
    correction: Annotated[Numbers, _numbers(24)] = _setting(
        (),
        "How that detector's answers relate to the airframe: bias and noise. From `calibrate`.",
        _LOCATING,
    )

    vicon_source: Literal["topics", "udp", "datastream"] = _setting(
        "topics",
        "topics finds a driver's topics, or TF. udp listens for Tracker's object stream. "
        "datastream connects to Tracker.",
        _TRUTH,
        tags="ros",
    )
    vicon_address: str = _setting(
        "",
        "HOST or HOST:PORT. For udp, this machine's address to listen on (port 51001); for "
        "datastream, Tracker's (port 801).",
        _TRUTH,
        tags="ros",
    )
    tracker_body: str = _setting(
        "",
        "Name or topic of the rigid body that carries the camera. Empty: the camera's TF parent, "
        "or `tracker`.",
        _TRUTH,
        _LOCATING,
    )
    target_body: str = _setting(
        "", "Name or topic of the target's rigid body. Empty: the only other one.", _TRUTH
    )
    camera_mount: Pose = _setting(
        (),
        "The optical frame in the tracker's body: x, y, z, qx, qy, qz, qw. Empty: from TF.",
        _TRUTH,
        _LOCATING,
    )
    camera_pose: Pose = _setting(
        (),
        "A fixed camera's optical frame in the motion capture's world: x, y, z, qx, qy, qz, qw.",
        _TRUTH,
        _LOCATING,
    )
    target_offset: Pose = _setting(
        (),
        "The airframe (its box's centre; x forward, z up) in the target's body: x, y, z, qx, qy, "
        "qz, qw.",
        _TRUTH,
    )
    time_offset: float = _setting(
        0.0,
        "Seconds added to an image's stamp to get the motion capture's time. Negative for "
        "delayed video.",
        _TRUTH,
        _LOCATING,
    )
    max_gap: float = _setting(
        0.1,
        "Poses further apart than this many seconds are not interpolated.",
        _TRUTH,
        _LOCATING,
        ge=0.001,
        le=10.0,
    )
    truth_rate: float = _setting(
        0.0,
        "Frames a second of a Vicon or Qualisys export given with --truth. 0: the file's rate.",
        _TRUTH,
        ge=0.0,
        le=10000.0,
    )
    truth_frame: str = _setting(
        "", "TF name of the truth. Empty: <namespace>/target_truth.", _TRUTH, tags="ros"
    )
    broadcast_tracker: bool = _setting(
        False, "Put the tracker's pose on TF, for drivers that do not.", _TRUTH, tags="ros"
    )

    report_dir: str = _setting(
        "",
        "Write metrics.json, frames.csv and report.html here on stopping. Empty: write nothing.",
        _SCORING,
        tags="ros",
    )

    follow_distance: float = _setting(
        2.5, "Metres to keep from the target.", _FOLLOWING, tags="live ros", ge=0.3, le=50.0
    )
    follow_gain: float = _setting(
        1.0, "Speed per unit of error, in 1/s.", _FOLLOWING, tags="live ros", ge=0.01, le=10.0
    )
    max_speed: float = _setting(
        0.5, "The greatest speed commanded, in m/s.", _FOLLOWING, tags="live ros", ge=0.0, le=20.0
    )
    max_sigma: float = _setting(
        0.5,
        "The follower stands still while the position's standard deviation, in its worst "
        "direction, is over this many metres.",
        _FOLLOWING,
        tags="live ros",
        ge=0.01,
        le=10.0,
    )

    def updated(self, changes: Mapping[str, Any]) -> "Settings":
        """With these values, checked."""
        for name in sorted(changes.keys() - Settings.model_fields.keys(), key=str):
            near = difflib.get_close_matches(str(name).lower(), Settings.model_fields, 1, 0.4)
            advice = f"did you mean {near[0]!r}?" if near else "docs/settings.md lists them"
            raise InputError(f"there is no setting {name!r}; {advice}")
        try:
            return Settings(**{**self.model_dump(), **changes})
        except ValidationError as error:
            first = error.errors()[0]
            name, why = str(first["loc"][0]), first["msg"].removeprefix("Value error, ")
            raise InputError(f"{name} cannot be {changes.get(name)!r}: {why}") from error

    def changed(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)

    def outdated_by(self, changes: Mapping[str, Any]) -> list[str]:
        """The settings that were fitted to an airframe which these changes replace."""
        other = changes.get("airframe", self.airframe) != self.airframe
        fitted = ("airframe_size", "correction") if other else ()
        return [name for name in fitted if getattr(self, name) and name not in changes]

    def overridden(self, changes: Mapping[str, Any]) -> "Settings":
        """As `updated`, but naming another airframe drops the size that was fitted to the last."""
        return self.updated({**dict.fromkeys(self.outdated_by(changes), ()), **changes})


def _extra(name: str, key: str) -> list[str]:
    extra: Any = Settings.model_fields[name].json_schema_extra
    return list(extra[key])


def tagged(name: str, tag: str) -> bool:
    return tag in _extra(name, "tags")


def names_for(*nodes: str) -> list[str]:
    """The settings that any of these nodes takes."""
    return [name for name in Settings.model_fields if set(nodes) & set(_extra(name, "nodes"))]


def limits(name: str) -> tuple[float, float] | None:
    schema = _SCHEMA[name]
    return (schema["minimum"], schema["maximum"]) if "minimum" in schema else None


def choices(name: str) -> list[str]:
    return list(_SCHEMA[name].get("enum", ()))


_SCHEMA = Settings.model_json_schema()["properties"]
