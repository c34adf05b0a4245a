import gc
import os
import signal
import subprocess
import time
import weakref
from pathlib import Path

import pytest
from ament_index_python.packages import get_package_prefix
from composition_interfaces.srv import ListNodes, LoadNode, UnloadNode
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Point, Twist, TwistStamped
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import GetState
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image
from tf2_msgs.msg import TFMessage
from uav_detect_interfaces.msg import ErrorStatistics, Target, TargetArray
from uav_detect_interfaces.srv import SelectTarget

from graph import header
from samples import CAMERA_YAML, sample_frames, write
from uav_detect.detect.drone_file import SHIPPED
from uav_detect.io import ros_messages
from uav_detect.nodes.container import Container
from uav_detect.nodes.detector import Detector
from uav_detect.nodes.evaluator import Evaluator
from uav_detect.nodes.follower import Follower
from uav_detect.nodes.geometry import Geometry
from uav_detect.nodes.vicon import Vicon
from uav_detect.settings import names_for

KINDS = [Detector, Geometry, Vicon, Evaluator, Follower]


@pytest.fixture
def program():
    started = []

    def start(name, *arguments):
        path = Path(get_package_prefix("uav_detect_py")) / "lib/uav_detect_py" / name
        started.append(
            subprocess.Popen([path, "--ros-args", *arguments], stderr=subprocess.PIPE, text=True)
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def held(node):
    """What a leak would add to."""
    gc.collect()
    entities = [
        len(list(x))
        for x in (node.publishers, node.subscriptions, node.services, node.clients, node.timers)
    ]
    files, threads = (len(list(Path(f"/proc/self/{x}").iterdir())) for x in ("fd", "task"))
    resident_mb = (
        int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
    )
    return (*entities, files, threads), resident_mb


@pytest.mark.parametrize("kind", KINDS)
def test_a_hundred_cycles_leak_nothing(graph, kind):
    graph.speak(Image, "image", listeners=0)
    node = graph.start(kind, airframe="ardrone2", world_frame="world", autostart=False)
    gc.freeze()  # Each cleanup collects, which is slow over all that the other tests have imported.
    for cycle in range(110):
        for step in (
            node.trigger_configure,
            node.trigger_activate,
            node.trigger_deactivate,
            node.trigger_cleanup,
        ):
            assert step().to_label() == "transition_success"
            graph.executor.spin_once(timeout_sec=0)
        if cycle == 9:
            before = held(node)
    after = held(node)
    gc.unfreeze()
    assert after[0] == before[0] and after[1] - before[1] < 8


def test_an_invalid_transition_is_refused_and_the_node_lives(graph):
    graph.start(Vicon, autostart=False)
    assert not graph.transition("vicon", Transition.TRANSITION_ACTIVATE)
    assert not graph.transition("vicon", "nonsense")
    assert graph.state("vicon") == "unconfigured"
    assert graph.transition("vicon", "configure") and graph.transition("vicon", "shutdown")
    assert graph.state("vicon") == "finalized"


def test_changing_the_model_is_cleanup_set_configure(graph, tmp_path):
    node, other = graph.start(Detector), tmp_path / "other.onnx"
    other.write_bytes(SHIPPED.read_bytes())
    model, change = weakref.ref(node._finder.model), [Parameter("model", value=str(other))]
    assert "cleanup" in node.set_parameters(change)[0].reason
    assert graph.transition("detector", "deactivate") and graph.transition("detector", "cleanup")
    assert model() is None
    assert node.set_parameters(change)[0].successful and graph.transition("detector", "configure")
    graph.until(lambda: graph.status("detector")["model"].startswith("other.onnx"))


@pytest.mark.parametrize(
    ("kind", "parameters", "complaint"),
    [
        (Detector, {"model": "gone.onnx"}, "gone.onnx"),
        (Detector, {"device": "cuda:99"}, "cuda:99"),
        (Detector, {"min_score": 7.0}, "min_score cannot be 7.0"),
        (Detector, {"min_scor": 0.5}, "did you mean 'min_score'"),
        (Geometry, {}, "target's size"),
        (Geometry, {"airframe": "tello", "camera": "gone.yaml"}, "gone.yaml"),
        (Vicon, {"params": "gone.yaml"}, "gone.yaml"),
    ],
)
def test_bad_settings_fail_the_configure_with_one_line(graph, kind, parameters, complaint):
    graph.start(kind, **parameters)
    status = graph.status(kind.ROLE)
    assert (
        status["level"] == DiagnosticStatus.ERROR
        and complaint in status["message"]
        and "\n" not in status["message"]
    )
    assert graph.state(kind.ROLE) == "unconfigured"


def test_parameters_are_described_bounded_and_taken_from_a_file(graph, tmp_path):
    file = write(
        tmp_path / "params.yaml",
        "/**/geometry:\n  ros__parameters: {airframe: tello, agility: 3, max_coast: 2}\n",
    )
    node = graph.start(Geometry, params=str(file), max_coast=1)
    assert (node.settings.agility, node.settings.max_coast) == (3, 1)
    assert all(node.describe_parameter(name).description for name in names_for("geometry"))
    assert node.describe_parameter("min_score").floating_point_range[0].to_value == 0.99
    answers = node.set_parameters([Parameter("agility", value=x) for x in (-1.0, "fast", 2)])
    assert [x.successful for x in answers] == [False, False, True] and node.settings.agility == 2


def test_a_parameter_file_may_tag_its_types_as_lyrical_allows(graph, tmp_path):
    values = "!!map {airframe: tello, world_frame: !!str 1, agility: !!float 3}"
    file = write(tmp_path / "params.yaml", f"/**:\n  ros__parameters: {values}\n")
    settings = graph.start(Geometry, params=str(file)).settings
    assert (settings.world_frame, settings.agility) == ("1", 3)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_node_cleanly_however_often_it_comes(graph, program, number):
    process = program("detector")
    graph.until(lambda: "waiting" in (graph.status("detector") or {}).get("message", ""))
    graph.until(lambda: process.send_signal(number) or process.poll() is not None)
    assert "Traceback" not in process.communicate(timeout=60)[1] and process.returncode == 0


def test_a_required_node_that_cannot_start_ends_its_process(program):
    process = program("detector", "-p", "model:=gone.onnx", "-p", "required:=true")
    assert "gone.onnx" in process.communicate(timeout=60)[1] and process.returncode == 1


@pytest.mark.parametrize("plugin", ["Geometry", "Nonsense"])
def test_a_required_node_that_cannot_start_ends_its_container(graph, program, plugin):
    process = program("container")
    load = client(graph, LoadNode, "container/_container/load_node")
    request = LoadNode.Request(
        package_name="uav_detect_py",
        plugin_name=f"uav_detect::{plugin}",
        parameters=[Parameter("required", value=True).to_parameter_msg()],
    )
    load.call_async(request)
    assert "Traceback" not in process.communicate(timeout=60)[1] and process.returncode == 1


def test_a_report_that_could_not_be_written_gives_exit_code_1(graph, program, tmp_path):
    process = program("evaluator", "-p", f"report_dir:={tmp_path / 'report'}")
    statistics = graph.listen(ErrorStatistics, "error/statistics")
    graph.calibrate(topic="camera_model")
    graph.exchange(graph.speak(TargetArray, "targets"), TargetArray(header=header(0)), statistics)
    write(tmp_path / "report", "in the way")
    process.send_signal(signal.SIGINT)
    assert "cannot write the report" in process.communicate(timeout=60)[1]
    assert process.returncode == 1


def test_the_container_runs_two_stacks_apart_and_unloads_them(graph, program, tmp_path):
    process = program("container", "-p", "use_sim_time:=true")
    given = {"airframe": "ardrone2", "camera": str(write(tmp_path / "camera.yaml", CAMERA_YAML))}
    parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in given.items()]

    def load(plugin, namespace, rule="image:=/camera"):
        fields = {
            "plugin_name": f"uav_detect::{plugin}",
            "node_namespace": namespace,
            "remap_rules": [rule],
        }
        return graph.call(
            LoadNode,
            "container/_container/load_node",
            package_name="uav_detect_py",
            parameters=parameters,
            **fields,
        )

    names = [
        load(plugin, side).full_node_name
        for side in ("/left", "/right")
        for plugin in ("Detector", "Geometry")
    ]
    assert names == ["/left/detector", "/left/geometry", "/right/detector", "/right/geometry"]
    assert "uav_detect::Detector" in load("Nonsense", "/left").error_message
    assert not load("Vicon", "/left", "not a rule").success
    assert (
        graph.call(GetParameters, "/left/detector/get_parameters", names=["use_sim_time"])
        .values[0]
        .bool_value
    )

    transforms, camera = graph.listen(TFMessage, "/tf"), graph.speak(Image, "/camera", listeners=2)
    graph.connected(*names)
    for index in range(3):
        camera.publish(ros_messages.image(header(index), sample_frames()[index]))
    graph.until(
        lambda: (
            {"left/target", "right/target"}
            <= {x.child_frame_id for y in transforms for x in y.transforms}
        )
    )

    assert [
        graph.call(UnloadNode, "container/_container/unload_node", unique_id=1).success
        for _ in "ab"
    ] == [True, False]
    assert graph.call(ListNodes, "container/_container/list_nodes").full_node_names == names[1:]
    graph.until(lambda: ("detector", "/left") not in graph.probe.get_node_names_and_namespaces())
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=60)[1] and process.returncode == 0


def client(graph, kind, name):
    made = graph.probe.create_client(kind, name)
    graph.until(made.service_is_ready)
    return made


def let_events_queue():
    """Requests, messages and timers pile up, as they do behind a busy executor."""
    time.sleep(0.5)


def test_unloading_a_node_with_work_queued_spares_the_container(graph):
    container = Container(context=graph.context)
    graph.nodes.append(container)
    graph.executor.add_node(container)
    load = {"package_name": "uav_detect_py", "plugin_name": "uav_detect::Vicon"}
    key = graph.call(LoadNode, "container/_container/load_node", **load).unique_id
    state = client(graph, GetState, "vicon/get_state")
    unload = client(graph, UnloadNode, "container/_container/unload_node")
    graph.until(lambda: graph.state("vicon") == "active")

    answer = unload.call_async(UnloadNode.Request(unique_id=key))
    state.call_async(GetState.Request())
    let_events_queue()
    graph.until(lambda: "vicon" not in graph.probe.get_node_names())
    assert graph.until(answer.result).success


def test_a_queued_target_does_not_move_a_follower_that_was_deactivated(graph):
    follower = graph.start(Follower)
    commands, targets = graph.listen(TwistStamped, "cmd_vel"), graph.speak(TargetArray, "targets")
    ahead = TargetArray(main_id=1, targets=[Target(id=1, measured=True, position=Point(z=9.0))])
    graph.until(lambda: graph.exchange(targets, ahead, commands).twist != Twist())

    targets.publish(ahead)
    let_events_queue()
    follower.trigger_deactivate()
    graph.until(lambda: graph.status("follower")["message"] == "inactive")
    assert commands[-1].twist == Twist()


def test_a_queued_request_does_not_end_a_node_that_was_deactivated(graph):
    geometry = graph.start(Geometry, airframe="tello")
    select = client(graph, SelectTarget, "target/select")
    assert not graph.call(SelectTarget, "target/select", id=1).success

    select.call_async(SelectTarget.Request(id=1))
    let_events_queue()
    geometry.trigger_deactivate()
    assert graph.state("geometry") == "inactive"
