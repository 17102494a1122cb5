"""The ROS 2 nodes. Each puts its wiring on a ROS bus, and adds what only ROS has."""
