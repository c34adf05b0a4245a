cmake_minimum_required(VERSION 3.20)
project(uav_detect_launch NONE)

find_package(ament_cmake REQUIRED)

ament_python_install_package(${PROJECT_NAME})
install(DIRECTORY config launch rviz DESTINATION share/${PROJECT_NAME})

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(launch_tests ../tests/launch
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/.. TIMEOUT 900)
endif()

ament_package()
