"""Adapters between ROS 2 and the rest: messages, parameters, QoS and frames."""
