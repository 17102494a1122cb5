"""The doctor's checks, which turn a snapshot of a robot's ROS graph and sensors into findings."""
