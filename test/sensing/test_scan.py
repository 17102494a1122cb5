import math

import numpy as np
import pytest

from grid_astar_planner.model.lidar import Lidar, Mount
from grid_astar_planner.sensing.scan import Scan

NAN, INF = math.nan, math.inf


def test_beams_tell_hits_from_clear_space_and_from_no_information():
    raw = np.array([1.0, 4.0, INF, -INF, NAN, 0.0, 0.05, 5.0, 2.0])
    scan = Scan(raw, 0.0, math.pi / 8, 0.1, 5.0, stamp=0.0)
    beams = scan.read(Lidar(masks=((math.pi, 3.2),)), Mount(1.0, 2.0, math.pi / 2), 0.0)
    np.testing.assert_equal(beams.ranges, [1, 4, INF, 0, NAN, NAN, NAN, INF, NAN])
    assert np.flatnonzero(beams.hit).tolist() == [0, 1, 3]
    assert np.flatnonzero(beams.unknown).tolist() == [4, 5, 6, 8]
    assert beams.points(within=4.0) == pytest.approx(np.array([[1, 3], [1, 2]]))
    assert len(beams.points()) == 3
    assert raw[3] == -INF, 'the scan is left as it was'


@pytest.mark.parametrize(
    ('count', 'turns', 'sound'), [(2, 0.001, True), (100, 1.045, True), (100, 1.055, False)]
)
def test_s2_a_scan_needs_two_beams_and_may_overlap_itself_by_a_twentieth(count, turns, sound):
    scan = Scan(np.ones(count), 0.0, turns * math.tau / (count - 1), 0.05, 10.0, 0.0)
    assert (scan.defect() is None) == sound
