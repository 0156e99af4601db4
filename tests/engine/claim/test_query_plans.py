"""A claim must cost the same however much the queue holds, even with a plan made while it was empty."""

import re

import pytest
from django.db import connection

from queues import db
from queues.domain.filters import tag_filter
from queues.engine.claim import next_items
from queues.engine.core import records
from queues.engine.rules import unique_keys
from queues.engine.upkeep import key_rebuild
from queues.queries import key_spellings
from queues.queries.filtering import items_by_bot
from tests.statements import recorded_statements


def plan(queue, wanted, after_id=None, item_ids=None):
    return plan_of(queue, *next_items.statement(queue.id, 0, 1, wanted, after_id, item_ids))


def plan_of(queue, sql, params):
    db.lock(queue.id, exclusive=False)
    explain = "EXPLAIN QUERY PLAN" if connection.vendor == "sqlite" else "EXPLAIN"
    return "\n".join(row[-1] for row in db.query(f"{explain} {sql}", *params))


def tagged(written):
    return next_items.Wanted(tags=tuple(tag_filter.parse(written)))


@pytest.mark.parametrize("backlog", [0, 2000])
@pytest.mark.parametrize(
    ("wanted", "after_id", "index"),
    [
        (next_items.Wanted(), None, "open_in_claim_order"),
        (tagged("-vip; card:*"), None, "open_in_claim_order"),
        (tagged("uk; -vip"), None, "tag_in_claim_order"),
        (next_items.Wanted(key="often", spellings=("often", "of\u200bten")), None, "open_in_claim_order"),
        (next_items.Wanted(), 5, "open_by_state"),
    ],
)
def test_a_claim_reads_one_index_in_order(queue, backlog, wanted, after_id, index):
    queue.add(*map(str, range(backlog)), tags=["uk"])
    found = plan(queue, wanted, after_id)
    assert re.search(index, found), found
    assert not re.search(r"Seq Scan|Sort|TEMP B-TREE|^SCAN|item_by_key", found, re.MULTILINE), found


@pytest.mark.parametrize("item_ids", [None, [1, 2]])
def test_a_claim_of_several_items_measures_only_those(queue, item_ids):
    found = plan_of(queue, *next_items.statement(queue.id, 0, 9, next_items.Wanted(), None, item_ids, with_size=True))
    assert not re.search(r"Seq Scan|^SCAN (queues_)?item", found, re.MULTILINE), found


def test_a_claim_by_key_reads_only_the_items_with_that_key(queue):
    queue.add(*map(str, range(2000)))
    found = plan(queue, next_items.Wanted(key="7", spellings=("7",)), item_ids=[8])
    assert not re.search(r"Seq Scan|^SCAN (progress|item)|open_in_claim_order|open_by_state", found, re.MULTILINE), (
        found
    )


def test_a_claim_by_key_can_skip_to_the_next_pending_item(queue):
    found = plan_of(queue, next_items.NEXT_PENDING, [queue.id, 0, 1])
    assert "open_by_state" in found and not re.search("Sort|TEMP B-TREE", found), found
    found = plan_of(queue, next_items.WITH_KEY, ["7", queue.id, 1, 100])
    assert "item_by_key" in found and re.search(r"id>\?|Index Cond.*, id\) >=", found), found
    assert not re.search("Sort|TEMP B-TREE", found), found
    found = plan_of(queue, next_items.AT_THE_FRONT, ["7", queue.id, 100])
    assert "open_in_claim_order" in found and not re.search("Sort|TEMP B-TREE|item_by_key", found), found


@pytest.mark.parametrize(
    ("unique", "backlog", "waiting"), [("off", 1, 1), ("off", 300, 1), ("open", 300, 1), ("off", 0, 300)]
)
def test_a_claim_by_a_key_of_many_items_reads_few_of_them(make_queue, monkeypatch, unique, backlog, waiting):
    monkeypatch.setattr(next_items, "_FIRST_LOOK", 5)
    queue = make_queue()
    if backlog:
        queue.add(*map(str, range(backlog)))
    queue.add(*["often"] * 300)
    queue.bulk("cancel", keys=["often"])
    queue.change(unique_keys=unique)
    first = queue.add(*["often"] * waiting)[0]
    read, query = [], db.query
    monkeypatch.setattr(db, "query", lambda *asked: read.extend(rows := query(*asked)) or rows)
    assert queue.take(key="often")["id"] == first
    assert len(read) < 30


def test_a_claim_by_key_finds_its_items_amid_other_work_and_history(queue, monkeypatch):
    monkeypatch.setattr(next_items, "_FIRST_LOOK", 2)
    often = queue.add(*["a", "b", "c", "often"] * 40)[3::4]
    queue.bulk("cancel", ids=often[:20] + often[21:39])
    queue.act(often[39], "priority", priority=-1)
    assert [item["id"] for item in queue.claim(key="often", count=3)["items"]] == [often[39], often[20]]


def test_the_search_for_a_shared_key_looks_each_one_up(queue):
    found = plan_of(queue, key_rebuild.SHARED_KEY, [queue.id])
    assert "item_by_key" in found and not re.search("Seq Scan|Sort|TEMP B-TREE|^SCAN", found, re.MULTILINE), found


def test_the_items_of_a_rarely_active_bot_are_found_by_time(queue):
    found = plan_of(queue, items_by_bot.IN_QUARTER, [queue.id, "completed", 2**50, db.id_list([1])])
    assert "finished_by_time" in found, found


def test_a_walk_through_one_state_reads_no_other_items(queue):
    sql = f"SELECT * FROM queues_openitem WHERE queue_id = $1 AND {records.IN_STATE_AFTER}"
    found = plan_of(queue, sql, [queue.id, "staged", 0, 10])
    assert "open_by_state" in found and not re.search("Sort|TEMP B-TREE", found), found


def test_a_keys_spellings_are_read_from_their_index(queue):
    found = plan_of(queue, key_spellings.UNUSUAL, [db.text_list(["a", "b"])])
    assert "item_by_folded_key" in found and "item_by_key" not in found, found
    assert not re.search("Seq Scan|Sort|TEMP B-TREE|SCAN queues_item", found), found


def test_a_unique_key_is_looked_up_by_itself(queue):
    found = plan_of(queue, unique_keys.HOLDERS, [queue.id, '{"a": null, "b": null}'])
    assert re.search(r"queue_id ?=.* AND \(?digest ?=", found), found


def test_a_queue_that_uses_no_optional_rule_runs_no_statement_for_one(queue):
    queue.add("a", "b")
    result = {"lease": queue.take()["lease"], "outcome": "completed"}
    with recorded_statements() as statements:
        queue.take(results=[result])
    # The token with its grants, the queue, the result's item, and the next item.
    assert sum(each.lstrip().startswith("SELECT") and "queues_" in each for each in statements) == 4
    tables = {name for each in statements for name in re.findall(r"(?:INTO|UPDATE|DELETE FROM) queues_(\w+)", each)}
    assert tables == {"openitem", "finisheditem", "tally", "throughput"}
