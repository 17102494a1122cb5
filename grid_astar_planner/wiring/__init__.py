"""What each node subscribes to and publishes. ROS and the light simulator both run this."""
