"""Observations to targets and TF."""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header
from uav_detect_interfaces.msg import ObservationArray, TargetArray
from uav_detect_interfaces.srv import SelectTarget
from vision_msgs.msg import Detection2DArray, Detection3DArray
from visualization_msgs.msg import MarkerArray

from uav_detect.geometry.camera import Calibration, Camera
from uav_detect.geometry.locator import predicted
from uav_detect.geometry.poses import OPTICAL_FROM_AXES
from uav_detect.io import markers, messages, ros_messages
from uav_detect.io.airframe_files import load_airframe
from uav_detect.io.calibration_files import read_calibration
from uav_detect.mocap.names import output_frames
from uav_detect.nodes import tf
from uav_detect.nodes.base import LATCHED, Stage
from uav_detect.nodes.camera_poses import CameraPoses
from uav_detect.nodes.process import run
from uav_detect.pipeline import FOREIGN, Ranger
from uav_detect.records import Array, Observation, Target
from uav_detect.settings import Settings
from uav_detect.timeline import StrayGate

_HELD = 10
"""Frames kept while camera_info is on its way."""
_LONGEST_PREDICTION_S = 1.0


@dataclass(frozen=True)
class _Arrival:
    stamp_ns: int
    frame: str
    seen: list[Observation]
    detector: str = FOREIGN
    size: tuple[int, int] | None = None
    topic: str = ""
    at: float = field(default_factory=time.monotonic)


class Geometry(Stage):
    ROLE = "geometry"

    def configure(self) -> None:
        settings = self.settings
        self._ranger = Ranger(load_airframe(settings), settings)
        self._calibration: Calibration | None = None
        self._earlier: Calibration | None = None
        """Of the last resolution, whose frames may still be with the detector."""
        if settings.camera:
            self._calibration = read_calibration(
                Path(settings.camera), self.resolve_topic_name("image")
            )
            self._calibration.camera(messages.is_rectified(settings, ""))
        self._frames = output_frames(settings, self.get_namespace())
        self._lens: tuple[object, Camera] | None = None
        self._info_frame = ""
        self._external: bool | None = None
        """Whether the last boxes were someone else's."""
        self._broadcast, self._broadcast_static = (
            tf.broadcaster(self),
            tf.broadcaster(self, static=True),
        )
        self._targets = self.publisher(TargetArray, "targets")
        self._odometry = self.publisher(Odometry, "target/odometry")
        self._boxes = self.publisher(Detection3DArray, "detections_3d")
        self._markers = self.publisher(MarkerArray, "markers", 10)
        self._model = self.publisher(CameraInfo, "camera_model", LATCHED)
        self._trail = markers.Trail("trail", markers.ESTIMATE)

    def activate(self) -> None:
        self._held, self._gate = deque[_Arrival](), StrayGate[_Arrival]()
        self._own = self.subscribe(ObservationArray, "observations", self._take_observations)
        topic = self.resolve_topic_name("external_detections")
        self._foreign = self.inlet([topic], [Detection2DArray], self._take_detections)
        self._info = None
        if not self.settings.camera:
            self._info = self.inlet(
                [self.resolve_topic_name("camera_info")], [CameraInfo], self._take_info, 5
            )
        self._poses = CameraPoses(self) if self.settings.world_frame else None
        if self._poses:
            self.health.facts["world_frame"] = self.settings.world_frame
            self.poll()
            self.every(0.01, partial(self.guarded, self._work))
        self.serve(SelectTarget, "target/select", self._select)

    def settings_changed(self, settings: Settings) -> None:
        self.settings = self._ranger.settings = settings

    def poll(self) -> None:
        if self._poses:
            self._poses.topics.refresh()
            self.health.facts["sources"] = " ".join(self._poses.topics.names)

    def connected(self) -> bool:
        fed = self._own.get_publisher_count() or self._foreign.connected
        posed = self._poses is None or self._poses.topics.connected
        return bool(fed and posed and (self._info is None or self._info.connected))

    def awaited(self) -> str:
        if self._info and self._calibration is None:
            return f"{self._info.awaited()} (or set `camera` to a calibration file)"
        return f"messages on {self._own.topic_name} or {self._foreign.topic}"

    def _select(self, request: Any, response: Any) -> Any:
        present = list(self._ranger.moments)
        response.success = request.id in present
        if response.success:
            self._ranger.select(request.id)
        else:
            response.message = f"there is no target {request.id}; the ids in view are {present}"
        return response

    def _take_info(self, message: CameraInfo) -> None:
        latest, self._info_frame = messages.calibration(message), message.header.frame_id
        if self._calibration and self._calibration.image_size != latest.image_size:
            self._earlier = self._calibration
        self._calibration = latest
        self._work()

    def _take_observations(self, message: ObservationArray) -> None:
        if self._external and self._foreign.connected:
            self.complain(
                f"{self._own.topic_name} is ignored while {self._foreign.topic} has a publisher; "
                "launch with external_detections:=TOPIC to leave our detector out"
            )
            return
        seen = [ros_messages.observation(entry) for entry in message.observations]
        stamp_ns, size = (
            messages.stamp_ns(message.header),
            (message.image_width, message.image_height),
        )
        self._follow_source(external=False)
        self._admit(
            _Arrival(
                stamp_ns, message.header.frame_id, seen, message.detector, size, message.image_topic
            )
        )

    def _take_detections(self, message: Detection2DArray) -> None:
        seen = list(messages.foreign_observations(message, self.settings.classes))
        scale = ros_messages.score_scale(message)
        if scale != 1:
            self.doubt("scores", f"{self._foreign.topic} has scores over 1, read as per cent")
        seen = [replace(x, score=min(x.score / scale, 1.0)) for x in seen]
        stamp_ns = self.stamp_or_now(messages.stamp_ns(message.header), self._foreign.topic)
        self._follow_source(external=True)
        self._admit(_Arrival(stamp_ns, message.header.frame_id, seen))

    def _follow_source(self, external: bool) -> None:
        """Each detector numbers its own tracks, so one's must not continue the other's."""
        if self._external not in (None, external):
            topic = self._foreign.topic if external else self._own.topic_name
            self.doubt(topic, f"the boxes began to come from {topic}, so tracks started afresh")
            self._ranger = Ranger(self._ranger.airframe, self.settings)
            self._held.clear()
        self._external = external

    def _admit(self, arrival: _Arrival) -> None:
        """The vicon and evaluator nodes take their stamps from here, so this guards them too."""
        strays = self._gate.dropped
        self._held += self._gate.admit(arrival.stamp_ns, arrival)
        if self._gate.dropped > strays:
            self.health.dropped += 1
            self.complain("dropped a frame's boxes, whose stamp was out of line")
        self._work()

    def _work(self) -> None:
        while len(self._held) > _HELD and not self._calibration:
            self._held.popleft()
            self.health.dropped += 1
        while self._held and self._calibration:
            arrival, calibration = self._held[0], self._calibration
            if self._earlier and self._earlier.image_size == arrival.size:
                calibration = self._earlier
            # A new resolution's camera_info may trail the image: wait one frame for it.
            resized = arrival.size not in (None, calibration.image_size)
            if resized and self._info and self._lens and len(self._held) == 1:
                return
            frame, pose = arrival.frame or self._info_frame or "camera", None
            if self._poses:
                pose = self._poses.at(frame, arrival.stamp_ns)
                if pose is None and self._poses.may_come(frame, arrival.stamp_ns, arrival.at):
                    return
                self._poses.note(frame, pose)
            self._held.popleft()
            header = ros_messages.header(arrival.stamp_ns, frame)
            self.guarded(self._locate, arrival, header, calibration, pose)

    def _camera(self, arrival: _Arrival, header: Header, calibration: Calibration) -> Camera:
        key = (calibration, arrival.size, arrival.topic, arrival.detector, header.frame_id)
        if self._lens is None or self._lens[0] != key:
            camera = calibration.camera(
                messages.is_rectified(self.settings, arrival.topic), arrival.size
            )
            self._lens = (key, camera)
            self._model.publish(ros_messages.camera_model(header, camera))
            self._broadcast_static(
                [ros_messages.transform(header, self._frames.camera_axes, OPTICAL_FROM_AXES)]
            )
            self.get_logger().info(f"positions are in the camera's frame, {header.frame_id}")
            if unused := self._ranger.unused_correction(arrival.detector):
                self.doubt("correction", unused)
            if doubt := calibration.doubt():
                self.doubt("lens", doubt)
            if self._info and self._info_frame.strip("/") not in ("", header.frame_id.strip("/")):
                self.doubt(
                    "camera_info",
                    f"{self._info.topic} is for the frame {self._info_frame}, but the images are "
                    f"in {header.frame_id}; if it is another camera's, the positions are wrong",
                )
        return self._lens[1]

    def _locate(
        self, arrival: _Arrival, header: Header, calibration: Calibration, pose: Array | None
    ) -> None:
        camera = self._camera(arrival, header, calibration)
        targets = self._ranger.update(
            arrival.seen, arrival.stamp_ns, camera, arrival.detector, pose
        )
        if targets is None:
            self.health.dropped += 1
            return
        self._publish_for_control(header, targets, arrival.stamp_ns)
        self._targets.publish(ros_messages.targets_message(header, targets))
        self.count(arrival.stamp_ns)
        if self._boxes.get_subscription_count():
            self._boxes.publish(ros_messages.detections_3d(header, targets, self._ranger.airframe))
        if self._markers.get_subscription_count():
            trail = [self._trail.extended(header, x.position) for x in targets if x.main]
            self._markers.publish(
                MarkerArray(markers=markers.target_markers(header, targets) + trail)
            )

    def _publish_for_control(
        self, header: Header, targets: Sequence[Target], stamp_ns: int
    ) -> None:
        if self.settings.predict_to_now and targets:
            now_ns = max(self.now_ns(), stamp_ns)
            ahead_s = (now_ns - stamp_ns) / 1e9
            if ahead_s > _LONGEST_PREDICTION_S:
                self.complain(
                    f"images are {ahead_s:.1f} s old, too old for predict_to_now; check the "
                    "clocks and use_sim_time"
                )
                return
            header = ros_messages.header(now_ns, header.frame_id)
            targets = [predicted(x, ahead_s, self.settings.agility) for x in targets]
        name, links = self._frames.target, []
        for target in targets:
            pose = ros_messages.pose_of(target)
            children = [name] * target.main + [f"{name}_{target.observation.id}"]
            links += [ros_messages.transform(header, child, pose) for child in children]
        if links:
            self._broadcast(links)
        for target in targets:
            if target.main and self._odometry.get_subscription_count():
                self._odometry.publish(ros_messages.odometry(header, name, target))


def main() -> None:
    run(Geometry)
