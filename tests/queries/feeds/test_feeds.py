import random

import pytest
from django.db import connection

from queues import db
from queues.common import limits
from queues.domain.masks.masking import MASK
from queues.queries import changes
from tests.queries.feeds.reader import Reader
from tests.queries.items.export.helpers import imported, records

HISTORY = b"Name,State,Ended\nOld,completed,2019-05-01T00:00:00Z\n"
AS_HISTORY = {"columns": {"State": {"to": "state"}, "Ended": {"to": "finished_at"}}}


def test_a_copy_stays_whole_through_any_work_and_any_clock(admin, make_queue, clock, monkeypatch):
    monkeypatch.setattr(changes, "_FIRST_ROWS", 2)
    choose, queues = random.Random(18), [make_queue(max_retries=1), make_queue("Claims", lease_seconds=60)]
    items = [Reader(admin, "/items", naive=naive, limit=7) for naive in (False, True)]
    attempts = [Reader(admin, "/attempts", naive=naive, limit=7) for naive in (False, True)]
    ids, held = [], []
    calls = [("complete", {}), ("exception", {"reason": "No"}), ("release", {}), ("heartbeat", {"status": "Busy"})]
    actions = [("tag", {"add": ["x"]}), ("retry", {}), ("hold", {}), ("done", {}), ("checked", {}), ("cancel", {})]
    for step in range(30):
        # Standing still and going back are what another server's clock does.
        clock.shift(choose.choice([0, 0, -3, 1, 100]))
        queue = choose.choice(queues)
        ids += queue.add(*(f"{step}-{n}" for n in range(choose.randint(1, 2))))
        held += queue.claim(count=2)["items"]
        for item in choose.sample(held, min(2, len(held))):
            call, body = choose.choice(calls)
            queue.bot.send("POST", f"/leases/{item['lease']}/{call}", body)
        action, body = choose.choice(actions)
        admin.send("POST", f"/items/{choose.choice(ids)}/{action}", body)
        if step % 6 == 5:
            # Changes that are dated ahead of a server's clock wait for it.
            clock.shift(20)
        if step % 3 == 2:
            for reader in (*items, *attempts):
                reader.refresh()
        if step % 6 == 5:
            stored = {row["id"]: row for row in admin.get("/items?limit=1000")["results"]}
            assert items[0].rows == items[1].rows == stored
    ended = {
        (item_id, attempt["number"]): attempt
        for item_id in ids
        for attempt in admin.get(f"/items/{item_id}/history")["attempts"]
        if attempt["outcome"]
    }
    assert {"completed", "exception", "expired"} <= {attempt["outcome"] for attempt in ended.values()}
    for reader in attempts:
        assert {key: {part: reader.rows[key][part] for part in each} for key, each in ended.items()} == ended
    assert items[0].refresh() == attempts[0].refresh() == []


def test_a_finished_item_that_changes_and_imported_history_both_come(admin, queue, clock):
    (item_id,) = queue.add("Ken")
    done = queue.finish(queue.take())
    reader = Reader(admin, f"{queue.path}/items")
    assert (reader.keys(), reader.keys()) == (["Ken"], [])
    clock.shift(60)
    tagged = queue.act(item_id, "tag", add=["paid"], updated_at=done["updated_at"])
    assert (tagged["finished_at"], tagged["updated_at"]) == (done["finished_at"], "2027-03-01T12:01:00Z")
    queue.act(item_id, "tag", add=["late"], updated_at=done["updated_at"], expect=409)
    imported(admin, queue, HISTORY, **AS_HISTORY)
    assert [(row["key"], row["finished_at"][:4]) for row in reader.refresh()] == [("Ken", "2027"), ("Old", "2019")]
    assert Reader(admin, "/attempts").keys() == ["Ken"]
    assert queue.keys("updated_after=2027-03-01T12:01:00Z&order=newest") == ["Old", "Ken"]
    assert queue.keys("updated_after=2027-03-01T12:01:01Z&order=newest") == []


@pytest.mark.parametrize("query", ["state=pending&tag_filter=uk", "key=9", "data=Name=9"])
def test_a_filtered_page_ends_after_so_many_rows_and_the_next_goes_on(admin, queue, monkeypatch, query):
    monkeypatch.setattr(limits, "FEED_ROWS_READ", 4)
    queue.add(*"012345678")
    queue.add("9", tags=["uk"])
    assert Reader(admin, "/items", query=query).keys() == ["9"]
    first = admin.get(f"/items?limit=3&updated_after=2000-01-01&{query}")
    assert (len(first["results"]), bool(first["next"])) == ((1, False) if "key" in query else (0, True))


@pytest.mark.parametrize("path", ["/items/export.csv", "/queues/Invoices/export.csv"])
def test_an_export_is_a_feed_too(admin, queue, path):
    def since(position):
        response = admin.send("GET", f"{path}?updated_after={position}")
        return [row["item.key"] for row in records(response.getvalue())], response["Next-Updated-After"]

    queue.add("Ken", "Yu")
    queue.finish(queue.take())
    keys, position = since("2000-01-01")
    assert keys == ["Yu", "Ken"]
    queue.take()
    assert since(position)[0] == ["Yu"]


def test_attempts_are_filtered_masked_and_of_the_readers_queues(admin, make_caller, make_queue):
    reader = make_caller("Rea")
    seen, unseen = make_queue(viewers={"accounts": ["Rea"]}), make_queue("Board")
    seen.add({"data": {"Name": "Ken", "IBAN": "DE0212030000"}}, "Yu")
    unseen.add("Plan")
    seen.fail(seen.take(worker="vm-7"), "No DE0212030000", kind="business")
    for queue in (seen, unseen):
        queue.finish(queue.take())
    seen.change(fields=[{"name": "IBAN", "type": "text", "sensitive": True}])
    failed, completed = sorted(Reader(reader, "/attempts").refresh(), key=lambda row: row["item"])
    parts = "queue", "key", "number", "bot", "worker", "outcome", "kind", "reason"
    assert [failed[part] for part in parts] == [
        "Invoices",
        "Ken",
        1,
        "bot-1",
        "vm-7",
        "exception",
        "business",
        f"No {MASK}",
    ]
    assert (completed["key"], completed["outcome"]) == ("Yu", "completed")
    for query, keys in {"queue=board": ["Plan"], "outcome=exception": ["Ken"], "bot=admin": []}.items():
        assert Reader(admin, "/attempts", query=query).keys() == keys
    reader.get("/attempts?queue=Board", expect=404)
    for path in ("/attempts?", "/items?"):
        for query, pointer in {
            "updated_after=soon": "/updated_after",
            "updated_after=2000-01-01&cursor=7": "/cursor",
        }.items():
            assert reader.get(path + query, expect=400)["errors"][0]["pointer"] == pointer


def test_each_part_of_a_feed_is_read_in_the_order_of_an_index(admin, queue, monkeypatch):
    queue.add(*map(str, range(50)))
    plans, query = [], db.query
    explain = "EXPLAIN QUERY PLAN" if connection.vendor == "sqlite" else "EXPLAIN"

    def explained(sql, *params):
        if "picked" in sql:
            plans.extend(row[-1] for row in query(f"{explain} {sql}", *params))
        return query(sql, *params)

    monkeypatch.setattr(db, "query", explained)
    admin.get("/items?updated_after=2000-01-01")
    admin.get("/attempts")
    plan = "\n".join(plans)
    for index in ("open_by_change", "finished_by_time", "finished_by_change", "attempt_by_change"):
        assert index in plan, plan
    assert not any(word in plan for word in ("Sort", "Seq Scan", "TEMP B-TREE", "SCAN queues_")), plan
