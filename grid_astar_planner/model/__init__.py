"""The types that every package shares: the robot, poses, grids, routes and statuses."""
