"""Reading lidars and cameras, and remembering what they have shown."""
