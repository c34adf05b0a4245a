# Two images on ROS 2 Lyrical, built from the repository's root:
#   docker build -f docker/Dockerfile --target cpu -t uav_detect:cpu .
#   docker build -f docker/Dockerfile --target cuda -t uav_detect:cuda .
# For Jazzy, add --build-arg DISTRO=jazzy.
ARG DISTRO=lyrical
FROM ros:${DISTRO} AS built
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
WORKDIR /opt/uav_detect

COPY uav_detect_components/package.xml uav_detect_components/
COPY uav_detect_interfaces/package.xml uav_detect_interfaces/
COPY uav_detect_launch/package.xml uav_detect_launch/
COPY uav_detect_py/package.xml uav_detect_py/
# Ubuntu's and ROS's archives drop old versions, so their packages cannot be pinned.
# hadolint ignore=DL3008
RUN apt-get update \
    && rosdep update --rosdistro "$ROS_DISTRO" \
    && rosdep install --from-paths . --ignore-src --rosdistro "$ROS_DISTRO" -y \
    && apt-get install -y --no-install-recommends make python3-venv \
        "ros-$ROS_DISTRO-motion-capture-tracking-interfaces" \
    && rm -rf /var/lib/apt/lists/*

# MOCAP4ROS2's messages have no release for Lyrical, so there they are built from Kilted's branch.
WORKDIR /opt/mocap
# hadolint ignore=SC1090
RUN git clone --depth 1 --branch "${ROS_DISTRO/lyrical/kilted}" \
        https://github.com/MOCAP4ROS2-Project/mocap4r2_msgs.git src \
    && source "/opt/ros/$ROS_DISTRO/setup.bash" \
    && colcon build --merge-install --cmake-args -DBUILD_TESTING=OFF \
    && rm -rf src build log

WORKDIR /opt/uav_detect
COPY . .
# hadolint ignore=SC1090
RUN source "/opt/ros/$ROS_DISTRO/setup.bash" \
    && PIP_NO_CACHE_DIR=1 make build \
    && install -d -o 1000 -g 1000 /data

# Any user may run the image, and ROS 2 keeps its logs in that user's home.
ENV HOME=/tmp
WORKDIR /data
ENTRYPOINT ["/opt/uav_detect/docker/entrypoint.sh"]
CMD ["uav-detect", "doctor"]

# CUDA and cuDNN come from pip, in the versions that ONNX Runtime asks for. The driver comes from
# the host, through the NVIDIA Container Toolkit.
FROM built AS cuda
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
# hadolint ignore=DL3013,SC1090
RUN source "/opt/ros/$ROS_DISTRO/setup.bash" \
    && lock="/opt/uav_detect/requirements/$(/opt/uav_detect/tools/ros_kind.sh).txt" \
    && env -u PYTHONPATH HOME=/root /opt/uav_detect/.venv/bin/pip install --no-cache-dir \
        --constraint "$lock" "onnxruntime-gpu[cuda,cudnn]"
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 1000:1000

FROM built AS cpu
USER 1000:1000
