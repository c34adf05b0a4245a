# The ground station. Put params.yaml in the folder that DATA names, then:
#   export RUN_AS=$(id -u):$(id -g) DATA=$PWD/lab IMAGE_TOPIC=/camera/image_raw
#   docker compose -f docker/compose.yaml up --build cpu
# For a GPU, `cuda` in place of `cpu`. For Jazzy, set DISTRO=jazzy.
x-build: &build
  context: ..
  dockerfile: docker/Dockerfile
  args:
    DISTRO: ${DISTRO:-lyrical}

x-station: &station
  # DDS finds the camera and the motion capture over the host's network and shared memory.
  network_mode: host
  ipc: host
  # Fast DDS's shared memory works only between processes of one user.
  user: ${RUN_AS:?give the ids of the user who runs your other nodes, as UID:GID}
  stop_signal: SIGINT
  stop_grace_period: 40s
  environment:
    - ROS_DOMAIN_ID
    - ROS_AUTOMATIC_DISCOVERY_RANGE
  volumes:
    - ${DATA:?name a folder that holds params.yaml}:/data

services:
  cpu:
    <<: *station
    build: {<<: *build, target: cpu}
    command: [ros2, launch, uav_detect_launch, ground_station.launch.py, "params:=/data/params.yaml",
              "image:=${IMAGE_TOPIC:-/camera/image_raw}", "device:=cpu"]

  cuda:
    <<: *station
    profiles: [cuda]
    build: {<<: *build, target: cuda}
    command: [ros2, launch, uav_detect_launch, ground_station.launch.py, "params:=/data/params.yaml",
              "image:=${IMAGE_TOPIC:-/camera/image_raw}", "device:=cuda"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
