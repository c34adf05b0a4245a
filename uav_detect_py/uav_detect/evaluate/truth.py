"""The truth for each frame of a recording, from its bag or from a file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from uav_detect.errors import InputError
from uav_detect.io.sources import Shot, Source, stamp_of
from uav_detect.io.truth_files import Clock, read_truth
from uav_detect.mocap.rig import Rig
from uav_detect.records import Array
from uav_detect.settings import Settings

_IDENTITY = (0, 0, 0, 0, 0, 0, 1)


@dataclass(frozen=True)
class Truth:
    rig: Rig
    clock: Clock = Clock.SECONDS
    has_rotation: bool = True
    fps: float = 0.0
    named: bool = False
    """Whether the user named the target's body."""

    def stamp_ns(self, shot: Shot) -> int:
        return stamp_of(shot.number, self.fps) if self.clock is Clock.FRAMES else shot.stamp_ns

    def at(self, shot: Shot) -> Array | None:
        """camera_from_airframe, or None in a gap."""
        return self.rig.truth(shot.camera_frame, self.stamp_ns(shot))

    def others(self, shot: Shot) -> dict[str, Array]:
        """The position of each body but the target and the camera's own."""
        return self.rig.others(shot.camera_frame, self.stamp_ns(shot))


def load_truth(source: Source, file: Path | None, settings: Settings) -> Truth:
    if file is None:
        if source.bag is None:
            raise InputError("only a bag holds motion capture; pass it with --truth FILE")
        rig = source.bag.rig(settings)
        if not rig.bodies:
            raise InputError(
                f"{source.bag.path} holds no motion capture; pass it with --truth FILE"
            )
        return Truth(rig, has_rotation=not rig.unturned, named=bool(settings.target_body))
    content = source.truth or read_truth(file, settings.truth_rate)
    by_frame = content.clock is Clock.FRAMES
    steps = np.diff([when for when, _ in max(content.bodies.values(), key=len)])
    usual_step_s = 1 / source.fps if by_frame else float(np.median(steps)) if len(steps) else 0.0
    changes: dict[str, object] = {"max_gap": min(max(settings.max_gap, 1.5 * usual_step_s), 10.0)}
    if by_frame:
        changes |= {"camera_pose": _IDENTITY, "target_offset": (), "tracker_body": ""}
    if len(content.bodies) == 1:
        changes["target_body"] = next(iter(content.bodies))
    rig = Rig(settings.updated(changes))
    if source.bag and not by_frame:
        # On the bag's own clock, a file of the target may go with the bag's poses of the tracker.
        shared = content.clock is Clock.SECONDS
        source.bag.fill(rig, source.bag.mocap_topics(settings) if shared else [])
    for name, poses in content.bodies.items():
        rig.forget(name)
        for when, pose in poses:
            rig.add(name, stamp_of(int(when), source.fps) if by_frame else round(when * 1e9), pose)
    return Truth(rig, content.clock, content.has_rotation, source.fps, bool(settings.target_body))
