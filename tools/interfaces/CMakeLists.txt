# Builds any one of the folders beside this file, copied with it and given a package.xml.
# They describe the types of Jazzy that the ROS wheels lack; test/ros/test_interfaces.py checks
# that they are the same on the wire.
cmake_minimum_required(VERSION 3.20)
project(${PACKAGE} C CXX)

foreach(dependency ament_cmake rosidl_default_generators ${DEPENDENCIES})
  find_package(${dependency} REQUIRED)
endforeach()

file(GLOB interfaces RELATIVE ${CMAKE_SOURCE_DIR} msg/* srv/* action/*)
rosidl_generate_interfaces(${PACKAGE} ${interfaces} DEPENDENCIES ${DEPENDENCIES})
ament_package()
