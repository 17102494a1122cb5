"""A short shift. SHIFT_HOURS=8 runs whole ones, with three seeds."""

import os

import numpy as np
import pytest
from shift import Shift

HOURS = float(os.getenv('SHIFT_HOURS', '0.1'))


@pytest.mark.parametrize('seed', [1, 2, 3] if 'SHIFT_HOURS' in os.environ else [1])
@pytest.mark.slow
def test_a_mir100_works_a_shift(seed):
    log = Shift(seed).work(HOURS * 3600)
    print(log.summary())
    assert len(log.errors) >= 40 * HOURS
    assert log.lifts >= 1
    assert np.max(log.errors) <= 0.05
    assert [miss for miss in log.missed if not miss.is_blocked] == []
    assert log.contacts == []
    assert log.wrong_way < 0.1  # by which the follower may cut a corner as it crosses
    assert np.ptp(log.memory[1:] or [0]) < 5
