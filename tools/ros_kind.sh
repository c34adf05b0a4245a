#!/usr/bin/env bash
# Prints which lock in requirements/ applies: `wheels` where no ROS 2 is sourced, `jazzy` for a
# ROS 2 that was built against NumPy 1 (Jazzy, Kilted), and otherwise `sourced`.
if [ -z "${ROS_DISTRO:-}" ] || ! command -v ros2 >/dev/null; then
  echo wheels
elif "$("$(dirname "$0")/find_python.sh")" -s -c 'import numpy; exit(numpy.__version__ >= "2")' 2>/dev/null; then
  echo jazzy
else
  echo sourced
fi
