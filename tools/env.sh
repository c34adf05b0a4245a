# shellcheck shell=bash
# Source this in bash to use the workspace that `make build` made. With an installed ROS 2, source
# that first.
_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export PATH="$_root/.venv/bin:$PATH" VIRTUAL_ENV="$_root/.venv"
if [ -f "$_root/.venv/.wheels" ]; then
  export ROS_DISTRO=jazzy ROS_VERSION=2 ROS_PYTHON_VERSION=3
  export AMENT_PREFIX_PATH="$_root/.venv" CMAKE_PREFIX_PATH="$_root/.venv"
fi
if [ -f "$_root/install/local_setup.bash" ]; then
  # shellcheck disable=SC1091
  COLCON_PYTHON_EXECUTABLE="$_root/.venv/bin/python" source "$_root/install/local_setup.bash"
fi
# In front of colcon's copy, so that an edit needs no new build.
export PYTHONPATH="$_root/uav_detect_py${PYTHONPATH:+:$PYTHONPATH}"
unset _root
