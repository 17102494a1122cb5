"""Speed limits as Nav2 sends them."""

import pytest

from grid_astar_planner.model.velocity import SpeedLimit


@pytest.mark.parametrize(
    ('limit', 'speed'),
    [
        (SpeedLimit(), 0.8),
        (SpeedLimit(0.3), 0.3),
        (SpeedLimit(2.0), 0.8),
        (SpeedLimit(25, is_percentage=True), 0.2),
        (SpeedLimit(150, is_percentage=True), 0.8),
    ],
)
def test_a_limit_lowers_the_top_speed_and_never_raises_it(limit, speed):
    assert limit.speed(0.8) == pytest.approx(speed)
