"""Starts the four nodes, publishes a bag to them, and shows the error that they report."""

import argparse
import math
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import rclpy
from ament_index_python.packages import get_package_prefix
from rclpy.node import Node
from rich.live import Live
from uav_detect_interfaces.msg import ErrorStatistics

from uav_detect.errors import InputError
from uav_detect.io.bags import Bag
from uav_detect.io.wire import message_class
from uav_detect.nodes.base import DEPTH, LATCHED
from uav_detect.nodes.readiness import Readiness
from uav_detect.settings import Settings

ROLES = ("detector", "geometry", "vicon", "evaluator")
NAMESPACE = "uav_detect"


def start(role: str, rules: list[str], parameters: dict[str, object]) -> subprocess.Popen[bytes]:
    program = Path(get_package_prefix("uav_detect_py")) / "lib/uav_detect_py" / role
    arguments = [word for rule in rules for word in ("-r", rule)]
    arguments += [
        word for name, value in parameters.items() for word in ("-p", f"{name}:={str(value)!r}")
    ]
    quiet = ["--log-level", "warn"] if role == "evaluator" else []
    return subprocess.Popen([program, "--ros-args", *arguments, *quiet])


def line(statistics: ErrorStatistics) -> str:
    if math.isnan(statistics.rms_mean):
        return f"frame {statistics.frames:4d}   no estimate yet"
    rms = statistics.rms
    return (
        f"frame {statistics.frames:3d}  RMS error {statistics.rms_mean * 100:.1f} cm "
        f"(side {rms.x * 100:.1f}, height {rms.y * 100:.1f}, depth {rms.z * 100:.1f})  "
        f"captured {statistics.capture_rate:.0%}"
    )


def spin_until(node: Node, done: Callable[[], object], patience_s: float) -> bool:
    deadline = time.monotonic() + patience_s
    while not done() and (left := deadline - time.monotonic()) > 0:
        rclpy.spin_once(node, timeout_sec=min(left, 0.1))
    return bool(done())


def play(node: Node, bag: Bag, image: str, topics: list[str], poses: list[str]) -> None:
    publishers = {
        topic: node.create_publisher(
            message_class(bag.types[topic]),
            topic,
            LATCHED if topic == "/tf_static" else DEPTH,
        )
        for topic in topics
    }
    readiness, heard = Readiness(node, ROLES, poses), []
    with Live("Waiting for the nodes") as live:

        def show(statistics: ErrorStatistics) -> None:
            heard.append(statistics.frames)
            live.update(line(statistics))
            if not live.console.is_terminal and len(heard) % 30 == 0:
                print(line(statistics), flush=True)

        listener = node.create_subscription(ErrorStatistics, "error/statistics", show, DEPTH)

        def ready() -> bool:
            matched = all(x.get_subscription_count() for x in publishers.values())
            return matched and listener.get_publisher_count() and not readiness.unready()

        spin_until(node, lambda: readiness.failures() or ready(), 90)
        if not ready():
            raise InputError("; ".join(readiness.failures() or readiness.unready()))
        began = None
        for topic, received_ns, data in bag.serialised(topics):
            began = began or time.monotonic() - received_ns / 1e9
            spin_until(node, lambda: False, began + received_ns / 1e9 - time.monotonic())
            publishers[topic].publish(bytes(data))
        spin_until(node, lambda: bag.count(image) in heard, 3)
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bag", type=Path)
    parser.add_argument("--airframe", required=True)
    parser.add_argument("--out", type=Path, required=True, help="gets a number added if it exists")
    given = parser.parse_args()
    out, run = given.out, 1
    while out.exists():
        run += 1
        out = given.out.with_name(f"{given.out.name}-{run}")
    # A domain of its own keeps the demo apart from whatever else runs on this machine.
    os.environ["ROS_DOMAIN_ID"] = str(1 + os.getpid() % 100)
    os.environ.setdefault("RCUTILS_CONSOLE_OUTPUT_FORMAT", "{name}: {message}")

    with closing(Bag(given.bag)) as bag:
        image, poses = bag.image_topic(), bag.mocap_topics(Settings())
        info = bag.info_topic(image)
        rules = [f"image:={image}", f"camera_info:={info}"]
        nodes = [
            start(role, rules, {"airframe": given.airframe, "report_dir": out}) for role in ROLES
        ]
        rclpy.init()
        try:
            play(
                Node("demo", namespace=NAMESPACE),
                bag,
                image,
                [image, info, *poses, *bag.tf_topics()],
                poses,
            )
        finally:
            for process in nodes:
                process.send_signal(signal.SIGINT)
            codes = [process.wait(60) for process in nodes]
            rclpy.try_shutdown()
    if any(codes) or not (out / "report.html").exists():
        raise InputError(f"the nodes left no report, or failed (exit codes {codes})")
    print(f"Wrote {out / 'report.html'}")


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
