import pytest
from doctor_rig import healthy_snapshot


@pytest.fixture
def snapshot():
    return healthy_snapshot()
