"""Loops a bag through the four nodes, and says whether their memory or latency grows."""

import argparse
import os
import signal
import statistics
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from pydoc import locate

import rclpy
from composition_interfaces.srv import LoadNode
from rclpy.experimental import EventsExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from uav_detect_interfaces.msg import ErrorStatistics, TargetArray

from uav_detect.io import messages
from uav_detect.io.bags import Bag
from uav_detect.nodes.base import DEPTH, LATCHED
from uav_detect.nodes.readiness import Readiness
from uav_detect.settings import Settings

ROLES = ("detector", "geometry", "vicon", "evaluator")


def usage(pid: int) -> tuple[float, float]:
    """Resident megabytes, and seconds of processor time."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    ticks, pages = int(fields[11]) + int(fields[12]), int(fields[21])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6, ticks / os.sysconf("SC_CLK_TCK")


class Player(Node):
    def __init__(self, bag: Bag, airframe: str) -> None:
        super().__init__("soak", namespace="uav_detect")
        self._executor = EventsExecutor()
        self._executor.add_node(self)
        image, poses = bag.image_topic(), bag.mocap_topics(Settings())
        topics = [image, bag.info_topic(image), *poses, *bag.tf_topics()]
        self._load([f"image:={image}", f"camera_info:={topics[1]}"], airframe)
        outlets = {
            x: self.create_publisher(
                locate(bag.types[x].replace("/", ".")), x, LATCHED if x == "/tf_static" else DEPTH
            )
            for x in topics
        }
        stamps = (messages.stamp_ns(x.header) for *_, x in bag.read([image]))
        self._lap = [
            (outlets[topic], received_ns / 1e9, data, next(stamps) if topic == image else None)
            for topic, received_ns, data in bag.serialised(topics)
        ]
        self._sent_at: dict[int, float] = {}
        self.sent, self.latencies, self.scored = 0, [], 0
        self.create_subscription(TargetArray, "targets", self._answered, DEPTH)
        self.create_subscription(ErrorStatistics, "error/statistics", self._scored, DEPTH)
        readiness = Readiness(self, ROLES, poses)
        self._until(lambda: not readiness.unready())

    def _until(self, done) -> None:
        deadline = time.monotonic() + 120
        while not done():
            if time.monotonic() > deadline:
                sys.exit("error: the nodes did not get ready")
            self._executor.spin_once(timeout_sec=0.05)

    def _load(self, rules: list[str], airframe: str) -> None:
        client = self.create_client(LoadNode, "container/_container/load_node")
        self._until(client.service_is_ready)
        for role in ROLES:
            request = LoadNode.Request(
                package_name="uav_detect_py",
                plugin_name=f"uav_detect::{role.title()}",
                remap_rules=rules,
                parameters=[Parameter("airframe", value=airframe).to_parameter_msg()],
                log_level=30,
            )
            self._until(client.call_async(request).done)

    def _answered(self, message: TargetArray) -> None:
        self.latencies.append(time.monotonic() - self._sent_at[messages.stamp_ns(message.header)])

    def _scored(self, message: ErrorStatistics) -> None:
        self.scored = max(self.scored, message.frames_scored)

    def play(self) -> None:
        began = time.monotonic() - self._lap[0][1]
        for outlet, due_s, data, stamp_ns in self._lap:
            while (left_s := began + due_s - time.monotonic()) > 0:
                self._executor.spin_once(timeout_sec=left_s)
            if stamp_ns is not None:
                self._sent_at[stamp_ns], self.sent = time.monotonic(), self.sent + 1
            outlet.publish(bytes(data))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bag", type=Path)
    parser.add_argument("--airframe", required=True)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--rows", type=int, default=12)
    given = parser.parse_args()
    start = "from uav_detect.nodes.container import main; main()"
    container = subprocess.Popen([sys.executable, "-c", start])
    rclpy.init()
    try:
        with closing(Bag(given.bag)) as bag:
            player = Player(bag, given.airframe)
        player.play()  # The first lap warms everything up.
        print("minute  resident MB  CPU ms/frame  median ms  95 % ms  answered  scored/lap  load")
        began = time.monotonic()
        for row in range(1, given.rows + 1):
            player.sent, player.latencies, player.scored = 0, [], 0
            before_s = usage(container.pid)[1]
            while time.monotonic() - began < 60 * given.minutes * row / given.rows:
                player.play()
            (resident, cpu_s), answered = usage(container.pid), len(player.latencies)
            cuts = statistics.quantiles(player.latencies, n=20)
            print(
                f"{(time.monotonic() - began) / 60:6.1f} {resident:12.1f} "
                f"{(cpu_s - before_s) / answered * 1e3:13.2f} {cuts[9] * 1e3:10.1f} "
                f"{cuts[18] * 1e3:8.1f} {answered / player.sent:9.2%} {player.scored:11d} "
                f"{os.getloadavg()[1]:5.1f}",
                flush=True,
            )
    finally:
        container.send_signal(signal.SIGINT)
        container.wait(60)
        rclpy.try_shutdown()


if __name__ == "__main__":
    main()
