"""Simulated robots with the flaws of real ones."""

from grid_astar_planner.settings.lidars import LIDARS, lidar_settings


def imperfect_robot(seed):
    """Return the settings of a robot with each lidar in turn, dark spots and a poor pose."""
    flaws = {'sim_dark_share': 0.1, 'sim_pose_noise': 0.01, 'sim_pose_jump': 0.05}
    return lidar_settings(list(LIDARS)[seed % len(LIDARS)]) | flaws
