#!/usr/bin/env bash
# shellcheck disable=SC1090,SC1091
source "/opt/ros/$ROS_DISTRO/setup.bash"
source /opt/mocap/install/local_setup.bash
source /opt/uav_detect/tools/env.sh
exec "$@"
