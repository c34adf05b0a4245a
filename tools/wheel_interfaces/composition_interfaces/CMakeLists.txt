cmake_minimum_required(VERSION 3.16)
project(composition_interfaces)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(rcl_interfaces REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  srv/ListNodes.srv
  srv/LoadNode.srv
  srv/UnloadNode.srv
  DEPENDENCIES rcl_interfaces
)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
