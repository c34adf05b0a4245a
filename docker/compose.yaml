# The ground station. Put params.yaml in the folder that DATA names, then:
#   DATA=$PWD/lab IMAGE_TOPIC=/camera/image_raw docker compose -f docker/compose.yaml up cpu
# For a GPU, `up cuda`.
x-station: &station
  # DDS finds the camera and the motion capture over the host's network and shared memory.
  network_mode: host
  ipc: host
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
    build: {context: .., dockerfile: docker/Dockerfile, target: cpu}
    command: [ros2, launch, uav_detect_launch, ground_station.launch.py, "params:=/data/params.yaml",
              "image:=${IMAGE_TOPIC:-/camera/image_raw}", "device:=cpu"]

  cuda:
    <<: *station
    profiles: [cuda]
    build: {context: .., dockerfile: docker/Dockerfile, target: cuda}
    command: [ros2, launch, uav_detect_launch, ground_station.launch.py, "params:=/data/params.yaml",
              "image:=${IMAGE_TOPIC:-/camera/image_raw}", "device:=cuda"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
