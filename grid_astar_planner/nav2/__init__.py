"""Replacing Nav2's planner_server: its requests, its parameters and its goals."""
