"""Reading lidars and cameras, and remembering the obstacles that they have shown."""
