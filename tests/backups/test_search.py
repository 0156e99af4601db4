from queues.engine import search_blocks, search_shelves
from queues.reports.search_shelves import ruled_out


def test_search_shelves_work_after_a_restore(queue, monkeypatch, round_trip):
    monkeypatch.setattr(search_blocks, "BLOCK_ITEMS", 1)
    monkeypatch.setattr(search_shelves, "SHELF_BLOCKS", 3)
    monkeypatch.setattr(search_shelves, "LEAST_BLOCKS", 3)
    queue.add("first", "second", "third")
    search_blocks.pack_some()
    search_shelves.build_one()
    before = list(ruled_out([queue.id], "second"))
    round_trip()
    assert list(ruled_out([queue.id], "second")) == before and len(before) == 2
