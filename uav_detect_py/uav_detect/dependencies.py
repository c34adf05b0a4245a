"""Says what to do where the package came without its dependencies, as it does from colcon."""

import platform
import sys
from importlib.util import find_spec

_MODULES = ("av", "cv2", "numpy", "onnx", "onnxruntime", "pydantic", "rosbags", "typer", "yaml")


def check() -> None:
    missing = [name for name in _MODULES if name not in sys.modules and not find_spec(name)]
    if not missing:
        return
    if missing == ["onnxruntime"] and "tegra" in platform.release():
        way_out = (
            "On a Jetson that choice is left to you: install the GPU build for your JetPack, or "
            f"run `{sys.executable} -m pip install onnxruntime` to use the CPU."
        )
    else:
        way_out = (
            "colcon does not install them. In the clone, run `make setup` and "
            "`source tools/env.sh`; then build again with `colcon build --cmake-clean-cache`."
        )
    raise ModuleNotFoundError(
        f"uav_detect needs {', '.join(missing)}, which {sys.executable} does not have. {way_out} "
        "See docs/install.md.",
        name=missing[0],
    )
