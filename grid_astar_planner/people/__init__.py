"""Tracking moving obstacles and giving way to them. Both can only lower the robot's speed."""
