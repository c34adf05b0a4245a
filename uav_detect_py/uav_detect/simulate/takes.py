"""One rendered flight as a bag with exact truth, and the two papers' sets of them."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from uav_detect.errors import InputError
from uav_detect.geometry import poses
from uav_detect.geometry.airframe import Airframe
from uav_detect.geometry.camera import Calibration
from uav_detect.io import bag_writer
from uav_detect.io.csv_files import csv_rows, stamp_text
from uav_detect.io.images import jpeg
from uav_detect.io.sources import read_picture
from uav_detect.records import Box
from uav_detect.simulate.flights import MOUNT, PATTERNS, Flight
from uav_detect.simulate.mesh import Mesh
from uav_detect.simulate.multirotors import multirotor, with_propellers
from uav_detect.simulate.renderer import random_finish
from uav_detect.simulate.stage import BACKDROPS, Stage, procedural_backdrop

FILES = ("metadata.yaml", "flight.mcap", "truth.csv")
THESIS_LENS = Calibration(
    640,
    360,
    (568.0748, 0, 330.5771, 0, 568.7139, 193.6024, 0, 0, 1),
    (-0.552144, 0.284131, -0.005035, 0.006753, 0),
    p=(449.2704, 0, 344.3869, 0, 0, 534.8647, 194.3035, 0, 0, 0, 1, 0),
    source="the thesis's camera",
)
_EPOCH_NS = 1_700_000_000 * 10**9
_MOCAP_HZ = 100
_LEAD_S, _TRANSPORT_S = 0.1, 0.03
_CAMERA, _TRACKER, _TARGET, _WORLD = (
    "camera_optical",
    "vicon/tracker/tracker",
    "vicon/target/target",
    "vicon/world",
)


@dataclass(frozen=True)
class Take:
    airframe: Airframe
    style: str
    airframe_seed: int = 0
    mesh: Mesh | None = None
    lens: Calibration = THESIS_LENS
    rectified: bool = False
    pattern: str = "complex"
    backdrop: str = "clutter"
    distance: float | None = None
    seconds: float = 10.0
    fps: float = 30.0
    quality: int = 85
    delay: float = 0.0
    """How late each image's stamp is, as with a video link that stamps on receipt."""
    seed: int = 0

    @property
    def frames(self) -> int:
        return max(round(self.seconds * self.fps), 1)


def protocol(name: str, base: Take) -> dict[str, Take]:
    """By the name of each bag. Raw and rectified takes of a flight share its path and backdrop."""
    if name == "trackers":
        patterns = ("calm", "agile", "moving_background")
        return {
            x: replace(base, pattern=x, seed=100 * base.seed + n) for n, x in enumerate(patterns)
        }
    room = "clutter" if base.backdrop in BACKDROPS else base.backdrop
    flights = itertools.product(
        {"curtain": "curtain", "clutter": room}.items(),
        ("side_height", "depth", "rotation", "complex"),
        (1, 2),
    )
    return {
        f"{scene}_{pattern}_{kind}_{number}": replace(
            base,
            pattern=pattern,
            backdrop=backdrop,
            rectified=kind == "rectified",
            seed=100 * base.seed + index,
        )
        for index, ((scene, backdrop), pattern, number) in enumerate(flights)
        for kind in ("raw", "rectified")
    }


def _stage(take: Take) -> tuple[Stage, Flight]:
    looks, rng = np.random.default_rng(take.airframe_seed), np.random.default_rng(take.seed)
    airframe, camera = take.airframe, take.lens.camera(take.rectified)
    mesh = with_propellers(looks, take.mesh) if take.mesh else multirotor(looks, take.style)
    if mesh.extent is None:
        mesh = replace(mesh, extent=np.ptp(mesh.vertices, axis=0))
    mesh = mesh.fitted((airframe.length, airframe.width, airframe.height))
    distance = take.distance or 5.3 * airframe.size
    if distance < 2 * airframe.size:
        raise InputError(
            f"--distance is {distance:g} m; it must be at least twice the airframe's size"
        )
    flight = Flight(rng, PATTERNS[take.pattern], take.lens.camera(False), airframe.size, distance)
    backdrop = (
        procedural_backdrop(rng, take.backdrop)
        if take.backdrop in BACKDROPS
        else read_picture(Path(take.backdrop))
    )
    return Stage(rng, camera, flight, mesh, random_finish(looks), backdrop), flight


def _ns(time_s: float) -> int:
    return _EPOCH_NS + round(time_s * 1e9)


def _events(take: Take) -> Iterator[tuple[float, int, float]]:
    """In order: the time of receipt, the frame's number or 0 for poses, and the true time."""
    shots = [(_LEAD_S + n / take.fps + 0.004, n + 1) for n in range(take.frames)]
    count = math.ceil((shots[-1][0] + max(take.delay, 0) + _LEAD_S) * _MOCAP_HZ)
    captures = [(n / _MOCAP_HZ + 0.004, 0, n / _MOCAP_HZ) for n in range(count)]
    yield from sorted(
        captures + [(t + max(take.delay, _TRANSPORT_S), number, t) for t, number in shots]
    )


def record(take: Take, folder: Path, advance: Callable[[], None]) -> None:
    """Writes FILES into the folder."""
    stage, flight = _stage(take)
    topic = f"/camera/image_{'rect' if take.rectified else 'raw'}/compressed"
    columns = ("frame", "stamp", "x", "y", "z", *Box._fields, "qx", "qy", "qz", "qw")
    with (
        bag_writer.new_bag(folder / "flight") as bag,
        csv_rows(folder / "truth.csv", columns) as truth,
    ):
        mount = bag_writer.transform(bag_writer.header(_ns(0), _TRACKER), _CAMERA, MOUNT)
        bag.write("/tf_static", _ns(0), bag_writer.make("tf2_msgs/TFMessage", [mount]))
        for received_s, number, time_s in _events(take):
            if not number:
                head = bag_writer.header(_ns(time_s), _WORLD)
                for name, pose in (
                    (_TRACKER, flight.world_from_tracker),
                    (_TARGET, flight.world_from_target),
                ):
                    bag.write(
                        f"/{name}",
                        _ns(received_s),
                        bag_writer.transform(head, name, poses.numbers(pose(time_s))),
                    )
                continue
            image, box = stage.shoot(time_s)
            head = bag_writer.header(_ns(time_s + take.delay), _CAMERA)
            bag.write(
                "/camera/camera_info", _ns(received_s), bag_writer.camera_info(head, take.lens)
            )
            bag.write(
                topic, _ns(received_s), bag_writer.jpeg_image(head, jpeg(image, take.quality))
            )
            pose_numbers = poses.numbers(stage.camera_from_target(time_s))
            values = (*pose_numbers[:3], *box.clipped(*image.shape[1::-1]), *pose_numbers[3:])
            truth.writerow(
                [number, stamp_text(_ns(time_s + take.delay)), *(f"{x:.5f}" for x in values)]
            )
            advance()
    for file in list((folder / "flight").iterdir()):
        file.rename(folder / file.name)
    (folder / "flight").rmdir()
