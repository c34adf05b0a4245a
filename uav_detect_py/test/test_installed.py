"""What `colcon test` runs for this package. The rest of its tests are in the clone's `tests`."""

import subprocess
from pathlib import Path

from ament_index_python.packages import get_package_prefix


def test_the_installed_program_runs_the_shipped_model():
    program = Path(get_package_prefix("uav_detect_py")) / "lib/uav_detect_py/uav-detect"
    done = subprocess.run([program, "doctor", "--device", "cpu"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "on CPUExecutionProvider" in done.stdout
