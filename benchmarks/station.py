"""Our nodes in a container of their own, and a node here to drive and time them."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import rclpy
from composition_interfaces.srv import LoadNode
from rclpy.experimental import EventsExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter

ROLES = ("detector", "geometry", "vicon", "evaluator")
_PROFILE = Path(__file__).parents[1] / "uav_detect_launch/config/fastdds_local.xml"


class Driver(Node):
    def __init__(self) -> None:
        super().__init__("driver", namespace="uav_detect")
        self._events = EventsExecutor()
        self._events.add_node(self)

    def wait(self, until_s: float) -> None:
        while (left_s := until_s - time.monotonic()) > 0:
            self._events.spin_once(timeout_sec=left_s)

    def until(self, done: Callable[[], object]) -> None:
        deadline = time.monotonic() + 120
        while not done():
            if time.monotonic() > deadline:
                sys.exit("error: the nodes did not get ready")
            self._events.spin_once(timeout_sec=0.05)

    def call(self, kind: type, name: str, request: object) -> None:
        client = self.create_client(kind, name)
        self.until(client.service_is_ready)
        self.until(client.call_async(request).done)

    def load(self, roles: Sequence[str], rules: Sequence[str] = (), **settings: str) -> None:
        for role in roles:
            request = LoadNode.Request(
                package_name="uav_detect_py",
                plugin_name=f"uav_detect::{role.title()}",
                remap_rules=rules,
                parameters=[Parameter(k, value=v).to_parameter_msg() for k, v in settings.items()],
                log_level=30,
            )
            self.call(LoadNode, "container/_container/load_node", request)


def usage(pid: int) -> tuple[float, float]:
    """Resident megabytes, and seconds of processor time."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    ticks, pages = int(fields[11]) + int(fields[12]), int(fields[21])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6, ticks / os.sysconf("SC_CLK_TCK")


@contextmanager
def station(command: Sequence[object] = ()) -> Iterator[tuple[Driver, int]]:
    """A driver, and the pid of our container, or of the command that stands in its place."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ["ROS_DOMAIN_ID"] = str(1 + os.getpid() % 100)
    os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(_PROFILE)
    ours = [sys.executable, "-c", "from uav_detect.nodes.container import main; main()"]
    with subprocess.Popen(command or ours, stderr=subprocess.DEVNULL) as process:
        rclpy.init()
        driver = Driver()
        try:
            yield driver, process.pid
        finally:
            process.send_signal(signal.SIGINT)
            driver.destroy_node()
            rclpy.shutdown()
