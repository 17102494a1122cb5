"""Finding what moves, and giving way to it. All that comes of it is a lower speed."""
