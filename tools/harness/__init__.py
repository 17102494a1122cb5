"""Real nodes as processes, with a simulated robot or Gazebo, for the demos and the tests."""
