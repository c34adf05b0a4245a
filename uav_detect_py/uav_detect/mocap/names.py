"""The names of rigid bodies, of their topics, and of the TF frames that this product publishes."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from uav_detect.settings import Settings

DEFAULT_NAMESPACE = "uav_detect"
_SYSTEMS = re.compile(r"vicon|mocap|vrpn|optitrack|qualisys|natnet", re.IGNORECASE)


class OutputFrames(NamedTuple):
    target: str
    truth: str
    camera_axes: str
    """At the camera, with x forward and z up."""


def output_frames(settings: Settings, namespace: str) -> OutputFrames:
    prefix = namespace.strip("/") or DEFAULT_NAMESPACE
    return OutputFrames(
        settings.target_frame or f"{prefix}/target",
        settings.truth_frame or f"{prefix}/target_truth",
        f"{prefix}/camera_axes",
    )


def is_output(frame: str, settings: Settings) -> bool:
    """Whether some copy of this product, in any namespace, would publish a frame of this name."""
    frame = frame.strip("/")
    if frame == settings.truth_frame or re.sub(r"_\d+$", "", frame) == settings.target_frame:
        return True
    ours = re.fullmatch(r"(.+)/target(_\d+|_truth)?", frame)
    return bool(ours and not _SYSTEMS.search(frame) and ours[1] != "target")


@lru_cache(1024)
def body_name(name: str) -> str:
    """`tracker` for /vicon/tracker/tracker, /vrpn_mocap/tracker/pose, tracker:tracker and so on."""
    parts = [part for part in re.split(r"[/:.]", name.lower()) if part]
    if len(parts) > 1 and parts[-1] in ("pose", "transform", "pose_stamped"):
        parts.pop()
    systems = [index for index, part in enumerate(parts[:-1]) if _SYSTEMS.match(part)]
    return "/".join(dict.fromkeys(parts[systems[0] + 1 :] if systems else parts))


def is_called(body: str, wanted: str) -> bool:
    return body_name(wanted) in (body, *body.split("/"))


def mocap_topics(pose_topics: Iterable[str], settings: Settings) -> list[str]:
    """Of topics that carry poses, those of motion capture: one for each body."""
    topics = sorted(
        t for t in pose_topics if not t.endswith(("/ground_truth", "goal_pose", "/goal"))
    )
    wanted = [name for name in (settings.tracker_body, settings.target_body) if name]
    named = [t for t in topics if any(is_called(body_name(t), name) for name in wanted)]
    likely = [t for t in topics if _SYSTEMS.search(t)] or topics
    chosen: dict[str, str] = {}
    for topic in sorted(named + likely, key=lambda t: t not in wanted):
        chosen.setdefault(body_name(topic), topic)
    return list(chosen.values())
