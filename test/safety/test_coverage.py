import math

import numpy as np
import pytest
from watchdog_rig import make_scan

from grid_astar_planner.model.lidar import Lidar, Mount
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.stopping import StoppingArea
from grid_astar_planner.safety.coverage import ScanCoverage


@pytest.mark.parametrize('field_of_view', [(-180, 179), (179, -180), (-90, 90)])
def test_s7_a_blind_sector_ends_halfway_to_the_next_beam(field_of_view):
    scan = make_scan(0.0, {range(30, 61): math.nan}, field_of_view)
    view = ScanCoverage(scan.read(Lidar(), Mount(), 0.0), StoppingArea(Robot()), math.radians(10))
    points = np.exp(1j * np.radians([29.4, 29.6, 60.4, 60.6]))
    assert view.sees(points).tolist() == [True, False, False, True]
