#!/usr/bin/env bash
# shellcheck disable=SC1091
source /opt/ros/jazzy/setup.bash
source /opt/uav_detect/tools/env.sh
exec "$@"
