"""Pictures. Commands import these only when asked to draw: matplotlib is slow to load."""
