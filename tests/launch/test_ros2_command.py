"""What a user types, start to finish."""

import subprocess
from collections import Counter
from contextlib import closing
from dataclasses import replace

import pytest

from full_ros import ros2
from recordings import sample_messages, store_with, write_ros2
from samples import ROOT, SAMPLE, metrics, write
from uav_detect.io import messages
from uav_detect.io.bags import Bag

REPLAY = ("launch", "uav_detect_launch", "replay.launch.py")


@pytest.mark.parametrize("name", ["replay", "ground_station"])
def test_every_argument_is_described(name):
    said = ros2("launch", "uav_detect_launch", f"{name}.launch.py", "--show-args")
    wanted = (
        "image",
        "camera",
        "airframe",
        "model",
        "device",
        "params",
        "namespace",
        "vicon",
        "composed",
        "rviz",
        "record",
    )
    assert all(f"'{x}':" in said for x in wanted) and "no description given" not in said


def test_a_recording_is_evaluated_and_replayed_without_its_own_outputs(cli, tmp_path):
    said = ros2(
        *REPLAY,
        f"bag:={SAMPLE}",
        "airframe:=ardrone2",
        "rate:=0.5",
        f"record:={tmp_path / 'first'}",
    )
    assert "Summary of" in said and "ERROR" not in said
    for name, bag in (("original", SAMPLE), ("recorded", tmp_path / "first")):
        cli("evaluate", bag, "--airframe", "ardrone2", "--no-report", "--out", tmp_path / name)
    assert metrics(tmp_path / "recorded")["rms"] == metrics(tmp_path / "original")["rms"]

    ros2(
        *REPLAY,
        f"bag:={tmp_path / 'first'}",
        "airframe:=tello",
        "rate:=0.5",
        f"record:={tmp_path / 'second'}",
    )
    with closing(Bag(tmp_path / "second")) as bag:
        links = [
            x
            for *_, message in bag.read(["/tf"])
            for x in message.transforms
            if x.child_frame_id == "uav_detect/target"
        ]
    assert set(Counter(messages.stamp_ns(x.header) for x in links).values()) == {1}
    assert max(x.transform.translation.z for x in links) < 1.5


def test_a_replay_keeps_the_users_frames_that_are_named_like_ours(tmp_path):
    theirs, entries = {"arm/target", "arm/target_2", "uav_detect/target_pad"}, []
    for topic, at_ns, message in sample_messages():
        entries.append((topic, at_ns, message))
        if topic == "/vicon/target/target":
            links = [replace(message, child_frame_id=x) for x in (*theirs, "uav_detect/target_9")]
            entries.append(("/tf", at_ns, store_with().types[messages.TF](links)))
    write_ros2(tmp_path / "bag", entries)
    given = [f"bag:={tmp_path / 'bag'}", "airframe:=ardrone2", f"record:={tmp_path / 'again'}"]
    ros2(*REPLAY, *given, "rate:=0.25")
    with closing(Bag(tmp_path / "again")) as bag:
        heard = {x.child_frame_id for *_, message in bag.read(["/tf"]) for x in message.transforms}
    assert theirs <= heard and "uav_detect/target_9" not in heard


def test_a_replay_with_a_world_frame_gives_the_offline_error(cli, tmp_path):
    bag = write_ros2(tmp_path / "bag", [x for x in sample_messages() if x[0] != "/tf"])
    values = "{airframe: ardrone2, world_frame: vicon/world}"
    params = write(tmp_path / "lab.yaml", f"/**: {{ros__parameters: {values}}}")
    live, offline = tmp_path / "live", tmp_path / "offline"
    ros2(*REPLAY, f"bag:={bag}", f"params:={params}", "rate:=0.1", f"report_dir:={live}")
    cli("evaluate", bag, "--params", params, "--no-report", "--out", offline)
    assert metrics(live)["rms"] == pytest.approx(metrics(offline)["rms"], abs=1e-6)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["bag:=gone", "airframe:=tello"], "gone does not exist"),
        ([f"bag:={SAMPLE}"], "target's size"),
        ([f"bag:={SAMPLE}", "airframe:=tello", "device:=cuda:99"], "cuda:99"),
    ],
)
def test_a_replay_that_cannot_work_ends_with_the_reason(arguments, complaint):
    assert complaint in ros2(*REPLAY, *arguments, code=1)


def test_a_replay_finds_its_parameters_under_a_tilde(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write(tmp_path / "lab.yaml", "/**: {ros__parameters: {min_scroe: 0.5}}")
    assert "mean 'min_score'" in ros2(*REPLAY, f"bag:={SAMPLE}", "params:=~/lab.yaml", code=1)


def test_a_ground_station_ends_at_once_where_its_parameter_file_is_missing():
    station = ["launch", "uav_detect_launch", "ground_station.launch.py"]
    assert "gone.yaml is not a file" in ros2(*station, "params:=gone.yaml", code=1)


def test_ros2_run_gives_the_same_program():
    assert "ExecutionProvider" in ros2("run", "uav_detect_py", "uav-detect", "doctor")


def test_the_components_gtests_pass():
    done = subprocess.run(
        [ROOT / "build/uav_detect_components/test_frame_windows"],
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0 and "[  PASSED  ] 10 tests" in done.stdout, done.stdout
