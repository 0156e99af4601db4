"""The order of the tests: long files first, so that no worker is left alone with one at the end."""

import pytest
from xdist.scheduler import LoadFileScheduling

FIRST = (
    "tests/live/browser/test_accessibility.py",
    "tests/live/deployment/test_several_machines.py",
    "tests/live/fuzzing/",
    "tests/faults/",
    "tests/upgrade/",
    "tests/access/test_access.py",
    "tests/live/",
    "tests/client/",
    "tests/engine/model/",
    "tests/docs/",
    "tests/operations/robocorp/",
)
# The files in each of these folders share a fixture that is slow to build, so one worker runs them all.
TOGETHER = ("tests/upgrade/", "tests/client/", "tests/docs/")


class _ByFileOrFolder(LoadFileScheduling):
    def _split_scope(self, nodeid):
        return next(filter(nodeid.startswith, TOGETHER), super()._split_scope(nodeid))


def pytest_xdist_make_scheduler(config, log):
    return _ByFileOrFolder(config, log)


def _rank(item):
    return next((place for place, start in enumerate(FIRST) if item.nodeid.startswith(start)), len(FIRST))


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    items.sort(key=_rank)
