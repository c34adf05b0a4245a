cmake_minimum_required(VERSION 3.20)
project(uav_detect_components)

find_package(ament_cmake REQUIRED)
find_package(rclcpp QUIET)
if(NOT rclcpp_FOUND)
  message(STATUS "No rclcpp here, so uav_detect::FrameWindows is not built")
  ament_package()
  return()
endif()

find_package(cv_bridge REQUIRED)
find_package(diagnostic_msgs REQUIRED)
find_package(image_transport REQUIRED)
find_package(OpenCV REQUIRED COMPONENTS core imgproc)
find_package(rclcpp_components REQUIRED)
find_package(rclcpp_lifecycle REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(uav_detect_interfaces REQUIRED)

set(CMAKE_CXX_STANDARD 20)
add_compile_options(-Wall -Wextra -Wpedantic)

add_library(frame_windows SHARED src/frame_windows.cpp src/windows.cpp)
target_include_directories(frame_windows PUBLIC include)
target_link_libraries(frame_windows PUBLIC
  cv_bridge::cv_bridge
  image_transport::image_transport
  opencv_core
  opencv_imgproc
  rclcpp::rclcpp
  rclcpp_components::component
  rclcpp_lifecycle::rclcpp_lifecycle
  ${diagnostic_msgs_TARGETS}
  ${sensor_msgs_TARGETS}
  ${uav_detect_interfaces_TARGETS}
)
# Lyrical's takes a node's interfaces and an rclcpp::QoS, and deprecates what Jazzy's takes.
if(image_transport_VERSION VERSION_GREATER_EQUAL 6.4)
  target_compile_definitions(frame_windows PRIVATE IMAGE_TRANSPORT_TAKES_INTERFACES)
endif()
rclcpp_components_register_nodes(frame_windows "uav_detect::FrameWindows")
install(TARGETS frame_windows LIBRARY DESTINATION lib)

if(BUILD_TESTING)
  find_package(ament_cmake_gtest REQUIRED)
  ament_add_gtest(test_frame_windows test/test_frame_windows.cpp test/test_windows.cpp
    ENV ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST TIMEOUT 300)
  target_link_libraries(test_frame_windows frame_windows)

  # A stand-in for a camera driver, for the launch tests and the latency benchmark.
  add_library(picture_camera SHARED test/picture_camera.cpp)
  target_link_libraries(picture_camera rclcpp::rclcpp rclcpp_components::component ${sensor_msgs_TARGETS})
  rclcpp_components_register_nodes(picture_camera "uav_detect::PictureCamera")
  install(TARGETS picture_camera LIBRARY DESTINATION lib)
endif()

ament_package()
