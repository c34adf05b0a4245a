<?xml version="1.0"?>
<package format="3">
  <name>uav_detect_launch</name>
  <version>0.1.0</version>
  <description>Launch files, parameters and an RViz layout for uav_detect.</description>
  <maintainer email="maintainers@users.noreply.uavdetect.example">The uav_detect maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>ament_cmake_python</buildtool_depend>
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>ros2bag</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rosbag2_storage_mcap</exec_depend>
  <exec_depend>rosbag2_storage_sqlite3</exec_depend>
  <exec_depend>rosbag2_transport</exec_depend>
  <exec_depend>rviz2</exec_depend>
  <exec_depend>uav_detect_components</exec_depend>
  <exec_depend>uav_detect_py</exec_depend>
  <test_depend>ament_cmake_pytest</test_depend>
  <test_depend>launch_testing</test_depend>
  <test_depend>launch_testing_ros</test_depend>
  <test_depend>ros2component</test_depend>
  <test_depend>ros2lifecycle</test_depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
