from django.db.models import Sum

from queues.engine import upkeep
from queues.models import Throughput


def figures(**only):
    sums = Throughput.objects.filter(**only).aggregate(**{f"all_{name}": Sum(name) for name in Throughput.FIGURES})
    return {name.removeprefix("all_"): figure for name, figure in sums.items() if figure}


def test_items_count_as_the_lists_show_them_and_attempts_for_good(make_queue, clock):
    queue = make_queue(lease_seconds=60, on_lease_expiry="retry")
    *_claimed, untried = queue.add("done", "by hand", "retried", "late", "deleted", "untried")
    done, by_hand, retried, late, deleted = queue.claim(count=5)["items"]
    clock.shift(10)
    for item in (done, deleted):
        queue.finish(item)
    for item in (by_hand, retried):
        queue.fail(item)
    clock.shift(80)
    upkeep.tick()
    assert figures()["exception"] == 3
    clock.shift(10)
    queue.finish(late)
    clock.shift(3 * 3600)
    queue.act(retried["id"], "retry")
    upkeep.merge_old_minutes()
    assert [(row.start.hour, row.start.minute) for row in Throughput.objects.all()] == [(12, 0)]
    queue.act(by_hand["id"], "done")
    queue.act(done["id"], "tag", add=["seen"])
    queue.act(untried, "cancel")
    queue.owner.delete(f"/items/{deleted['id']}")
    by_the_bot = {"completed": 2, "attempts": 5, "failed_attempts": 2, "microseconds": 140_000_000}
    assert figures(account_id=queue.bot.account.id) == by_the_bot
    assert figures(account_id=0) == {"completed": 1, "cancelled": 1}
