"""A claim must cost the same however much the queue holds, even with a plan made while it was empty."""

import re

import pytest
from django.db import connection

from queues import db, tag_filter
from queues.engine import pick


def plan(queue, wanted, after_id=None):
    db.lock(queue.id, alone=False)
    sql, params = pick.statement(queue.id, 0, 1, wanted, after_id)
    explain = "EXPLAIN QUERY PLAN" if connection.vendor == "sqlite" else "EXPLAIN"
    return "\n".join(row[-1] for row in db.query(f"{explain} {sql}", *params))


def tagged(written):
    return pick.Wanted(tags=tuple(tag_filter.parse(written)))


@pytest.mark.parametrize("backlog", [0, 2000])
@pytest.mark.parametrize(
    ("wanted", "after_id", "index"),
    [
        (pick.Wanted(), None, "open_in_claim_order"),
        (tagged("-vip; card:*"), None, "open_in_claim_order"),
        (tagged("uk; -vip"), None, "tag_in_claim_order"),
        (pick.Wanted(), 5, "open_by_state|openitem_pkey"),
    ],
)
def test_a_claim_reads_one_index_in_order(queue, backlog, wanted, after_id, index):
    queue.add(*map(str, range(backlog)), tags=["uk"])
    found = plan(queue, wanted, after_id)
    assert re.search(index, found), found
    assert not re.search(r"Seq Scan|Sort|TEMP B-TREE|^SCAN", found, re.MULTILINE), found


def test_a_claim_by_key_reads_only_the_items_with_that_key(queue):
    queue.add(*map(str, range(2000)))
    found = plan(queue, pick.Wanted(key="7"))
    assert not re.search(r"Seq Scan|^SCAN (progress|item)|open_in_claim_order|open_by_state", found, re.MULTILINE), (
        found
    )
