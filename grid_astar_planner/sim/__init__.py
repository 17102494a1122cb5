"""A light robot and lidar, and Gazebo worlds."""
