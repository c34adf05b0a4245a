"""Plays a bag's camera and motion capture into the nodes, and ends with a summary of the error."""

import json
import subprocess
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, ExecuteProcess
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import ExecutableInPackage
from uav_detect_launch import stack
from uav_detect_launch.arguments import description, flag, shared_arguments, text

from launch import Action, LaunchContext, LaunchDescription


def _inputs(context: LaunchContext, given: dict[str, str]) -> dict[str, Any]:
    """Asked of the program, whose Python environment this one need not share."""
    program = ExecutableInPackage("uav-detect", stack.PACKAGE).perform(context)
    options = [
        f"--{option}={given[name]}"
        for option, name in (("topic", "image"), ("params", "params"))
        if given[name]
    ]
    answer = subprocess.run(
        [program, "doctor", "--json", *options, "--", given["bag"]], capture_output=True, text=True
    )
    if answer.returncode:
        raise RuntimeError(
            answer.stderr.strip().removeprefix("error: ").replace("--topic", "image:=")
        )
    found: dict[str, Any] = json.loads(answer.stdout)
    if found["unplayable"]:
        raise RuntimeError(found["unplayable"])
    if not (
        found["camera_info"] or given["camera_info"] or given["camera"] or found["camera_file"]
    ):
        raise RuntimeError(f"the bag has no camera_info for {found['image']}; pass camera:=FILE")
    return found


def _replay(context: LaunchContext, given: dict[str, str]) -> list[Action]:
    if given["vicon"] in ("udp", "datastream"):
        raise RuntimeError(f"a replay's truth is in its bag; leave out vicon:={given['vicon']}")
    given["vicon"] = given["vicon"] or "topics"
    given["bag"] = str(Path(given["bag"]).absolute())
    found, namespace = _inputs(context, given), stack.namespace(context, given)
    given |= {
        "image": found["image"],
        "camera_info": given["camera_info"] or found["camera_info"],
        "use_sim_time": "true",
    }
    # A bag's topics are not under a pushed namespace.
    given |= {x: "/" + given[x].lstrip("/") for x in ("image", "camera_info") if given[x]}
    # With vicon:=off too, since world_frame takes the camera's pose from them.
    poses = found["poses"]
    if not poses and "/tf" not in found["tf"]:
        given["vicon"] = "off"
    prefix, environment = namespace.rstrip("/"), stack.dds_environment(context)
    inputs = list(filter(None, [given["image"], given["camera_info"], *poses]))

    command = [
        "ros2",
        "bag",
        "play",
        given["bag"],
        "--clock",
        "100",
        "--rate",
        given["rate"],
        "--start-paused",
    ]
    command += ["--disable-keyboard-controls", "--wait-for-all-acked", "5000"]
    command += ["--loop"] * (given["loop"] == "true")
    command += ["--topics", *inputs, *found["tf"]]
    if given["external_detections"]:
        command.append(stack.resolved(context, given["external_detections"]))
    command += [
        "--remap",
        "__node:=player",
        f"__ns:={namespace}",
        *(f"/{x}:={prefix}/recorded_{x}" for x in ("tf", "tf_static")),
    ]
    lists = {
        "nodes": stack.roles(given),
        "pose_topics": poses,
        "recorded_topics": inputs if given["record"] else [],
    }
    words = {
        name: ParameterValue(" ".join(items), value_type=str)
        for name, items in lists.items()
        if items
    }
    return [
        *stack.stack(context, given),
        ExecuteProcess(
            cmd=command, name="player", additional_env=environment, on_exit=stack.end_launch
        ),
        Node(
            package=stack.PACKAGE,
            executable="replay_control",
            namespace=namespace,
            parameters=[stack.parameters(given | {"use_sim_time": "false"}), words],
            output="screen",
            additional_env=environment,
            on_exit=stack.end_launch,
        ),
    ]


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(
            "bag", description="A ROS 2 bag of a camera and, for the error, motion capture."
        ),
        text("rate", "1.0", "How fast to play it."),
        flag("loop", False, "Play it over and over."),
        text("image", "", "The image topic, where the bag has several."),
        *shared_arguments(),
    ]
    return description(declared, _replay)
