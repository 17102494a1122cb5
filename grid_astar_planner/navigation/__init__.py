"""Getting a moving robot to its goal: live obstacles, route keeping and following."""
