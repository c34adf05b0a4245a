#!/usr/bin/env bash
# Prints `sourced` where a full ROS 2 is in the environment, and otherwise `wheels`.
if [ -n "${ROS_DISTRO:-}" ] && command -v ros2 >/dev/null; then echo sourced; else echo wheels; fi
