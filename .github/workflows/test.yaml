name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  jazzy:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    container:
      image: ros:jazzy
      options: --shm-size=2g
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - name: Install what the packages need
        run: |
          apt-get update
          rosdep update --rosdistro jazzy
          rosdep install --from-paths uav_detect_* --ignore-src --rosdistro jazzy --skip-keys rviz2 -y
          apt-get install -y make python3-venv libegl1 libgl1 libgl1-mesa-dri
      - name: Test
        run: |
          # shellcheck disable=SC1091
          source /opt/ros/jazzy/setup.bash
          make test
