"""Grid geometry, costs, search and path shaping."""
