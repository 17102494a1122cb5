"""A rectangular robot under real Nav2, wherever that is installed."""

import pytest

pytest.importorskip(
    'nav2_loopback_sim', reason='Nav2 and its loopback simulator are not installed'
)

from nav2_stack import Nav2Robot

CART = {'footprint': '[[0.5, 0.3], [-0.5, 0.3], [-0.5, -0.3], [0.5, -0.3]]'}


def test_a_cart_drives_an_aisle_that_the_circle_round_it_cannot(ros):
    """The aisle between depot's racks is 0.95 m wide, and the circle 1.17 m."""
    changes = {'global_costmap': CART, 'local_costmap': CART}
    robot = Nav2Robot(ros, (12.0, 4.0, 0.0), changes=changes)
    assert robot.arrives((18.4, 4.35, 0.0))
    assert all(abs(pose.y - 4.33) < 0.15 for pose in robot.trail if pose.x > 14.3)
