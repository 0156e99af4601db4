import random
import threading
from datetime import UTC

import pytest
from django.db import connection, connections
from django.db.transaction import atomic

from queues import tasks
from queues.engine.search_index import search_blocks
from queues.models import SearchBlock
from queues.queries.filtering.filters import ItemFilter, Selection
from queues.queries.items import listing
from queues.queries.search import search


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(search_blocks, "BLOCK_ITEMS", 3)
    monkeypatch.setattr(search, "FEW_ITEMS", 0)


def noted(name, note):
    return {"data": {"Name": name, "Note": note}}


def correct(queue, held, note):
    queue.finish(held, "heartbeat", data={"Name": held["key"], "Note": note})


def stored():
    return "\n".join(lines or "" for lines in SearchBlock.objects.values_list("lines", flat=True))


def test_blocks_change_no_result(make_queue):
    chance = random.Random(5)
    notes = ["田中太郎", "João", "INV0004711", "インボイス", "100%", "a_b", "c:\\d", "two\nlines", *"xxxxxxxx"]
    queues = [make_queue(name) for name in "ABC"]
    for number in range(24):
        queue = queues[2] if number == 9 else chance.choice(queues[:2])
        queue.add(*(noted(f"k{number}-{n}", notes[(2 * number + n) % len(notes)]) for n in range(2)))
        if number % 4 == 0:
            queue.finish(queue.take())
        if number == 20:
            search_blocks.pack_some()
    assert SearchBlock.objects.filter(is_due=False).count() > 10
    for words in ("田", "joao", "0004711", "ｲﾝﾎﾞｲｽ", "%", "_", "\\", "o\nl", "1\nx", "x", "k9"):
        for state in ([], ["pending"]):
            selection = Selection([queue.id for queue in queues], ItemFilter(q=words, state=state), UTC)
            expected = sorted(selection.items().values_list("id", flat=True))
            assert 0 < len(expected) < 48, words
            for order, step in (("arrival", 1), ("newest", -1)):
                pages = [listing.page(selection, order, None, 4)]
                while pages[-1].next_cursor:
                    pages.append(listing.page(selection, order, pages[-1].next_cursor, 4))
                assert [each for page in pages for each in page.item_ids] == expected[::step], words


def test_only_the_ranges_that_can_match_are_read(queue):
    ids = queue.add(*(f"key {letter}" for letter in "abcdfghijl"))
    tasks.tick()
    asked = []
    selection = Selection([queue.id], ItemFilter(), UTC)
    search.first_matches(selection, "key f", lambda span: asked.append(span[1:3]) or [], None, 5, newest=True)
    assert asked == [(ids[9], ids[9]), (ids[3], ids[5])]


def test_a_correction_is_found_at_once_and_its_old_value_goes(queue):
    queue.add(noted("a", "wrong"), *"bcdef")
    search_blocks.pack_some()
    correct(queue, queue.take(), "right")
    assert (queue.keys("q=right"), queue.keys("q=wrong")) == (["a"], [])
    assert "wrong" not in stored()
    search_blocks.pack_some()
    assert "right" in stored()


def test_a_correction_during_packing_is_not_lost(queue, monkeypatch):
    queue.add(noted("a", "wrong"), *"bc")
    held, query = queue.take(), search_blocks.db.query

    def overtaken(sql, *params):
        rows = query(sql, *params)
        if sql.startswith("SELECT search "):
            correct(queue, held, "right")
        return rows

    monkeypatch.setattr(search_blocks.db, "query", overtaken)
    search_blocks.pack_some()
    assert queue.keys("q=right") == ["a"]


def test_deleted_values_leave_the_blocks(admin, queue):
    ids = queue.add(*(f"secret-{number}" for number in range(9)))
    search_blocks.pack_some()
    for item_id in (ids[0], *ids[6:]):
        admin.delete(f"/items/{item_id}")
    assert sorted(stored().split()) == ["secret-3", "secret-4", "secret-5"]
    search_blocks.pack_some()
    assert sorted(stored().split()) == [f"secret-{number}" for number in range(1, 6)]
    assert SearchBlock.objects.count() == 2
    admin.delete(queue.path)
    assert not SearchBlock.objects.exists()


def test_very_long_values_are_searched_in_place(queue, monkeypatch):
    monkeypatch.setattr(search_blocks, "BLOCK_LENGTH", 10)
    queue.add(noted("a", "a very long note"), *"bc")
    search_blocks.pack_some()
    assert list(SearchBlock.objects.values_list("is_due", "lines")) == [(False, None)]
    assert queue.keys("q=long") == ["a"]


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite commits ids in order")
def test_an_add_that_commits_after_later_ones_is_packed(transactional_db, queue):
    def in_thread(work):
        thread = threading.Thread(target=lambda: (work(), connections.close_all()))
        thread.start()
        return thread

    queue.add("first")
    with atomic():
        queue.add("slow")
        in_thread(lambda: queue.add("b", "c")).join(10)
        packer = in_thread(search_blocks.pack_some)
        packer.join(0.3)
    packer.join()
    assert "slow" in stored()
