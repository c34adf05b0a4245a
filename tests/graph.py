"""A test's own corner of a real ROS 2 graph."""

import time
from contextlib import closing, contextmanager

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.srv import ChangeState, GetState
from rclpy.experimental import EventsExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

from samples import CAMERA, EPOCH_NS
from uav_detect.io import ros_messages
from uav_detect.io.bags import Bag
from uav_detect.io.wire import message_class
from uav_detect.nodes.base import LATCHED

PATIENCE_S = 90
STEP_NS = 33_333_333


class Graph:
    def __init__(self, context):
        self.context, self.executor, self.nodes = context, EventsExecutor(context=context), []
        self.probe = Node("probe", namespace="uav_detect", context=context)
        self.executor.add_node(self.probe)
        self._clients = {}
        self._reports = self.listen(DiagnosticArray, "/diagnostics", wait=False)

    def start(self, kind, *rules, **parameters):
        """A node in this process. It has had its chance to activate by the time this returns."""
        overrides = [Parameter(name, value=value) for name, value in parameters.items()]
        arguments = ["--ros-args", *(word for rule in rules for word in ("-r", rule))]
        node = kind(context=self.context, parameter_overrides=overrides, cli_args=arguments)
        self.nodes.append(node)
        self.executor.add_node(node)
        self.until(lambda: self.status(node.get_fully_qualified_name()))
        return node

    def stop(self, node):
        self.nodes.remove(node)
        self.executor.remove_node(node)
        node.destroy_node()

    def until(self, done):
        deadline = time.monotonic() + PATIENCE_S
        while not (found := done()):
            assert time.monotonic() < deadline, (
                f"gave up; last heard: {[x.status[0].message for x in self._reports[-5:]]}"
            )
            self.executor.spin_once(timeout_sec=0.01)
        return found

    def status(self, name):
        """The latest diagnostics of a node, as a dict."""
        name = name if name.startswith("/") else f"/uav_detect/{name}"
        found = next(
            (x for report in self._reports[::-1] for x in report.status if x.name == name), None
        )
        return found and {
            "level": found.level,
            "message": found.message,
            **{x.key: x.value for x in found.values},
        }

    def connected(self, *names):
        self.until(
            lambda: all((self.status(name) or {}).get("connected") == "True" for name in names)
        )

    def listen(self, kind, topic, qos=2000, wait=True):
        heard = []
        subscription = self.probe.create_subscription(kind, topic, heard.append, qos)
        self.until(lambda: not wait or subscription.get_publisher_count())
        return heard

    def speak(self, kind, topic, qos=100, listeners=1):
        publisher = self.probe.create_publisher(kind, topic, qos)
        self.until(lambda: publisher.get_subscription_count() >= listeners)
        return publisher

    def exchange(self, publisher, message, heard):
        """Publishes, and returns the next thing heard."""
        before = len(heard)
        publisher.publish(message)
        self.until(lambda: len(heard) > before)
        return heard[-1]

    def call(self, kind, name, **fields):
        client = self._clients.get(name) or self.probe.create_client(kind, name)
        self.until(client.service_is_ready)
        if name not in self._clients:
            # Fast DDS drops an answer to a client that the server has not yet discovered.
            self._clients[name] = client
            time.sleep(0.3)
        future = client.call_async(kind.Request(**fields))
        self.until(future.done)
        return future.result()

    def transition(self, name, label):
        request = ChangeState.Request()
        request.transition.label, request.transition.id = (
            ("", label) if isinstance(label, int) else (label, 0)
        )
        return self.call(ChangeState, f"{name}/change_state", transition=request.transition).success

    def state(self, name):
        return self.call(GetState, f"{name}/get_state").current_state.label

    def calibrate(self, camera=CAMERA, topic="camera_info"):
        self.speak(CameraInfo, topic, LATCHED).publish(ros_messages.camera_model(header(0), camera))

    def replay(self, path, nodes, answers):
        """A bag's messages, each image after the last was answered, so none is dropped."""
        with closing(Bag(path)) as bag:
            kinds = {topic: message_class(kind) for topic, kind in bag.types.items()}
            publishers = {
                x: self.speak(kind, x, LATCHED if x == "/tf_static" else 2000)
                for x, kind in kinds.items()
            }
            self.connected(*nodes)
            for topic, _, data in bag.serialised(list(kinds)):
                message = deserialize_message(bytes(data), kinds[topic])
                if topic == bag.image_topic():
                    self.exchange(publishers[topic], message, answers)
                else:
                    publishers[topic].publish(message)


@contextmanager
def open_graph():
    context = rclpy.Context()
    rclpy.init(context=context, args=[])
    graph = Graph(context)
    try:
        yield graph
    finally:
        for node in (*graph.nodes, graph.probe):
            graph.executor.remove_node(node)
            node.destroy_node()
        graph.executor.shutdown()
        rclpy.shutdown(context=context)


def header(index, frame="optical"):
    return ros_messages.header(EPOCH_NS + index * STEP_NS, frame)


def detections(head, *boxes, label="drone", score=0.9):
    message = Detection2DArray(header=head)
    for box in boxes:
        entry = Detection2D(results=[ObjectHypothesisWithPose()])
        entry.results[0].hypothesis.class_id, entry.results[0].hypothesis.score = label, score
        entry.bbox.center.position.x, entry.bbox.center.position.y = box.centre
        entry.bbox.size_x, entry.bbox.size_y = float(box.width), float(box.height)
        message.detections.append(entry)
    return message
