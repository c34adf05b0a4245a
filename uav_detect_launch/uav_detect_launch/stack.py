"""The nodes, the recorder and RViz, as launch actions."""

import posixpath
import re
import shutil
import signal
from contextlib import suppress
from pathlib import Path

import yaml
from ament_index_python.packages import get_package_share_path
from launch.actions import ExecuteProcess, OpaqueFunction, Shutdown, TimerAction
from launch.events.process import ProcessExited
from launch_ros.actions import ComposableNodeContainer, Node
from launch_ros.descriptions import ComposableNode
from launch_ros.parameter_descriptions import ParameterValue

from launch import Action, LaunchContext
from uav_detect_launch.arguments import SETTINGS

PACKAGE = "uav_detect_py"
_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_PROFILE_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
"""Where Fast DDS 2 (Jazzy), and Fast DDS 3 (from Kilted on), look for a profile."""
_DRAIN_S = 1.5
"""Time for the last frames to pass through the nodes."""
_LEAST_ROOM_MB, _ROOM_PERIOD_S = 200, 2.0
"""Room for the recorder to empty its cache and close the bag."""
_TRANSPORTS = ("compressed", "ffmpeg", "foxglove", "h264", "h265")
_OUTPUTS = (
    "observations",
    "detections",
    "targets",
    "target/odometry",
    "ground_truth",
    "error",
    "error/statistics",
)
_POSE_TYPES = (
    "geometry_msgs/msg/PoseStamped",
    "geometry_msgs/msg/PoseWithCovarianceStamped",
    "geometry_msgs/msg/TransformStamped",
    "nav_msgs/msg/Odometry",
    "vicon_receiver/msg/Position",
    "mocap4r2_msgs/msg/RigidBodies",
    "mocap_msgs/msg/RigidBodies",
    "motion_capture_tracking_interfaces/msg/NamedPoseArray",
    "motion_capture_tracking_interfaces/msg/NamedPoseArrayV2",
)
"""Those of uav_detect.io.pose_messages, which this Python need not be able to import."""


def shared_file(name: str) -> str:
    return str(get_package_share_path("uav_detect_launch") / name)


def resolved(context: LaunchContext, name: str) -> str:
    """A full name: under what PushRosNamespace has pushed, unless it begins with a slash."""
    pushed = context.launch_configurations.get("ros_namespace", "/")
    return posixpath.normpath(posixpath.join(pushed, name))


def namespace(context: LaunchContext, given: dict[str, str]) -> str:
    return resolved(context, given["namespace"])


def roles(given: dict[str, str]) -> list[str]:
    scoring = ["vicon", "evaluator"] if given["vicon"] != "off" else []
    finding = [] if given["external_detections"] else ["detector"]
    following = ["follower"] if given["follower"] == "true" else []
    return [*finding, "geometry", *scoring, *following]


def dds_environment(context: LaunchContext) -> dict[str, str]:
    """Our Fast DDS profile, unless the user has one of their own."""
    theirs = (*_PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS")
    if any(map(context.environment.get, theirs)) or any(Path(x).exists() for x in _PROFILE_FILES):
        return {}
    # Where ROS 2 is kept to this machine, a profile's own UDP would open it up again.
    local = (
        context.environment.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "").upper() in ("LOCALHOST", "OFF")
        or context.environment.get("ROS_LOCALHOST_ONLY") == "1"
    )
    profile = shared_file("config/fastdds_local.xml" if local else "config/fastdds.xml")
    old, new = _PROFILE_VARIABLES
    return {old if context.environment.get("ROS_DISTRO") == "jazzy" else new: profile}


def parameters(given: dict[str, str]) -> dict[str, ParameterValue | bool]:
    # Untyped, a file called 1e3 or `no` would be read as YAML.
    texts = {name: ParameterValue(given[name], value_type=str) for name in SETTINGS if given[name]}
    if given["vicon"] not in ("", "off"):
        texts["vicon_source"] = ParameterValue(given["vicon"], value_type=str)
    switches = {x: given[x] == "true" for x in ("autostart", "use_sim_time") if given[x]}
    return {**texts, **switches, "required": True}


def _simulated(context: LaunchContext, given: dict[str, str]) -> bool:
    """Whether the nodes will be on simulated time, for the programs that do not read `params`."""
    if given["use_sim_time"]:
        return given["use_sim_time"] == "true"
    found = False
    for source in (given["params"], *context.launch_configurations.get("global_params", ())):
        # A file may well have no such entry, and the nodes say what is wrong with a bad one.
        with suppress(OSError, yaml.YAMLError, LookupError, TypeError):
            if isinstance(source, tuple):
                found = dict([source])["use_sim_time"]
            else:
                everyones = yaml.safe_load(Path(source).read_bytes())["/**"]["ros__parameters"]
                found = everyones["use_sim_time"]
    return found is True


def _inputs(context: LaunchContext, given: dict[str, str]) -> dict[str, str]:
    """The full names of the topics that the nodes take."""
    image = resolved(context, given["image"])
    base = re.sub(f"(?<=.)/({'|'.join(_TRANSPORTS)})$", "", image)
    beside = base.rpartition("/")[0] + "/camera_info"
    boxes = given["external_detections"] or posixpath.join(
        namespace(context, given), "external_detections"
    )
    return {
        "image": image,
        "camera_info": resolved(context, given["camera_info"] or beside),
        "external_detections": resolved(context, boxes),
    }


def end_launch(event: ProcessExited, context: LaunchContext) -> list[Action]:
    """A process that fails, even while it stops, gives the launch the exit code 1."""
    if context.is_shutdown and abs(event.returncode) in (0, signal.SIGINT, signal.SIGTERM):
        return []
    if event.returncode:
        raise RuntimeError(f"{event.process_name} failed, with the exit code {event.returncode}")
    return [TimerAction(period=_DRAIN_S, actions=[Shutdown(reason=f"{event.process_name} ended")])]


def _end_unrecorded(event: ProcessExited, context: LaunchContext) -> list[Action]:
    if not context.is_shutdown:
        raise RuntimeError(
            f"the recorder ended, with the exit code {event.returncode}; nothing is being recorded"
        )
    return end_launch(event, context)


def nodes(context: LaunchContext, given: dict[str, str]) -> list[Action]:
    """If one of the processes ends, so does the launch."""
    each = {
        "namespace": namespace(context, given),
        "package": PACKAGE,
        "parameters": [parameters(given)],
        "remappings": list(_inputs(context, given).items()),
    }
    process = {
        "output": "screen",
        "additional_env": dds_environment(context),
        "sigterm_timeout": "30",
    }
    if given["composed"] == "false":
        return [
            Node(executable=role, name=role, on_exit=end_launch, **each, **process)
            for role in roles(given)
        ]
    parts = [
        ComposableNode(plugin=f"uav_detect::{role.title()}", name=role, **each)
        for role in roles(given)
    ]
    return [
        ComposableNodeContainer(
            package=PACKAGE,
            executable="container",
            name="container",
            namespace=namespace(context, given),
            composable_node_descriptions=parts,
            on_exit=end_launch,
            **process,
        )
    ]


def _watch_room(context: LaunchContext, folder: Path) -> list[Action]:
    """MCAP's writer ignores a failed write, so on a full disk the recorder would run on."""
    free_mb = shutil.disk_usage(next(filter(Path.exists, (folder, *folder.parents)))).free / 1e6
    if free_mb < _LEAST_ROOM_MB:
        raise RuntimeError(
            f"only {free_mb:.0f} MB are free for {folder}, and recording needs {_LEAST_ROOM_MB} MB"
        )
    again = OpaqueFunction(function=_watch_room, args=[folder])
    return [] if context.is_shutdown else [TimerAction(period=_ROOM_PERIOD_S, actions=[again])]


def recorder(context: LaunchContext, given: dict[str, str]) -> list[Action]:
    if not given["record"]:
        return []
    folder = Path(given["record"]).absolute()
    if folder.exists():
        raise RuntimeError(f"record:={given['record']} exists; name a new folder")
    inputs, prefix = _inputs(context, given), namespace(context, given).rstrip("/")
    topics = [
        *inputs.values(),
        *(f"{inputs['image']}/{x}" for x in _TRANSPORTS),
        "/tf",
        "/tf_static",
        *(f"{prefix}/{x}" for x in _OUTPUTS),
    ]
    command = [
        "ros2",
        "bag",
        "record",
        "--output",
        str(folder),
        "--node-name",
        "recorder",
        "--disable-keyboard-controls",
    ]
    command += ["--regex", f"^({'|'.join(map(re.escape, topics))})$", "--topic-types", *_POSE_TYPES]
    command += ["--use-sim-time"] * _simulated(context, given)
    return [
        *_watch_room(context, folder),
        ExecuteProcess(
            cmd=command,
            name="recorder",
            output="screen",
            additional_env=dds_environment(context),
            sigterm_timeout="30",
            on_exit=_end_unrecorded,
        ),
    ]


def viewer(context: LaunchContext, given: dict[str, str]) -> list[Action]:
    if given["rviz"] == "false":
        return []
    layout, place = shared_file("rviz/ground_station.rviz"), namespace(context, given)
    return [
        Node(
            package="rviz2",
            executable="rviz2",
            namespace=place,
            arguments=["-d", layout, "-f", f"{place.strip('/') or 'uav_detect'}/camera_axes"],
            parameters=[{"use_sim_time": _simulated(context, given)}],
            additional_env=dds_environment(context),
        )
    ]


def stack(context: LaunchContext, given: dict[str, str]) -> list[Action]:
    if not given["airframe"] and not given["params"]:
        raise RuntimeError(
            "3D needs the target's size: pass airframe:=PRESET|FILE, or params:=FILE that sets it"
        )
    # A node can be given any other setting again once it runs, but not this one.
    if given["params"] and not Path(given["params"]).is_file():
        raise RuntimeError(f"params:={given['params']} is not a file")
    if given["vicon"] in ("udp", "datastream") and not (given["vicon_address"] or given["params"]):
        raise RuntimeError(
            f"vicon:={given['vicon']} needs vicon_address:=HOST[:PORT], the address of "
            + ("this machine that Tracker sends to" if given["vicon"] == "udp" else "Tracker")
        )
    return [*recorder(context, given), *nodes(context, given), *viewer(context, given)]
