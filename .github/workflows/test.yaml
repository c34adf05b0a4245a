name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        distro: [lyrical, jazzy]
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    container:
      image: ros:${{ matrix.distro }}
      options: --shm-size=2g
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - name: Install what the packages need
        run: |
          apt-get update
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install --from-paths uav_detect_* --ignore-src --rosdistro "$ROS_DISTRO" --skip-keys rviz2 -y
          apt-get install -y make python3-venv libegl1 libgl1 libgl1-mesa-dri
      - name: Test
        run: |
          # shellcheck disable=SC1090
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          make test
