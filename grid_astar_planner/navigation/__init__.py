"""Getting a moving robot to its goal: the trip, route keeping and recovery."""
