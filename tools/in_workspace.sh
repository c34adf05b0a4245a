#!/usr/bin/env bash
# Runs a command in the built workspace, with ROS 2 traffic kept on this machine.
# shellcheck source=tools/env.sh
source "$(dirname "$0")/env.sh"
export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST ORT_DISABLE_TELEMETRY=1
exec "$@"
