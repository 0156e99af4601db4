"""What the upgrade leaves to background work. Each backfill also has a test file of its own name."""

from queues import tasks
from queues.models import BatchBackfill, FailureKindBackfill, ThroughputBackfill
from tests.upgrade.stored import FACTS

ITEMS = FACTS["items"]


def test_failures_show_their_kind_before_and_after_it_is_written(admin):
    def kinds():
        return [admin.get(f"/items/{ITEMS[each]}")["failure_kind"] for each in ("retrying", "exception")]

    assert kinds() == ["system", "business"]
    tasks.TICK["failure_kind_backfill"]()
    assert kinds() == ["system", "business"]


def test_every_backfill_ends(site):
    for _tick in range(10):
        for name in ("throughput_backfill", "batch_backfill", "failure_kind_backfill"):
            tasks.TICK[name]()
    assert not any(each.objects.exists() for each in (ThroughputBackfill, BatchBackfill, FailureKindBackfill))
