"""Latency, highest rate and processor time through ROS. Run alone: what ROS costs each MODEL."""

import argparse
import itertools
import struct
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from numpy.typing import NDArray
from rclpy.serialization import serialize_message
from sensor_msgs.msg import Image
from tf2_msgs.msg import TFMessage
from uav_detect_interfaces.msg import TargetArray
from vision_msgs.msg import Detection2DArray

from clips import decoded, there_and_back, write_lens
from inputs import ROOT, Peer, row
from soak import Player
from speed import own_pass
from station import ROLES, Driver, station, usage
from uav_detect.detect.detector import Detector, open_detector
from uav_detect.detect.network import NetworkDetector
from uav_detect.frame import ImageFrame, size_of
from uav_detect.io import messages, ros_messages
from uav_detect.settings import Settings


class Camera:
    """Publishes raw frames, and times the answers that carry their stamps."""

    def __init__(self, driver: Driver, frames: Sequence[NDArray], kind: type, topic: str) -> None:
        header = ros_messages.header(0, "optical")
        packed = [serialize_message(ros_messages.image(header, x)) for x in frames]
        self._frames, self._driver = itertools.cycle(packed), driver
        self._delays, self._arrivals = [], []
        self._outlet = driver.create_publisher(Image, "image", 10)
        driver.create_subscription(kind, topic, self._answered, 1000)
        driver.until(lambda: self._outlet.get_subscription_count() and self.film(5, 1).size)

    def _answered(self, message: object) -> None:
        header = getattr(message, "transforms", [message])[0].header
        self._delays.append((time.time_ns() - messages.stamp_ns(header)) / 1e6)
        self._arrivals.append(time.monotonic())

    def film(self, rate: float, count: int) -> NDArray:
        """Each answer's delay, in milliseconds."""
        self._delays, self._arrivals, began = [], [], time.monotonic()
        for index in range(count):
            # The stamp follows the four bytes that name the encoding.
            frame = bytearray(next(self._frames))
            self._driver.wait(began + index / rate)
            struct.pack_into("<iI", frame, 4, *divmod(time.time_ns(), 10**9))
            self._outlet.publish(bytes(frame))
        self.rate = 1 / np.mean(np.diff(self._arrivals)) if len(self._arrivals) > 1 else 0.0
        """Of answers, while frames were being sent."""
        self.kept_up = time.monotonic() - began < 1.02 * count / rate
        self._driver.wait(time.monotonic() + 0.5)
        return np.array(self._delays)

    def highest_rate(self) -> float:
        low, high = 2.0, 1000.0
        for _ in range(7):
            rate = (low * high) ** 0.5
            count = max(round(3 * rate), 40)
            whole = len(self.film(rate, count)) > 0.99 * count and self.kept_up
            low, high = (rate, high) if whole else (low, rate)
        return low


def _start(driver: Driver, work: Path, frames: Sequence[NDArray], **settings: str) -> None:
    camera = write_lens(work / "camera.yaml", *size_of(frames[0]))
    driver.load(ROLES[:2], airframe="ardrone2", camera=str(camera), **settings)


def _share_of_a_core(player: Player, pid: int) -> float:
    began, before = time.monotonic(), usage(pid)[1]
    player.play()
    player.play()
    return (usage(pid)[1] - before) / (time.monotonic() - began)


def measure(peer: Peer, flight: Path) -> None:
    frames, figures = there_and_back(decoded(flight, 45)), []
    for command in ((), peer.command("node", peer.folder / "yolo11n.pt")):
        with station(command) as (driver, _):
            if not command:
                _start(driver, peer.folder, frames)
            answers = (Detection2DArray, "/peer/detections") if command else (TFMessage, "/tf")
            camera = Camera(driver, frames, *answers)
            camera.film(30, 30)
            figures.append([*np.percentile(camera.film(30, 300), (50, 99)), camera.highest_rate()])
    row("Raw 720p through ROS", "Ours, to TF", "Peer, to boxes", "Ratio", head=True)
    names = ("Median latency at 30 Hz, ms", "99th percentile, ms", "Highest rate, Hz")
    for name, ours, theirs in zip(names, *figures, strict=True):
        ratio = ours / theirs if "rate" in name else theirs / ours
        row(name, f"{ours:.1f}", f"{theirs:.1f}", f"{ratio:.1f}x")
    with station() as (driver, pid):
        player = Player(driver, ROOT / "bags/sample", "ardrone2")
        active = _share_of_a_core(player, pid)
        request = ChangeState.Request(transition=Transition(label="deactivate"))
        for role in ROLES:
            driver.call(ChangeState, f"{role}/change_state", request)
        inactive = _share_of_a_core(player, pid)
    print(f"\nFour nodes use {active:.1%} of a core; inactive, {inactive:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bag", type=Path)
    parser.add_argument("models", nargs="+", metavar="MODEL", help="An empty name is ours.")
    given = parser.parse_args()
    frames = there_and_back(decoded(given.bag, 30))
    row("Model", "Offline fps", "Through ROS", "Kept", "Pre- and post-processing", head=True)
    for name in given.models:
        settings = Settings(model=name, tracker="none" if name else "window")
        model, offline, live = open_detector(settings), [], []
        with tempfile.TemporaryDirectory() as work, station() as (driver, _):
            _start(driver, Path(work), frames, model=name, tracker=settings.tracker)
            camera = Camera(driver, frames, TargetArray, "targets")
            for _ in range(3):
                offline.append(1 / own_pass(model, settings, frames[:20])[1:, 0].mean())
                camera.film(1.15 * offline[-1], max(round(2 * offline[-1]), 40))
                live.append(camera.rate)
        offline, live = np.median(offline), np.median(live)
        row(name, f"{offline:.1f}", f"{live:.1f}", f"{live / offline:.0%}", _added(model, frames))


def _added(model: Detector, frames: Sequence[NDArray]) -> str:
    if not isinstance(model, NetworkDetector):
        return ""
    shares = []
    for image in frames[:20]:
        began = time.perf_counter()
        model.detect(ImageFrame.of(image), 0.5, 16)
        shares.append((time.perf_counter() - began) / model.network_s - 1)
    return f"{np.median(shares):.1%}"


if __name__ == "__main__":
    main()
