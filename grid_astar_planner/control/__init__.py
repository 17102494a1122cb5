"""The follower: a path and the robot's pose in, velocity requests out."""
