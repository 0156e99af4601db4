import pytest

from tests.operations.uipath.orchestrator import Orchestrator


@pytest.fixture
def uipath(bot):
    return Orchestrator(bot)
