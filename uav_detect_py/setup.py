import sys
from importlib.util import find_spec

from setuptools import find_packages, setup

PACKAGE = "uav_detect_py"
# onnxruntime and onnxruntime-gpu overwrite each other, so each platform gets exactly one.
GPU_PLATFORM = 'sys_platform == "linux" and platform_machine == "x86_64"'
# A Jetson gets neither, so that it keeps NVIDIA's own build.
CPU_PLATFORM = (
    '(sys_platform != "linux" or platform_machine != "x86_64") and "tegra" not in platform_release'
)
SIMULATE = ["moderngl>=5.10", "pycollada>=0.8", "trimesh>=4.6"]
NODES = ("container", "detector", "evaluator", "follower", "geometry", "replay_control", "vicon")

# Only colcon runs these commands. It installs no dependencies, and shows what is written here.
if {"install", "develop"} & set(sys.argv) and not find_spec("rosbags"):
    print(
        f"{sys.executable} lacks uav_detect's dependencies, so the nodes will not start. In the "
        "clone, run `make setup` and `source tools/env.sh`; then build again with "
        "`colcon build --cmake-clean-cache`. See docs/install.md.",
        file=sys.stderr,
    )

setup(
    name=PACKAGE,
    version="0.1.0",
    description="Finds a drone in one camera and says where it is in metres.",
    license="Apache-2.0",
    python_requires=">=3.12",
    packages=find_packages(include=["uav_detect*"]),
    package_data={
        "uav_detect": ["py.typed"],
        "uav_detect.evaluate": ["*.j2"],
        "uav_detect.models": ["*.onnx", "*.xml", "*.md"],
    },
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
    ],
    install_requires=[
        "av>=19.2",
        'backports.zstd>=1.0; python_version < "3.14"',
        "jinja2>=3.1",
        "lz4>=4.3.3",
        "matplotlib>=3.8",
        "numpy>=1.26",
        "onnx>=1.19.1",
        f"onnxruntime-gpu>=1.23; {GPU_PLATFORM}",
        f"onnxruntime>=1.23; {CPU_PLATFORM}",
        "opencv-contrib-python-headless>=4.10",
        "pillow>=11.3",
        "protobuf>=4.25.1",
        "pydantic>=2.10",
        "pyyaml>=6.0.1",
        "rich>=13",
        "rosbags>=0.11",
        "scipy>=1.13",
        "typer>=0.19",
    ],
    extras_require={
        "cuda": [f"onnxruntime-gpu[cuda,cudnn]; {GPU_PLATFORM}"],
        "datastream": ["motioncapture>=1.1"],
        "simulate": SIMULATE,
        "study": ["distributed>=2024.8"],
        "test": ["pytest"],  # Without it, `colcon test` runs unittest and fails.
        "train": [*SIMULATE, "timm>=1.0.15", "torch>=2.10", "torchvision>=0.25"],
    },
    entry_points={
        "console_scripts": [
            "uav-detect = uav_detect.cli.main:main",
            *(f"{node} = uav_detect.nodes.{node}:main" for node in NODES),
        ]
    },
)
