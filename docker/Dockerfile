# Two images on ROS 2 Jazzy, built from the repository's root:
#   docker build -f docker/Dockerfile --target cpu -t uav_detect:cpu .
#   docker build -f docker/Dockerfile --target cuda -t uav_detect:cuda .
FROM ros:jazzy AS cpu
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
WORKDIR /opt/uav_detect

COPY uav_detect_components/package.xml uav_detect_components/
COPY uav_detect_interfaces/package.xml uav_detect_interfaces/
COPY uav_detect_launch/package.xml uav_detect_launch/
COPY uav_detect_py/package.xml uav_detect_py/
# Ubuntu's and ROS's archives drop old versions, so their packages cannot be pinned.
# hadolint ignore=DL3008
RUN apt-get update \
    && rosdep update --rosdistro jazzy \
    && rosdep install --from-paths . --ignore-src --rosdistro jazzy -y \
    && apt-get install -y --no-install-recommends make python3-venv \
    && rm -rf /var/lib/apt/lists/*

COPY . .
# hadolint ignore=SC1091
RUN source /opt/ros/jazzy/setup.bash && PIP_NO_CACHE_DIR=1 make build

WORKDIR /data
ENTRYPOINT ["/opt/uav_detect/docker/entrypoint.sh"]
CMD ["uav-detect", "doctor"]

# CUDA and cuDNN come from pip, in the versions that ONNX Runtime asks for. The driver comes from
# the host, through the NVIDIA Container Toolkit.
FROM cpu AS cuda
RUN /opt/uav_detect/.venv/bin/pip install --no-cache-dir \
    --constraint /opt/uav_detect/requirements/sourced.txt "onnxruntime-gpu[cuda,cudnn]==1.32.0"
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
