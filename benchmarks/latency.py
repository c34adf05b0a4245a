"""Image stamp to TF at 1080p and 30 Hz, with whole frames and through FrameWindows.

Needs a full ROS 2. The camera is a C++ component in a process of its own, as a driver would be.
"""

import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import rclpy
from ament_index_python.packages import get_package_share_path
from rclpy.experimental import EventsExecutor
from tf2_msgs.msg import TFMessage

from clips import decoded, simulate, there_and_back, write_lens
from uav_detect.io.messages import stamp_ns

ROUNDS, WARM_UP, FRAMES = 2, 30, 150
PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"
PATHS = {
    "whole frames, camera on default DDS": (False, False),
    "whole frames, camera on our profile": (False, True),
    "FrameWindows": (True, True),
}
"""Whether each has the component, and whether the camera's process has the Fast DDS profile."""


def latencies_ms(work: Path, windows: bool, profiled: bool) -> list[float]:
    found: list[float] = []
    node, executor = rclpy.create_node("stopwatch"), EventsExecutor()
    node.create_subscription(
        TFMessage,
        "/tf",
        lambda x: found.append((time.time_ns() - stamp_ns(x.transforms[0].header)) / 1e6),
        100,
    )
    executor.add_node(node)
    command = [
        "ros2",
        "launch",
        Path(__file__).with_name("latency.launch.py"),
        f"folder:={work}",
        f"windows:={str(windows).lower()}",
    ]
    profile = get_package_share_path("uav_detect_launch") / "config/fastdds_local.xml"
    environment = os.environ | ({PROFILE: str(profile)} if profiled else {})
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, start_new_session=True
    ) as launch:
        deadline = time.monotonic() + 90
        while len(found) < WARM_UP + FRAMES and time.monotonic() < deadline:
            executor.spin_once(timeout_sec=0.1)
        os.killpg(launch.pid, signal.SIGINT)
    executor.remove_node(node)
    node.destroy_node()
    return found[WARM_UP:]


def main() -> None:
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ.pop(PROFILE, None)
    rclpy.init()
    found: dict[str, list[float]] = {name: [] for name in PATHS}
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        write_lens(work / "camera.yaml", 1920, 1080)
        frames = decoded(simulate(work / "bag", (1920, 1080), "curtain", 1.5))
        np.stack(there_and_back(frames)).tofile(work / "frames")
        for _ in range(ROUNDS):
            for name, path in PATHS.items():
                found[name] += latencies_ms(work, *path)
    for name, times in found.items():
        print(
            f"{name}: median {np.median(times):.2f} ms, 99th percentile "
            f"{np.percentile(times, 99):.2f}, of {len(times)} frames; "
            f"FrameWindows takes {np.median(found['FrameWindows']) / np.median(times):.2f} of that"
        )


if __name__ == "__main__":
    main()
