"""Waiting through real servers. No test asserts a time, but each would take a minute if its wait were not ended."""

import _thread
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from controlroom_client import ApiError, ControlRoom
from controlroom_client.connection import queue_path
from controlroom_client.loop import work_listener
from tests.client.proxy import LossyProxy
from tests.client.runner_process import RunnerProcess, finish, hear
from tests.live.processes import ask_to_stop, wait_for

# Well under a wait's length.
SOON = 30


@pytest.fixture
def background():
    pool = ThreadPoolExecutor(20)
    yield pool.submit
    pool.shutdown(wait=False)


@pytest.fixture
def peeks(room, monkeypatch):
    """The queue of each wait that the client has begun."""
    begun, peek = [], room.claims.peek

    def noting(queue, *wanted, **options):
        begun.append(queue)
        return peek(queue, *wanted, **options)

    monkeypatch.setattr(room.claims, "peek", noting)
    return begun


def claim(room, queue, **body):
    return room.call("POST", f"{queue_path(queue.name)}/claim", {"wait": 60} | body)


def let_claims_begin(room, queue):
    """A wait that runs out. The claims that were sent before it are waiting by then."""
    assert claim(room, queue, wait=0.3)["reason"] == "empty"


def listeners():
    return [thread for thread in threading.enumerate() if thread.name == "controlroom-wait"]


def test_more_bots_than_threads_wait_on_two_servers_and_a_shutdown_answers_them(
    own_server, room, new_queue, background
):
    queue, idle = new_queue(), new_queue()
    with own_server.another("--workers", "1") as second, ControlRoom(second.url, room.token) as far:
        claims = [background(claim, each, queue) for each in (room, far) for _ in range(9)]
        cut_short = background(claim, far, idle)
        let_claims_begin(far, queue)
        queue.add([{"n": number} for number in range(18)])
        assert len({each.result(SOON)["items"][0]["id"] for each in claims}) == 18
        assert not cut_short.done()
        second.ask_to_stop()
        assert cut_short.result(SOON)["reason"] == "empty"
    assert "Traceback" not in second.log, second.log


def test_a_claim_whose_caller_has_gone_takes_no_item(shared_server, room, new_queue):
    queue = new_queue()
    with socket.create_connection(("127.0.0.1", shared_server.port)) as caller:
        head = f"POST /api/v1/{queue_path(queue.name)}/claim HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 11\r\n"
        head += f"Content-Type: application/json\r\nAuthorization: Bearer {room.token}\r\n"
        caller.sendall(f'{head}\r\n{{"wait":60}}'.encode())
        let_claims_begin(room, queue)
        caller.setblocking(False)
        with pytest.raises(BlockingIOError):
            caller.recv(1)
    let_claims_begin(room, queue)
    queue.add([{"n": 1}])
    assert claim(room, queue, key="another", wait=0.3)["reason"] == "no_match"
    assert queue.counts()["pending"] == 1


def test_claim_waits_for_an_item_or_gives_none(new_queue, background, peeks):
    queue = new_queue()
    assert queue.claim(wait=0.2) is None
    waiting = background(queue.claim, wait=120)
    wait_for(lambda: len(peeks) == 2)
    queue.add([{"n": 1}])
    with waiting.result(SOON) as item:
        assert item.data == {"n": 1}
    with pytest.raises(ValueError, match="0 or more"):
        queue.claim(wait=-1)


def test_a_loop_waits_on_all_its_queues_and_stops_waiting_while_it_works(room, new_queue, background, peeks):
    first, second = new_queue(), new_queue()
    loop = room.work([first.name, second.name], stay=True)
    waiting = background(next, loop)
    wait_for(lambda: len(peeks) == 2)
    second.add([{"n": 1}])
    with waiting.result(SOON):
        wait_for(lambda: not listeners(), SOON)
    loop.close()
    assert (len(peeks), second.counts()["completed"]) == (2, 1)


@pytest.mark.parametrize("how", ["event", "operator", "ctrl-c"])
def test_a_waiting_loop_is_ended_by(how, owner, bot_account, new_queue, background, peeks):
    queue, stop = new_queue(), threading.Event()
    end = {
        "event": stop.set,
        "operator": lambda: owner.call("POST", f"bots/{bot_account['id']}/stop", {}),
        "ctrl-c": _thread.interrupt_main,
    }[how]
    background(lambda: (wait_for(lambda: peeks), end()))
    try:
        assert not list(queue.work(stay=True, stop=stop))
    except KeyboardInterrupt:
        assert how == "ctrl-c"
    wait_for(lambda: not listeners(), SOON)
    queue.add([{"n": 1}])
    assert (len(peeks), queue.counts()["pending"]) == (1, 1)


def test_a_lost_right_ends_the_loop_with_its_error(owner, room, new_queue, background):
    queue = new_queue()
    waiting, raw = background(next, queue.work(stay=True)), background(claim, room, queue)
    let_claims_begin(room, queue)
    owner.call("PATCH", queue_path(queue.name), {"consumers": {"accounts": []}})
    for error in (raw.exception(SOON), waiting.exception(SOON)):
        assert (type(error), error.status) == (ApiError, 403)


def test_a_wait_that_a_proxy_cuts_only_delays(shared_server, room, new_queue, monkeypatch):
    monkeypatch.setattr(work_listener, "WAIT_SECONDS", 0.1)
    queue = new_queue({"n": 1}, {"n": 2}, max_locked=1)
    first, replies = queue.claim(), []

    def drops(_request):
        replies.append(1)
        if len(replies) == 2:
            first.complete()
        return len(replies) == 2

    with LossyProxy(shared_server.port, drops) as proxy, ControlRoom(proxy.url, room.token) as behind:
        with behind.queue(queue.name).claim(wait=SOON) as item:
            assert item.data == {"n": 2}
        assert len(proxy.dropped) == 1


def test_the_runner_waits_for_work_and_ends_on_a_signal(shared_server, bot_account, tmp_path):
    runner = RunnerProcess(shared_server, bot_account, tmp_path)
    try:
        queue = runner.queue()
        process = runner.start(queue, "pass", "--stay", "--parallel", "2")
        hear(process, "Waiting")
        runner.add(queue, {"n": 1})
        wait_for(lambda: runner.states(queue) == ["completed"], SOON)
        ask_to_stop(process)
        assert finish(process)[0] == 0
    finally:
        runner.close()
