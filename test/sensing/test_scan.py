import math

import numpy as np
import pytest

from grid_astar_planner.model.lidar import Lidar, Mount
from grid_astar_planner.sensing.scan import Scan

NAN, INF = math.nan, math.inf


def test_ranges_are_read_as_hits_no_returns_or_invalid():
    raw = np.array([1.0, 4.0, INF, -INF, NAN, 0.0, 0.05, 5.0, 2.0])
    scan = Scan(raw, 0.0, math.pi / 8, 0.1, 5.0, stamp=0.0)
    observation = scan.read(Lidar(masks=((math.pi, 3.2),)), Mount(1.0, 2.0, math.pi / 2), 0.0)
    np.testing.assert_equal(observation.ranges, [1, 4, INF, 0, NAN, NAN, NAN, INF, NAN])
    assert np.flatnonzero(observation.has_return).tolist() == [0, 1, 3]
    assert np.flatnonzero(observation.unknown).tolist() == [4, 5, 6, 8]
    assert observation.points(within=4.0) == pytest.approx(np.array([[1, 3], [1, 2]]))
    assert len(observation.points()) == 3
    assert raw[3] == -INF, 'the scan is left as it was'


@pytest.mark.parametrize(
    ('count', 'turns', 'is_valid'), [(2, 0.001, True), (100, 1.045, True), (100, 1.055, False)]
)
def test_s2_a_scan_needs_two_beams_and_may_overlap_itself_by_five_per_cent(count, turns, is_valid):
    scan = Scan(np.ones(count), 0.0, turns * math.tau / (count - 1), 0.05, 10.0, 0.0)
    assert (scan.defect() is None) == is_valid
