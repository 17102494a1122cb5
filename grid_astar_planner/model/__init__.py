"""What every part shares: the robot, what its sensors show, grids, routes and statuses."""
