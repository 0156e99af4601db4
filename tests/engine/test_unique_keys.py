import pytest


def outcomes(queue, *names):
    reply = queue.bot.post(f"{queue.path}/items", {"items": [{"data": {"Name": name}} for name in names]})
    return [row["outcome"] for row in reply["items"]]


@pytest.mark.parametrize("unique", ["open", "ever"])
def test_a_duplicate_is_reported_with_the_original_and_retries_keep_their_key(make_queue, unique):
    queue = make_queue(unique_keys=unique, max_retries=1)
    first, again = queue.add("a", " a ")
    assert first == again
    queue.fail(queue.take())
    assert outcomes(queue, "a", "A") == ["duplicate", "added"]


def test_an_open_key_is_free_once_finished_and_then_blocks_reopening(make_queue, clock):
    queue = make_queue(unique_keys="open")
    (old,) = queue.add("a")
    queue.fail(queue.take())
    assert outcomes(queue, "a") == ["added"]
    assert queue.act(old, "retry", expect=409)["code"] == "key_taken"
    clock.shift(1)
    queue.finish(queue.take())
    assert queue.bulk("retry", filter={})["skipped"][0]["ids"] == [old]


def test_of_two_failures_with_one_key_only_one_is_reopened(make_queue):
    queue = make_queue(unique_keys="open")
    for _ in range(2):
        queue.add("a")
        queue.fail(queue.take())
    assert queue.bulk("retry", filter={})["applied"] == 1
    assert outcomes(queue, "a") == ["duplicate"]


def test_ever_outlives_deletion_but_not_the_withdrawal_of_an_untried_item(make_queue):
    queue = make_queue(unique_keys="ever")
    done, tried, untried = queue.add("done", "tried", "untried")
    queue.finish(queue.take())
    queue.fail(queue.take())
    queue.owner.delete(f"/items/{done}")
    queue.bulk("cancel", ids=[tried, untried])
    assert outcomes(queue, "done", "tried", "untried") == ["duplicate", "duplicate", "added"]
    queue.act(untried, "retry", expect=409)


def test_turning_uniqueness_on_covers_the_items_already_there(queue):
    queue.add("done")
    queue.finish(queue.take())
    _first, second = queue.add("a", "a")
    assert queue.change(unique_keys="ever", expect=409)["code"] == "keys_not_unique"
    queue.act(second, "cancel")
    queue.change(unique_keys="ever")
    assert outcomes(queue, "done", "a") == ["duplicate", "duplicate"]
    queue.change(unique_keys="open")
    assert outcomes(queue, "done", "a") == ["added", "duplicate"]
