import pytest


@pytest.fixture
def store(desk):
    return desk.traffic
