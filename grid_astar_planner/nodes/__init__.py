"""The ROS 2 nodes. They only wire topics to the classes that hold the logic."""
