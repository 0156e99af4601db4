from importlib import import_module

from django.apps import apps
from django.db import connection

from queues.domain import flags
from queues.engine.upkeep import failure_kind_backfill
from queues.models import FailureKindBackfill, FinishedItem


def upgrade():
    FinishedItem.objects.update(failure_kind=None)
    import_module("queues.migrations.0003_data").note_failure_kinds(apps, connection.schema_editor())


def kinds():
    return list(FinishedItem.objects.order_by("item_id").values_list("failure_kind", flat=True))


def test_it_goes_through_every_queue_in_steps_from_the_newest(make_queue, clock, monkeypatch):
    monkeypatch.setattr(failure_kind_backfill, "STEP", 2)
    for name in ("Earlier", "Later"):
        queue = make_queue(name, max_retries=0)
        queue.add("a", "b", "c")
        for kind in ("system", "business", "system"):
            queue.fail(queue.take(), kind=kind)
        clock.shift(1)
    FinishedItem.objects.filter(queue__name="Earlier").update(updated_at=5)
    wanted = kinds()
    upgrade()
    failure_kind_backfill.catch_up()
    assert kinds() == [None] * 4 + ["business", "system"]
    for _tick in range(3):
        failure_kind_backfill.catch_up()
    assert kinds() == wanted and not FailureKindBackfill.objects.exists()


def test_only_a_bots_failure_that_still_stands_gets_a_kind(make_queue):
    queue = make_queue(max_retries=0)
    queue.add("marked", "imported", "done", "again")
    marked, imported, done, again = (queue.fail(queue.take())["id"] for _item in range(4))
    FinishedItem.objects.filter(item=marked).update(reason="A person's reason")
    FinishedItem.objects.filter(item=imported).update(flags=flags.IMPORTED)
    upgrade()
    queue.act(done, "done")
    queue.act(again, "retry")
    queue.fail(queue.take(), kind="business")
    failure_kind_backfill.catch_up()
    assert kinds() == [None, None, None, "business"]


def test_until_then_items_show_their_kind_and_no_filter_leaves_them_out_unsaid(make_queue):
    queue, other = make_queue(max_retries=0), make_queue("Other")
    queue.add("failed", "marked")
    failed, marked = (queue.fail(queue.take(), kind="business")["id"] for _item in range(2))
    FinishedItem.objects.filter(item=marked).update(reason="A person's reason")
    upgrade()
    admin, by_kind = queue.owner, "items?failure_kind=business"
    shown = {each["id"]: each["failure_kind"] for each in admin.get(f"{queue.path}/items")["results"]}
    assert shown == {failed: "business", marked: None}
    for path in (f"{queue.path}/{by_kind}", f"/{by_kind}"):
        assert admin.get(path, expect=409)["code"] == "search_not_ready"
    retry = {"do": {"action": "retry"}, "filter": {"failure_kind": "business"}}
    assert admin.post(f"{queue.path}/bulk-actions", retry, expect=409)["code"] == "search_not_ready"
    page = admin.browser().get(f"/queues/{queue.id}?failure_kind=business", follow=True)
    assert "still being given their kind" in page.text
    for path in (f"{other.path}/{by_kind}", f"{queue.path}/{by_kind}&state=retrying"):
        assert admin.get(path)["results"] == []
    failure_kind_backfill.catch_up()
    assert [each["id"] for each in admin.get(f"/{by_kind}")["results"]] == [failed]
