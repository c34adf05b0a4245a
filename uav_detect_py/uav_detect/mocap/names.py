"""The names of rigid bodies, of their topics, and of the TF frames that this product publishes."""

import re
from collections.abc import Collection, Container, Iterable
from functools import lru_cache
from typing import NamedTuple

from uav_detect.settings import Settings

DEFAULT_NAMESPACE = "uav_detect"
_SYSTEMS = re.compile(r"vicon|mocap|vrpn|optitrack|qualisys|natnet", re.IGNORECASE)
_ENDINGS = re.compile(r"pose(_with)?(_cov(ariance)?)?(_stamped)?|transform|odom(etry)?|base_link")
"""What drivers put after a body's name, in its topic or its frame."""
_NOT_BODIES = ("/ground_truth", "goal_pose", "/goal", "/initialpose")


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


def is_output(frame: str, settings: Settings, known: Container[str] = ()) -> bool:
    """Whether a copy of this product publishes the frame. `known` are the other frames on TF."""
    frame = frame.strip("/")
    if frame == settings.truth_frame or re.sub(r"_\d+$", "", frame) == settings.target_frame:
        return True
    if not (ours := re.fullmatch(r"(.+)/target(_\d+|_truth)?", frame)):
        return False
    # A user's own body may be called lab/target.
    signs = (f"{ours[1]}/{name}" for name in ("camera_axes", "target_truth"))
    return ours[1] == DEFAULT_NAMESPACE or ours[2] == "_truth" or any(x in known for x in signs)


@lru_cache(1024)
def body_name(name: str) -> str:
    """`tracker` for /vicon/tracker/tracker, /vrpn_mocap/tracker/pose, tracker:tracker and so on."""
    # One driver's TF frames are subject_segment, and Tracker gives the two the same name.
    parts = [re.sub(r"^(.+)_\1$", r"\1", x) for x in re.split(r"[/:.]", name.lower()) if x]
    if len(parts) > 1 and _ENDINGS.fullmatch(parts[-1]):
        parts.pop()
    systems = [index for index, part in enumerate(parts[:-1]) if _SYSTEMS.match(part)]
    return "/".join(dict.fromkeys(parts[systems[0] + 1 :] if systems else parts))


def is_called(body: str, wanted: str) -> bool:
    return body_name(wanted) in (body, *body.split("/"))


def names_a_system(name: str) -> bool:
    return bool(_SYSTEMS.search(name))


def _is_wanted(name: str, settings: Settings) -> bool:
    wanted = filter(None, (settings.tracker_body, settings.target_body))
    return any(is_called(body_name(name), x) for x in wanted)


def is_telling(name: str, settings: Settings) -> bool:
    """Whether the name of a topic or frame shows that it is motion capture."""
    return names_a_system(name) or _is_wanted(name, settings)


def is_guess(name: str, settings: Settings) -> bool:
    """Whether it is a topic of poses that may be anything, such as an autopilot's estimate."""
    return name.startswith("/") and not is_telling(name, settings)


def _is_own_odometry(topic: str) -> bool:
    return topic.endswith("/target/odometry") and not names_a_system(topic)


def mocap_topics(
    pose_topics: Iterable[str],
    settings: Settings,
    certain: Collection[str] = (),
    estimates: Collection[str] = (),
) -> list[str]:
    """Of topics that carry one body's poses, those of motion capture: one for each body.

    `estimates` are of the types that filters publish, and so come last.
    """
    topics = sorted(
        (t for t in pose_topics if not t.endswith(_NOT_BODIES) and not _is_own_odometry(t)),
        key=lambda t: (t in estimates, t),
    )
    likely = (
        [t for t in topics if t in certain or names_a_system(t)]
        or [t for t in topics if t not in estimates]
        or topics
    )
    named = [t for t in topics if _is_wanted(t, settings)]
    chosen: dict[str, str] = {}
    # A drone's own estimate of its pose may have its body's name, so it comes last.
    for topic in sorted(
        likely + named, key=lambda t: t not in (settings.tracker_body, settings.target_body)
    ):
        chosen.setdefault(body_name(topic), topic)
    return list(chosen.values())
