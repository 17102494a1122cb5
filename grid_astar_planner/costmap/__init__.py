"""The costs that a moving robot plans on: the map, keepout zones and live obstacles."""
