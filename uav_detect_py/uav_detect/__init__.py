"""One camera sees a drone: find it, follow it, and say where it is in metres."""

import os

from uav_detect import dependencies

__version__ = "0.1.0"

# ONNX Runtime reads this when it is first imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
dependencies.check()
