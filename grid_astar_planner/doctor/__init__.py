"""The doctor's logic: what was seen of a robot's ROS graph in, findings in plain words out."""
