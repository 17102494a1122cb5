"""Which outlines are footprints, against shapely."""

import cmath
import math
from collections import Counter

import numpy as np
import pytest
from body_oracle import shapely

from grid_astar_planner.model.body import parse_footprint


def written(corners):
    return str([[complex(corner).real, complex(corner).imag] for corner in corners])


def is_accepted(corners):
    try:
        return bool(parse_footprint(written(corners)))
    except ValueError:
        return False


@pytest.mark.parametrize(
    'corners',
    [
        pytest.param([0, 2 + 1j, 2 - 1j, 0, -1 + 1j, -1 - 1j], id='crosses at a repeated corner'),
        pytest.param([-1 - 1j, 2 + 2j, 2 - 2j, 0, -1 + 1j], id='crosses an edge at a corner'),
        pytest.param([0, 4, 4 + 2j, 2, 2j], id='a corner touches an edge'),
        pytest.param([0, 2, 3, 2, 2 + 2j, 2j], id='a spike'),
        pytest.param([0, 3, 2, 2 + 2j, 2j], id='an edge runs back along the last'),
        pytest.param([0, 1, 1j] * 2, id='twice round'),
    ],
)
def test_a_self_intersecting_outline_is_refused(corners):
    with pytest.raises(ValueError, match='crosses itself or touches itself'):
        parse_footprint(written(corners))


@pytest.mark.parametrize(
    ('corners', 'count'),
    [
        pytest.param([0, 1, 2, 2 + 1j, 1j], 5, id='a corner in a straight side'),
        pytest.param([0, 1, 1 + 1j, 1j, 0], 4, id='a closing corner'),
        pytest.param(
            [cmath.rect(1, math.tau * n / 16) for n in range(17)], 16, id='a computed one'
        ),
        pytest.param([0, 4, 4 + 2j, 2 + 0.001j, 2j], 5, id='a waist of 1 mm'),
    ],
)
def test_an_ordinary_outline_is_accepted(corners, count):
    assert len(parse_footprint(written(corners))) == count


@pytest.mark.parametrize('seed', range(20))
def test_a_footprint_is_accepted_if_shapely_calls_it_valid(seed):
    """On a small grid corners often meet edges. Shapely gets whole numbers, which are exact."""
    rng, decisions = np.random.default_rng(seed), Counter()
    for _ in range(300):
        corners = rng.integers(0, 4, (rng.integers(3, 9), 2)) @ (1, 1j)
        if rng.random() < 0.5:  # in order round a point, which is more often valid
            corners = corners[np.argsort(np.angle(corners - (1.5 + 1.5j)))]
        is_valid = shapely.Polygon([(c.real, c.imag) for c in [*corners, corners[0]]]).is_valid
        parts = np.linspace(corners, np.roll(corners, -1), rng.integers(1, 5), endpoint=False)
        turn = cmath.rect(rng.uniform(0.05, 1), rng.uniform(0, math.tau))
        for placed in (corners, corners / 10 - 0.15, (parts.T.ravel() - rng.normal()) * turn):
            assert is_accepted(placed) == is_valid, written(placed)
        decisions[is_valid] += 1
    assert min(decisions[True], decisions[False]) > 50
