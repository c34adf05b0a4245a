#!/usr/bin/env bash
# Builds the workspace with colcon. The argument is what ros_kind.sh prints.
set -e
cd "$(dirname "$0")/.."
paths=(uav_detect_*)
quiet=(-Wno-dev --no-warn-unused-cli)
if [ "$1" = wheels ]; then
  paths+=(tools/wheel_interfaces/*)
  quiet=(-Wno-author -Wno-unused-cli)  # their names in PyPI's CMake, which is newer than Ubuntu's
fi
unset PYTHONDONTWRITEBYTECODE  # setuptools warns of it
exec tools/in_workspace.sh python -m colcon --log-level error build --paths "${paths[@]}" \
  --event-handlers desktop_notification- \
  --cmake-args "${quiet[@]}" "-DPython3_EXECUTABLE=$PWD/.venv/bin/python"
