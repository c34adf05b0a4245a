<?xml version="1.0"?>
<package format="3">
  <name>uav_detect_components</name>
  <version>0.1.0</version>
  <description>A component for the camera's process that hands the detector crops in place of whole frames.</description>
  <maintainer email="maintainers@users.noreply.uavdetect.example">The uav_detect maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <depend>cv_bridge</depend>
  <depend>diagnostic_msgs</depend>
  <depend>image_transport</depend>
  <depend>libopencv-dev</depend>
  <depend>rclcpp</depend>
  <depend>rclcpp_components</depend>
  <depend>rclcpp_lifecycle</depend>
  <depend>sensor_msgs</depend>
  <depend>uav_detect_interfaces</depend>
  <test_depend>ament_cmake_gtest</test_depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
