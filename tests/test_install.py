"""The package in the environments that users really have."""

import os
import subprocess
import sys
from importlib.metadata import requires

import pytest
from packaging.requirements import Requirement

from samples import ROOT, SAMPLE

WITHOUT_ONNX_RUNTIME = """
import importlib.util, platform
find_spec = importlib.util.find_spec
importlib.util.find_spec = lambda name: None if name == "onnxruntime" else find_spec(name)
platform.release = lambda: {!r}
import uav_detect
"""
JETSON_KERNEL = "6.8.12-tegra"


def python(*arguments, path=()):
    paths = os.pathsep.join([*map(str, path), os.environ.get("PYTHONPATH", "")])
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": paths},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize(
    "first",
    ["", "import mpl_toolkits", "import matplotlib.figure"],
    ids=["on the path", "imported at start, as by apt's .pth file", "after the user's own plots"],
)
def test_another_matplotlibs_toolkits_do_not_break_the_3d_plot(first, tmp_path):
    shadow = tmp_path / "mpl_toolkits"
    (shadow / "mplot3d").mkdir(parents=True)
    (shadow / "__init__.py").touch()
    (shadow / "mplot3d/proj3d.py").touch()
    (shadow / "mplot3d/__init__.py").write_text(
        "from . import proj3d\nfrom matplotlib import name_that_has_gone"
    )
    program = f"{first}\nfrom uav_detect.cli.main import main\nmain()"
    options = "--airframe", "ardrone2", "--end", 1, "--out", tmp_path / "out"
    done = python("-c", program, "evaluate", SAMPLE, *options, path=[tmp_path])
    assert done.returncode == 0, done.stderr
    assert "depth (m)" in (tmp_path / "out/plots/path.svg").read_text()
    assert ("Axes3D" in done.stderr) == ("figure" in first)


def test_a_python_without_the_dependencies_is_told_how_to_get_them():
    said = python("-S", "-c", "import uav_detect", path=[ROOT / "uav_detect_py"]).stderr
    last = said.splitlines()[-1]
    assert all(x in last for x in ("onnxruntime", "rosbags", sys.executable, "make setup"))


@pytest.mark.parametrize(
    ("kernel", "advice"), [(JETSON_KERNEL, "JetPack"), ("6.8.0", "make setup")]
)
def test_only_a_jetson_is_told_to_choose_its_own_onnx_runtime(kernel, advice):
    assert advice in python("-c", WITHOUT_ONNX_RUNTIME.format(kernel)).stderr.splitlines()[-1]


@pytest.mark.parametrize("source", ["setup.py", "jazzy.txt", "sourced.txt"])
@pytest.mark.parametrize(
    ("machine", "kernel", "expected"),
    [
        ("x86_64", "6.8.0-51-generic", ["onnxruntime-gpu"]),
        ("aarch64", "6.8.0-1018-raspi", ["onnxruntime"]),
        ("aarch64", JETSON_KERNEL, []),
    ],
)
def test_a_machine_gets_one_onnx_runtime_and_a_jetson_none(source, machine, kernel, expected):
    lock = ROOT / "requirements" / source
    lines = requires("uav_detect_py") if source == "setup.py" else lock.read_text().splitlines()
    here = {"platform_machine": machine, "platform_release": kernel, "extra": ""}
    runtimes = [Requirement(x) for x in lines if x.startswith("onnxruntime")]
    assert [x.name for x in runtimes if x.marker.evaluate(here)] == expected
