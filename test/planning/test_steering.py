"""The steering functions, against rsplan's Reeds-Shepp curves and a numerical Dubins solver."""

import cmath
import itertools
import math

import numpy as np
import pytest
from scipy.optimize import fsolve

from grid_astar_planner.planning._poses import steering_words

DUBINS = [(1, 0, 1), (-1, 0, -1), (1, 0, -1), (-1, 0, 1), (1, -1, 1), (-1, 1, -1)]


def random_ends(seed):
    rng = np.random.default_rng(seed)
    return map(tuple, (rng.uniform(-1, 1, (2, 3)) * (*[rng.choice([0.5, 2, 6])] * 2, 4)).tolist())


def end_of(start, motions):
    place, yaw = complex(*start[:2]), start[2]
    for x, y, turn in motions:
        place += complex(x, y) * cmath.rect(np.sinc(turn / math.tau), yaw + turn / 2)
        yaw += turn
    return place, yaw


def cost_of(motions):
    """The cost as given in docs/footprints.md, for a body with a radius of 1."""
    cusps = sum(a[0] * b[0] < 0 for a, b in itertools.pairwise(motions))
    return cusps + sum(max(x, -2 * x) + abs(turn) / 2 for x, _, turn in motions)


@pytest.mark.parametrize('may_reverse', [True, False])
@pytest.mark.parametrize(('radius', 'holonomic'), [(0, False), (0, True), (1.3, False)])
def test_every_word_ends_at_the_goal_by_motions_that_the_drive_can_make(
    radius, holonomic, may_reverse
):
    for seed in range(500):
        start, goal = random_ends(seed)
        words = steering_words(start, goal, radius, holonomic, may_reverse)
        to_any_yaw = steering_words(start, (*goal[:2], math.nan), radius, holonomic, may_reverse)
        assert words
        assert to_any_yaw
        for motions, _ in words:
            assert math.cos(end_of(start, motions)[1] - goal[2]) == pytest.approx(1)
        for motions, _ in words + to_any_yaw:
            assert end_of(start, motions)[0] == pytest.approx(complex(*goal[:2]), abs=1e-6)
            for x, y, turn in motions:
                assert abs(turn) * radius <= abs(x) + 1e-9
                assert x >= 0 or may_reverse
                assert y == 0 or (holonomic and may_reverse)


@pytest.mark.slow  # so it is not run with the oldest numpy, on which rsplan fails
def test_a_cars_word_is_no_costlier_and_no_shorter_than_the_shortest_reeds_shepp_curve():
    rsplan = pytest.importorskip('rsplan')
    for seed in range(500):
        start, goal = random_ends(seed)
        shortest = rsplan.path(start, goal, 1.0, 0, 1.0, length_tolerance=0)
        sides = {'left': 1, 'straight': 0, 'right': -1}
        lengths = [(s.direction * abs(s.length), sides[s.type]) for s in shortest.segments]
        theirs = [(length, 0, side * length) for length, side in lengths]
        assert end_of(start, theirs)[0] == pytest.approx(complex(*goal[:2]), abs=1e-6)
        (ours, cost), *_ = steering_words(start, goal, 1.0, False, True)
        assert cost == pytest.approx(cost_of(ours))
        assert cost <= cost_of(theirs) + 1e-6
        assert sum(abs(x) for x, _, _ in ours) >= shortest.total_length - 1e-6


@pytest.mark.slow(keep=2)
@pytest.mark.filterwarnings('ignore::RuntimeWarning')
@pytest.mark.parametrize('seed', range(20))
def test_without_reversing_a_car_gets_the_cheapest_dubins_curve(seed):
    start, goal = random_ends(seed)

    def motions_of(lengths, sides):
        lengths = [
            x % math.tau if side else abs(x) for x, side in zip(lengths, sides, strict=True)
        ]
        return [(length, 0, side * length) for length, side in zip(lengths, sides, strict=False)]

    def miss(lengths, sides):
        place, yaw = end_of(start, motions_of(lengths, sides))
        return place.real - goal[0], place.imag - goal[1], math.remainder(yaw - goal[2], math.tau)

    guesses = itertools.product(DUBINS, itertools.product((1, 3, 5), repeat=3))
    found = [(fsolve(miss, guess, (sides,)), sides) for sides, guess in guesses]
    least = min(cost_of(motions_of(*word)) for word in found if np.abs(miss(*word)).max() < 1e-6)
    assert steering_words(start, goal, 1.0, False, False)[0][1] == pytest.approx(least, abs=1e-4)
