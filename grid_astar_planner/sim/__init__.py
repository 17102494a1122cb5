"""A light simulator that needs no ROS, and the generator of Gazebo worlds."""
