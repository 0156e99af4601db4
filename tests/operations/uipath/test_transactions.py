from queues.domain import reasons
from queues.models import Account, OpenItem, Queue
from tests.operations.runs.watcher import Watcher
from tests.operations.uipath.orchestrator import QUEUES, Orchestrator

AT_ONCE = {"max_retries": 2, "retry_delay_seconds": 0, "retry_wait_seconds": 0}


def test_a_transaction_from_start_to_result(queue, uipath):
    (item_id,) = queue.add("Ken")
    claimed = uipath.claim(RobotIdentifier="pc-7")
    assert (claimed["Status"], claimed["ControlRoomId"], claimed["Id"] < 2**53) == ("InProgress", item_id, True)
    assert OpenItem.objects.get().worker == "pc-7"
    uipath.progress(claimed, "Posting")
    for _ in range(2):
        uipath.finish(claimed, IsSuccessful=True, Output={"Receipt": 9}, Analytics={"Pages": 2})
    assert uipath.fail(claimed, expect=409)["errorCode"] == "result_conflict"
    item = queue.item(item_id)
    assert (item["state"], item["status"], item["output"]) == ("completed", "Posting", {"Receipt": 9})
    assert item["checkpoint"] == {"Analytics": {"Pages": 2}}
    (listed,) = uipath.list()["value"]
    assert (listed["Status"], listed["StartProcessing"]) == ("Successful", claimed["StartProcessing"])


def test_only_an_application_exception_is_retried_and_an_old_id_settles_nothing(make_queue, make_caller, uipath):
    other = make_caller("bot-2", kind=Account.Kind.BOT)
    queue = make_queue(**AT_ONCE, consumers={"accounts": ["bot-1", "bot-2"]})
    added = uipath.add("Ken")
    first = uipath.claim()
    uipath.fail(first)
    second = uipath.claim()
    assert (first["RetryNumber"], second["RetryNumber"]) == (0, 1)
    uipath.fail(first)
    uipath.finish(first, 409)
    uipath.progress(first, "Late", 409)
    for wrong in (added["Id"], added["Key"], second["Id"] ^ 1, second["Id"] ^ 1024, 10**19 - 1, "²"):
        uipath.finish({"Id": wrong}, 404)
    Orchestrator(other).finish(second, 404)
    uipath.fail(second, "Business", expect=400)
    uipath.finish(second, 400, Output={})
    uipath.finish(second, 400, IsSuccessful=True, ProcessingException={"Reason": "Both"})
    assert queue.counts() == {"locked": 1}
    uipath.finish(second, isSuccessful=False, ProcessingException={"reason": "No order", "type": "BusinessException"})
    (listed,) = uipath.list()["value"]
    assert listed["ProcessingException"] == {"Reason": "No order", "Details": None, "Type": "BusinessException"}
    assert queue.counts() == {"exception": 1}


def test_progress_renews_the_lease_and_a_late_result_counts_until_the_item_moves_on(make_queue, uipath, clock):
    queue = make_queue(lease_seconds=60)
    slow, overtaken = queue.add("Slow", "Overtaken")
    first, second = uipath.claim(), uipath.claim()
    clock.shift(50)
    uipath.progress(first, "Still at it")
    clock.shift(50)
    assert uipath.claim() is None
    assert [each["Status"] for each in uipath.list()["value"]] == ["InProgress", "Abandoned"]
    queue.act(overtaken, "retry")
    again = uipath.claim()
    assert uipath.finish(second, 409)["errorCode"] == "lease_lost"
    assert queue.item(overtaken)["state"] == "locked"
    uipath.finish(again)
    clock.shift(600)
    assert uipath.claim() is None and queue.item(slow)["state"] == "unknown"
    uipath.finish(first)
    assert queue.counts() == {"completed": 2}


def test_an_id_that_a_restore_has_forgotten_puts_the_item_in_doubt(queue, uipath):
    (item_id,) = queue.add("Ken")
    backup = OpenItem.objects.values().get()
    claimed = uipath.claim()
    OpenItem.objects.update(**{name: value for name, value in backup.items() if name != "item_id"})
    Queue.objects.update(restored_from="2027-01-01T00:00:00Z", revision="restored")
    uipath.finish(claimed, 409)
    assert queue.item(item_id)["reason"] == reasons.CLAIMED_SINCE_BACKUP


def test_a_defer_date_postpones(queue, uipath, clock):
    (item_id,) = queue.add("Ken")
    uipath.finish(uipath.claim(), DeferDate="2027-03-02T08:00:00")
    assert queue.item(item_id)["defer_until"] == "2027-03-02T08:00:00Z"


def test_an_empty_claim_is_null_for_the_sdk_and_204_for_others(queue, bot, uipath):
    uipath.claim(expect=204)
    sdk = Orchestrator(bot, **{"x-uipath-user-agent": "UiPath.Python.Sdk/any/1"})
    assert sdk.send("POST", f"{QUEUES}.StartTransaction", {"transactionData": {"Name": "Invoices"}}).content == b"null"


def test_a_claim_gets_what_it_names_or_is_refused(queue, uipath):
    queue.add("A", "B")
    assert uipath.claim(400, SpecificContent={"Name": "C"})["errorCode"] == "not_served"
    uipath.claim(400, Reference="B", ReferenceFilterOption="StartsWith")
    assert uipath.claim(Reference="B")["Reference"] == "B"
    assert uipath.claim(Reference="B") is None
    uipath.add("Other", {"Name": "D"})
    assert uipath.claim(400, Reference="Other")["errorCode"] == "not_served"
    assert queue.counts() == {"pending": 2, "locked": 1}


def test_only_the_holder_sees_a_sensitive_value(make_queue, uipath):
    make_queue(fields=[{"name": "IBAN", "sensitive": True}])
    iban = "DE89370400440532013000"
    assert iban not in str(uipath.add("A", {"IBAN": iban}))
    claimed = uipath.claim()
    assert claimed["SpecificContent"] == {"IBAN": iban}
    uipath.finish(claimed, IsSuccessful=False, ProcessingException={"Reason": f"{iban} is closed"}, Output={"To": iban})
    assert iban not in str(uipath.list())


def test_approval_and_a_pause_hold_items_back(make_queue, make_caller, uipath):
    make_caller("checker")
    queue = make_queue(approval={"when": "Amount > 100", "approvers": {"accounts": ["checker"]}})
    assert uipath.add("Large", {"Amount": 101})["ControlRoomState"] == "awaiting_approval"
    assert uipath.claim() is None
    uipath.add("Small", {"Amount": 1})
    queue.owner.post(f"{queue.path}/pause")
    assert uipath.claim() is None


def test_a_stop_request_reaches_the_robot_that_it_names(admin, bot, queue, uipath):
    queue.add("A", "B")
    uipath.finish(uipath.claim(RobotIdentifier="pc-7"))
    admin.post(f"/bots/{bot.account.id}/stop", {"worker": "pc-7"})
    assert uipath.claim(RobotIdentifier="pc-7") is None
    assert uipath.claim(RobotIdentifier="pc-8")["Reference"] == "B"


def test_a_runs_token_works_until_the_run_ends(queue):
    queue.add("A", "B")
    run = Watcher(queue).start()
    uipath = Orchestrator(run.caller)
    claimed = uipath.claim()
    run.exit(1)
    uipath.finish(claimed, 401)
    assert queue.counts() == {"unknown": 1, "pending": 1}
