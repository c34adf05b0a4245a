cmake_minimum_required(VERSION 3.20)
project(uav_detect_interfaces)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/ErrorStatistics.msg
  msg/FrameNotice.msg
  msg/Observation.msg
  msg/ObservationArray.msg
  msg/PositionError.msg
  msg/Target.msg
  msg/TargetArray.msg
  msg/Window.msg
  srv/GetWindows.srv
  srv/SelectTarget.srv
  DEPENDENCIES builtin_interfaces geometry_msgs std_msgs
)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
