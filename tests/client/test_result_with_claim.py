"""A completion that is sent with the next claim is never lost, late or doubled."""

import os
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from controlroom_client import ApiError, BusinessError, ControlRoom, Unreachable, completion
from tests.client.proxy import LossyProxy
from tests.client.runner_process import HELD, SCRIPTED, finish, hear
from tests.live.processes import ask_to_stop, wait_for

OPTION = "--result-with-claim"


@pytest.fixture
def no_hurry(monkeypatch, room):
    """The background thread sends nothing, however slow the machine is."""
    monkeypatch.setattr(completion.WaitingCompletions, "_run", lambda _self: None)


@pytest.fixture
def proxy(shared_server):
    """`seen` has the last word of each request's path. `lose(n)` says whether to drop the nth reply."""

    def drops(request):
        made.seen.append(request.split()[1].rpartition(b"/")[2].decode())
        return made.lose(len(made.seen))

    with LossyProxy(shared_server.port, drops) as made:
        made.seen, made.lose = [], lambda _number: False
        yield made


@pytest.fixture
def bot(proxy, room, no_hurry):
    with ControlRoom(proxy.url, room.token) as client:
        yield client


def work(client, *queues, **options):
    return client.work([queue.name for queue in queues], result_with_claim=True, **options)


def drain(loop, do=lambda _item: None):
    worked = []
    for item in loop:
        with item:
            worked.append(item)
            do(item)
    return worked


def states(queue):
    return [item.state for item in queue.items()]


def test_an_item_takes_one_request_with_its_output_and_follow_ups(new_queue, bot, proxy):
    queue, later = new_queue({"n": 0}, {"n": 1}, {"n": 2}), new_queue()
    for item in bot.queue(queue.name).work(result_with_claim=True):
        with item:
            item.output = [item.data["n"]]
            item.follow_up(item.data, later.name)
        item.output.append("changed after the block")
    assert proxy.seen == ["claim"] * 4
    assert item.state == "completed"
    assert [(each.state, each.output) for each in queue.items()] == [("completed", [n]) for n in range(3)]
    assert [each.data["n"] for each in later.items()] == [0, 1, 2]


def test_failures_and_explicit_results_go_at_once_and_attachments_go_first(new_queue, bot, proxy):
    queue, heard = new_queue({"n": 0}, {"n": 1}, {"n": 2}), []
    for item in work(bot, queue):
        with item:
            if item.data["n"] == 0:
                raise BusinessError("No")
            item.complete() if item.data["n"] == 1 else item.attach(b"paid", name="receipt")
        heard.append(item.state)
    assert heard == ["exception", "completed", "locked"]
    sent = [word.partition("?")[0] for word in proxy.seen]
    assert sent == ["claim", "exception", "claim", "complete", "claim", "attachments", "claim"]
    assert states(queue) == ["exception", "completed", "completed"]


@pytest.mark.parametrize(("order", "expected"), [("priority", "aabb"), ("round_robin", "abab")])
def test_a_rotation_keeps_its_order(new_queue, bot, proxy, order, expected):
    queues = [new_queue({"of": name}, {"of": name}) for name in "ab"]
    assert "".join(item.data["of"] for item in drain(work(bot, *queues, order=order))) == expected
    assert set(proxy.seen) == {"claim"}
    assert states(queues[0]) + states(queues[1]) == ["completed"] * 4


@pytest.mark.parametrize("way", ["break", "error", "interrupt", "stop event", "stop request", "closed client"])
def test_a_loop_that_ends_sends_its_last_result_and_takes_no_other_item(new_queue, bot, owner, bot_account, way):
    queue, stop = new_queue({}, {}), threading.Event()

    def loop():
        for item in work(bot, queue, stop=stop):
            with item:
                if way == "stop request":
                    owner.call("POST", f"bots/{bot_account['id']}/stop", {})
            if way == "break":
                break
            if way == "stop event":
                stop.set()
            if way in ("error", "interrupt"):
                raise KeyError if way == "error" else KeyboardInterrupt

    if way == "closed client":
        with bot, next(_kept := work(bot, queue)):
            pass
    elif way in ("error", "interrupt"):
        with pytest.raises((KeyError, KeyboardInterrupt)):
            loop()
    else:
        loop()
    assert [(item.state, item.attempts) for item in queue.items()] == [("completed", 1), ("pending", 0)]


def test_a_result_waits_neither_for_a_slow_bot_nor_for_more_work(new_queue, room):
    queue = new_queue({}, {})
    with closing(work(room, queue)) as loop:
        with next(loop) as item:
            pass
        wait_for(lambda: item.state == "completed")
        assert states(queue) == ["completed", "pending"]
    stop = threading.Event()
    staying = threading.Thread(target=drain, args=[work(room, queue, stay=True, stop=stop)])
    staying.start()
    try:
        wait_for(lambda: states(queue) == ["completed"] * 2)
    finally:
        stop.set()
        staying.join()


def test_a_program_that_exits_with_its_loop_unfinished_sends_its_result(new_queue, room):
    queue = new_queue({}, {})
    script = (
        "import os, sys; from controlroom_client import ControlRoom\n"
        "loop = ControlRoom().work(sys.argv[1:], result_with_claim=True)\n"
        "with next(loop): pass\n"
    )
    settings = {"CONTROLROOM_URL": room.url, "CONTROLROOM_TOKEN": room.token}
    ended = subprocess.run([sys.executable, "-c", script, queue.name], env=os.environ | settings, capture_output=True)
    assert (ended.returncode, ended.stderr) == (0, b"")
    assert states(queue) == ["completed", "pending"]


@pytest.mark.parametrize("fault", ["output", "follow-up", "shape"])
def test_a_refused_result_raises_the_same_error_and_leaves_the_next_item_free(new_queue, bot, fault):
    def spoil(item):
        if fault == "output":
            item.output = "x" * 2**21
        else:
            item.follow_up({}, "No such queue" if fault == "follow-up" else 7)

    errors = []
    for option in (False, True):
        queue = new_queue({}, {})
        with pytest.raises(ApiError) as refusal:
            drain(bot.work([queue.name], result_with_claim=option), spoil)
        errors.append(refusal.value.args)
        assert states(queue) == ["unknown", "pending"]
    assert errors[0] == errors[1]


@pytest.mark.parametrize("go_on", [next, lambda loop: loop.close()], ids=["next", "close"])
def test_a_refusal_in_the_background_is_raised_by_the_loop(new_queue, room, caplog, go_on):
    queue = new_queue({}, {})
    with next(loop := work(room, queue)) as item:
        item.follow_up({}, "No such queue")
    wait_for(lambda: "could not be recorded" in caplog.text)
    with pytest.raises(ApiError):
        go_on(loop)
    assert [(each.state, each.attempts) for each in queue.items()] == [("unknown", 1), ("pending", 0)]


def test_a_lost_lease_is_a_warning_and_the_loop_goes_on(new_queue, bot, owner, caplog):
    queue = new_queue({"unlock": True}, {})

    def take_away(item):
        for action in ("unlock", "cancel") if item.data else ():
            owner.call("POST", f"items/{item.id}/{action}")

    worked = drain(work(bot, queue), take_away)
    assert [item.lost for item in worked] == [True, False]
    assert "was lost" in caplog.text
    assert states(queue) == ["cancelled", "completed"]


def test_a_refused_claim_does_not_cost_the_result(new_queue, bot, owner):
    first, second = new_queue({}), new_queue()
    with pytest.raises(ApiError) as refusal:
        drain(work(bot, first, second, order="round_robin"), lambda _item: owner.call("DELETE", second._path))
    assert refusal.value.status == 404
    assert states(first) == ["completed"]


def test_lost_replies_double_nothing(new_queue, bot, proxy):
    queue, later = new_queue(*({"n": n} for n in range(5))), new_queue()
    proxy.lose = lambda number: number % 2
    worked = drain(work(bot, queue), lambda item: item.follow_up(item.data, later.name))
    assert proxy.seen == ["claim"] * 12
    assert [item.data for item in worked] == [item.data for item in later.items()] == [{"n": n} for n in range(5)]
    assert [(item.state, item.attempts) for item in queue.items()] == [("completed", 1)] * 5


def test_a_spent_key_doubles_nothing(new_queue, bot, proxy, owner):
    queue, later = new_queue({"n": 0}, {"n": 1}, {"n": 2}), new_queue()
    unseen = list(queue.items())[1]
    proxy.lose = lambda number: number == 2 and owner.call("POST", f"items/{unseen.id}/unlock", {})
    drain(work(bot, queue), lambda item: item.follow_up(item.data, later.name))
    assert [item.data["n"] for item in later.items()] == [0, 2]
    assert states(queue) == ["completed", "unknown", "completed"]


def test_no_other_result_follows_one_that_may_have_arrived(new_queue, bot, proxy):
    queue, bot.connection.patience = new_queue({}), 0
    proxy.lose = lambda number: number > 1
    with pytest.raises(Unreachable):
        drain(work(bot, queue))
    assert (proxy.seen, states(queue)) == (["claim", "claim"], ["completed"])


@pytest.mark.parametrize("is_sent", [False, True])
def test_ctrl_c_during_the_claim_keeps_the_result_and_frees_the_next_item(new_queue, bot, monkeypatch, is_sent):
    queue, send = new_queue({}, {}), bot.connection.send

    def interrupted(*request, **options):
        monkeypatch.setattr(bot.connection, "send", send)
        if is_sent:
            send(*request, **options)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        drain(work(bot, queue), lambda _item: monkeypatch.setattr(bot.connection, "send", interrupted))
    assert states(queue) == ["completed", "pending"]


def test_parallel_slots_send_results_with_claims_through_lost_replies(bench, proxy):
    queue = bench.scripted("exit(65)", *[f"print({n})" for n in range(11)])
    proxy.lose = lambda number: number % 3 == 0 and proxy.seen[number - 1] == "claim"
    code, said = bench.run(queue, SCRIPTED, OPTION, "--parallel", "3", CONTROLROOM_URL=proxy.url)
    assert code == 3 and "11 completed, 1 exception" in said
    assert proxy.dropped and "complete" not in proxy.seen
    items = bench.items(queue)[1:]
    assert [(item["output"], item["attempts"], bench.log(item)) for item in items] == [
        (n, 1, f"{n}\n") for n in range(11)
    ]


def test_the_runner_mends_a_refused_output_and_quits_on_a_refused_follow_up(bench):
    result = "write(env['CONTROLROOM_RESULT_FILE'], {})".format
    queue = bench.scripted(
        result("""'{"output": "%s"}' % ('x' * 2**21)"""),
        result("""'{"follow_ups": [{"data": {}, "queue": "No such queue"}]}'"""),
        "pass",
    )
    assert bench.run(queue, SCRIPTED, OPTION)[0] == 1
    assert bench.states(queue) == ["completed", "unknown", "pending"]


def test_a_runner_that_is_stopping_claims_nothing_with_its_last_result(bench):
    queue = bench.queue({}, {})
    runner = bench.start(queue, HELD, OPTION)
    bench.began(1)
    ask_to_stop(runner)
    hear(runner, "Stopping")
    bench.let_go()
    assert finish(runner)[0] == 0
    assert [(item["state"], item["attempts"]) for item in bench.items(queue)] == [("completed", 1), ("pending", 0)]
