"""Targets and truth to the error, frame by frame and in total."""

import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import CameraInfo
from std_srvs.srv import Trigger
from uav_detect_interfaces.msg import ErrorStatistics, PositionError, TargetArray

from uav_detect.errors import InputError
from uav_detect.evaluate.errors import RESULTS, Errors
from uav_detect.geometry.camera import Camera
from uav_detect.io import messages, ros_messages
from uav_detect.io.results import refuse_overwrite, results
from uav_detect.nodes.base import LATCHED, Stage
from uav_detect.nodes.live_notes import LiveNotes
from uav_detect.nodes.process import run
from uav_detect.records import Array
from uav_detect.timeline import Step, Timeline

_WAIT_S = 2.0
"""A frame whose truth has not come by then has none."""
_LOG_EVERY_S = 2.0


def _check_writable(out: Path) -> None:
    """Before the flight, not after it. The folder is not made yet: it may be the recorder's."""
    try:
        refuse_overwrite(out, RESULTS, False, "choose another report_dir")
        for nearest in (out, *out.absolute().parents):
            with suppress(FileNotFoundError):
                nearest.lstat()
                break
        with TemporaryFile(dir=nearest, buffering=0) as probe:
            probe.write(b"0")
    except OSError as error:
        raise InputError(f"cannot write into report_dir {out}: {error.strerror}") from error


class Evaluator(Stage):
    ROLE = "evaluator"

    def configure(self) -> None:
        if self.settings.report_dir:
            _check_writable(Path(self.settings.report_dir))
        self._error = self.publisher(PositionError, "error")
        self._statistics = self.publisher(ErrorStatistics, "error/statistics")
        self._errors = Errors(keep_frames=bool(self.settings.report_dir))
        self._last_lap: Errors | None = None
        self._camera: Camera | None = None
        self._timeline, self._notes = Timeline(), LiveNotes(self)
        self.configured.callback(self._finish)

    def activate(self) -> None:
        self._pending: deque[tuple[float, TargetArray]] = deque(maxlen=1000)
        self._truths: dict[int, Array] = {}
        self._truth_ns, self._logged_at = 0, time.monotonic()
        self.active.callback(self._score, True)
        self._inputs = [
            self.subscribe(TargetArray, "targets", self._take_targets),
            self.subscribe(PoseStamped, "ground_truth", self._take_truth),
            self.subscribe(CameraInfo, "camera_model", self._take_camera, LATCHED),
        ]
        if self.settings.report_dir:
            self.subscribe(DiagnosticArray, "/diagnostics", self._notes.take)
        self.serve(Trigger, "error/reset", self._reset)

    def connected(self) -> bool:
        return all(subscription.get_publisher_count() for subscription in self._inputs)

    def awaited(self) -> str:
        return f"messages on {self._inputs[0].topic_name}"

    def poll(self) -> None:
        self._score()
        if time.monotonic() - self._logged_at > _LOG_EVERY_S and not self.health.silent:
            self._logged_at = time.monotonic()
            self.get_logger().info(self._errors.summary())

    def _reset(self, request: Any, response: Any) -> Any:
        response.success, response.message = True, self._errors.summary()
        self._errors, self._last_lap = Errors(bool(self.settings.report_dir)), None
        self._pending.clear()
        return response

    def _take_camera(self, message: CameraInfo) -> None:
        lens = messages.calibration(message)
        self._camera = lens.camera(rectified=not any(message.d), checked=False)

    def _take_targets(self, message: TargetArray) -> None:
        stamp_ns = messages.stamp_ns(message.header)
        step = self._timeline.step(stamp_ns)
        if step is Step.STALE:
            self.health.dropped += 1
            return
        if step is Step.RESTART:
            self._score(True)
            self.get_logger().info(
                f"time went back, so starting again after: {self._errors.summary()}"
            )
            self._last_lap, self._errors = self._errors, Errors(bool(self.settings.report_dir))
            self._truth_ns = 0
        self.count(stamp_ns)
        self._pending.append((time.monotonic(), message))
        self._score()

    def _take_truth(self, message: PoseStamped) -> None:
        self._truth_ns = messages.stamp_ns(message.header)
        self._truths[self._truth_ns] = ros_messages.xyz(message.pose.position)
        if len(self._truths) > 1000:
            del self._truths[next(iter(self._truths))]
        self._score()

    def _score(self, everything: bool = False) -> None:
        while self._pending and self._camera:
            since, message = self._pending[0]
            stamp_ns = messages.stamp_ns(message.header)
            # Truths come in order, so a later one means that this frame has none.
            passed = stamp_ns in self._truths or stamp_ns < self._truth_ns <= (
                self._timeline.latest_ns or 0
            )
            if not (passed or everything or time.monotonic() - since > _WAIT_S):
                return
            self._pending.popleft()
            target, truth = ros_messages.main_target(message), self._truths.pop(stamp_ns, None)
            error = self._errors.add(self._errors.frames + 1, stamp_ns, target, truth, self._camera)
            header = ros_messages.header(stamp_ns, message.header.frame_id)
            if error is not None and target and self._error.get_subscription_count():
                self._error.publish(ros_messages.position_error(header, error, target.measured))
            if self._statistics.get_subscription_count():
                metrics = self._errors.metrics()
                self._statistics.publish(
                    ros_messages.error_statistics(header, metrics, self.health.latency_s)
                )

    def _finish(self) -> None:
        """Of a looping bag, the longer of the last two laps is reported."""
        errors = max(self._errors, self._last_lap or self._errors, key=lambda x: x.frames)
        if not errors.frames:
            if self.settings.report_dir:
                self.get_logger().warning("no frame came, so there is no report")
            return
        self.get_logger().info(f"Summary of {errors.frames} frames: {errors.summary()}")
        if self.settings.report_dir:
            from uav_detect.evaluate.report import write_report
            from uav_detect.evaluate.scoring import Score

            out, notes = Path(self.settings.report_dir), list(self._notes)
            if self._last_lap:
                notes.append("time went back, so the figures are of one lap only")
            for note in notes:
                self.get_logger().warning(note)
            try:
                with results(out, RESULTS, False) as folder:
                    score = Score(errors.metrics(), errors.flight())
                    about = {"recording": f"live, in {self.get_namespace()}"}
                    write_report(folder, score, about, notes=notes)
                self.get_logger().info(f"Wrote {out / 'report.html'}")
            except (InputError, OSError) as error:
                self.get_logger().error(f"cannot write the report: {error}")
                self.lost_results = True


def main() -> None:
    run(Evaluator)
