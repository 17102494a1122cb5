"""What the launch files start, worked out without ROS."""
