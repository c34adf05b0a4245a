"""A bag, to TF, to the error."""

import tempfile
import unittest
from pathlib import Path

import pytest

import full_ros

# isort: split
import launch_testing
import rclpy.time
import tf2_ros
from uav_detect_interfaces.msg import ErrorStatistics

from graph import open_graph
from launch import LaunchDescription
from samples import SAMPLE, metrics, rows
from uav_detect.cli.main import main


@pytest.mark.launch_test
@launch_testing.parametrize("composed", ["true", "false"])
def generate_test_description(composed):
    folder = tempfile.TemporaryDirectory()
    replay = full_ros.include(
        "replay",
        bag=SAMPLE,
        airframe="ardrone2",
        composed=composed,
        rate=0.5,
        report_dir=folder.name,
        loop="true",
    )
    return LaunchDescription([replay, launch_testing.actions.ReadyToTest()]), {"folder": folder}


class WhileItPlays(unittest.TestCase):
    def test_tf2_gives_the_target_in_the_trackers_body_and_a_loop_starts_afresh(self):
        with open_graph() as graph:
            buffer = tf2_ros.Buffer()
            listener = tf2_ros.TransformListener(buffer, graph.probe)
            statistics = graph.listen(ErrorStatistics, "error/statistics")
            frames = ("vicon/tracker/tracker", "uav_detect/target", rclpy.time.Time())
            graph.until(lambda: buffer.can_transform(*frames))
            assert 2 < buffer.lookup_transform(*frames).transform.translation.x < 4
            graph.until(lambda: statistics and statistics[-1].frames == 120)
            graph.until(lambda: statistics[-1].frames < 60)
            listener.unregister()


@launch_testing.post_shutdown_test()
class Afterwards(unittest.TestCase):
    def test_no_frame_was_lost_and_the_error_is_the_offline_one(self, folder, proc_output):
        offline = Path(folder.name) / "offline"
        with pytest.raises(SystemExit):
            main(
                ["evaluate", str(SAMPLE), "--airframe=ardrone2", "--no-report", f"--out={offline}"]
            )
        assert len(rows(Path(folder.name) / "frames.csv")) == 120
        assert metrics(folder.name)["rms"] == pytest.approx(metrics(offline)["rms"], abs=1e-6)
        assert any(b"Summary of 120 frames" in x.text for x in proc_output)

    def test_every_process_exits_cleanly(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
