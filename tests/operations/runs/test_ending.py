from datetime import UTC, datetime

import pytest

from queues.domain import reasons
from queues.engine.claim import claim
from queues.engine.rules import downtime
from queues.engine.runs import end
from queues.engine.upkeep import queue_upkeep
from queues.models import Account, FinishedItem, Role, Run, RunAttempt
from queues.operations import restored
from queues.operations.privacy import retention
from queues.operations.runs import totals, upkeep
from tests.engine.rules.test_downtime import pass_time
from tests.operations.runs.watcher import Watcher
from tests.statements import recorded_statements


@pytest.fixture
def program(clock, queue):
    queue.add("a", "b", "c")
    return Watcher(queue).start()


def test_attempts_are_tied_to_the_run_and_go_by_its_machine(queue, program):
    program.queue.finish(program.queue.take(worker="its own name"))
    program.queue.fail(program.queue.take())
    queue.take()
    assert program.attempts() == {"total": 2, "completed": 1, "exception": 1}
    assert set(FinishedItem.objects.values_list("worker", flat=True)) == {"vm-1"}
    assert program.exit()["state"] == "completed"
    assert program.attempts() == {"total": 2, "completed": 1, "exception": 1}
    assert queue.counts()["locked"] == 1


def test_an_attempt_that_keeps_its_item_locked_is_the_runs_too(make_queue):
    queue = make_queue(max_retries=1)
    queue.add("a")
    program = Watcher(queue).start()
    program.queue.fail(program.queue.take(), keep_locked=True)
    assert program.attempts() == {"total": 2, "exception": 1, "running": 1}


@pytest.mark.parametrize(
    ("result", "state", "reason"),
    [
        ({"exit_code": 0}, "completed", reasons.RUN_ENDED),
        ({"exit_code": 3221225477}, "failed", reasons.RUN_ENDED),
        ({"exit_code": -9, "killed": True}, "killed", reasons.RUN_KILLED),
    ],
)
def test_what_it_holds_in_any_queue_is_abandoned_at_once(queue, make_queue, program, result, state, reason):
    other = make_queue("Other", on_lease_expiry="retry", max_retries=1)
    other.add("x")
    held = program.queue.take()
    program.on(other).take()
    ended = program.exit(**result)
    assert (ended["state"], ended["exit_code"], ended["attempts"]["abandoned"]) == (state, result["exit_code"], 2)
    assert (queue.item(held["id"])["state"], queue.item(held["id"])["reason"]) == ("unknown", reason)
    assert other.take_keys() == ["x"]
    assert program.exit(1) == ended


def test_an_item_that_has_moved_on_to_another_bot_is_left_alone(queue, program):
    program.queue.finish(program.queue.take(key="a"), "release")
    held = queue.take(key="a")
    program.exit()
    assert queue.finish(held)["state"] == "completed"


def test_the_token_dies_with_the_run(queue, program):
    held = program.queue.take()
    program.exit()
    program.caller.post(f"{queue.path}/claim", expect=401)
    program.queue.finish(held, expect=401)
    program.caller.get("/queues", expect=401)
    assert program.heartbeat(expect=409)["code"] == "run_ended"


def test_a_claim_that_was_let_in_just_before_the_end_gets_nothing(queue, program, monkeypatch):
    prepare = claim.prepare
    monkeypatch.setattr(claim, "prepare", lambda *given: (program.exit(), prepare(*given))[1])
    program.caller.post(f"{queue.path}/claim", expect=401)
    assert queue.counts() == {"pending": 3}


def test_only_its_watcher_reports_on_a_run(queue, program, make_caller):
    other = make_caller("bot-2", kind=Account.Kind.BOT)
    queue.change(consumers={"accounts": ["bot-1", "bot-2"]})
    for caller in (other, program.caller):
        caller.post(f"{program.path}/heartbeat", expect=403)
        caller.post(f"{program.path}/finish", {}, expect=403)
    assert program.caller.post(f"{queue.path}/runs", {"worker": "vm-1"}, expect=403)["code"] == "run_token"


def test_a_silent_run_is_lost(clock, queue, program):
    held = program.queue.take()
    for _minute in range(2):
        clock.shift(59)
        upkeep.end_lost()
        assert program.heartbeat() == {"command": None}
    clock.shift(66)
    upkeep.end_lost()
    assert (program.read()["state"], queue.item(held["id"])["reason"]) == ("lost", reasons.RUN_LOST)
    assert program.exit()["state"] == "lost"


def test_a_silent_runs_item_goes_to_no_other_bot_while_its_lease_lasts(clock, queue, program):
    queue.change(on_lease_expiry="retry", max_retries=1, lease_seconds=900)
    held = program.queue.take(key="a")
    clock.shift(66)
    upkeep.end_lost()
    assert queue.item(held["id"])["state"] == "locked"
    # It was only cut off for a while.
    assert program.queue.finish(held)["state"] == "completed"

    program.queue.take(key="b")
    clock.shift(66)
    upkeep.end_lost()
    Watcher(queue, "vm-2").start(items_per_run=100).exit()
    clock.shift(900)
    queue_upkeep.tick()
    upkeep.end_lost()
    assert (program.read()["state"], program.attempts()) == ("lost", {"total": 2, "completed": 1, "expired": 1})


def test_a_runs_token_cannot_make_one_that_outlives_it(program, bot):
    bot.account.roles.add(Role.objects.get(name=Role.ADMIN))
    assert program.caller.post("/bots", {"name": "bot-2"}, expect=403)["code"] == "run_token"
    bot.post("/bots", {"name": "bot-2"}, expect=201)


def test_the_servers_own_absence_loses_no_run(clock, program):
    downtime.record_heartbeat()
    pass_time(clock, 3600, running=False)
    upkeep.end_lost()
    downtime.record_heartbeat()
    pass_time(clock, 50, running=True)
    upkeep.end_lost()
    assert program.read()["state"] == "running"
    pass_time(clock, 11, running=True)
    upkeep.end_lost()
    assert program.read()["state"] == "lost"


def test_revoking_the_watchers_token_ends_its_runs(queue, program, bot):
    program.queue.take()
    bot.account.tokens.all().delete()
    program.caller.post(f"{queue.path}/claim", expect=401)
    upkeep.end_lost()
    assert (program.read()["state"], queue.counts()) == ("lost", {"pending": 2, "unknown": 1})


def test_the_tick_finishes_an_end_that_was_cut_short(queue, program):
    program.queue.take()
    end.close(Run.objects.all(), Run.State.FAILED)
    upkeep.end_lost()
    assert (program.read()["state"], queue.counts()) == ("failed", {"pending": 2, "unknown": 1})


def test_a_restore_ends_live_runs(queue, program):
    program.queue.take()
    restored.stop_everything(datetime.now(UTC))
    assert (program.read()["state"], program.attempts()) == ("lost", {"total": 1, "expired": 1})
    program.caller.get("/queues", expect=401)


def test_deleting_a_queue_ends_its_runs_and_frees_what_they_hold_elsewhere(queue, make_queue, program, admin):
    other = make_queue("Other")
    other.add("x")
    program.on(other).take()
    admin.delete(queue.path)
    assert other.counts() == {"unknown": 1}
    assert not Run.objects.exists() and not RunAttempt.objects.exists()
    program.caller.get("/queues", expect=401)


def test_retention_takes_runs_with_their_items_and_empty_ones_anyway(clock, queue, program, make_queue, admin):
    program.queue.finish(program.queue.take())
    program.exit()
    empty, live = Watcher(queue).start(), Watcher(queue).start()
    empty.exit()
    clock.shift(31 * 86400)
    upkeep.delete_old()
    assert [run["id"] for run in admin.get("/runs")["results"]] == [program.id, live.id]
    queue.change(retention_days=30, confirm=["delete_data"])
    retention.apply_everywhere()
    assert not RunAttempt.objects.exists() and program.attempts() == {"total": 1, "completed": 1}
    upkeep.delete_old()
    assert [run["id"] for run in admin.get("/runs")["results"]] == [live.id]


def test_ordinary_claims_never_touch_the_tables_of_runs(queue, program):
    with recorded_statements() as statements:
        queue.finish(queue.take())
    assert statements and not [each for each in statements if "queues_run" in each]


def test_a_long_runs_earlier_attempts_are_counted_once(clock, queue, program, monkeypatch):
    monkeypatch.setattr(totals, "_MANY", 0)
    program.queue.finish(program.queue.take())
    clock.shift(1)
    held = program.queue.take()
    clock.shift(1)
    program.queue.fail(program.queue.take())
    clock.shift(61)
    for _round in range(2):
        totals.catch_up()
        assert program.attempts() == {"total": 3, "completed": 1, "running": 1, "exception": 1}
    assert Run.objects.get().attempts_by_outcome == {"completed": 1}
    program.queue.finish(held)
    totals.catch_up()
    assert Run.objects.get().attempts_by_outcome == {"completed": 2, "exception": 1}
    program.exit()
    assert program.attempts() == {"total": 3, "completed": 2, "exception": 1}
