"""A bot that knows only UiPath's SDK. Its arguments are the server's URL, and that of a proxy that loses replies."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

from uipath.platform import UiPath
from uipath.platform.errors import EnrichedException
from uipath.platform.orchestrator import CommitType, QueueItem, TransactionItemResult


def connect(url):
    return UiPath(base_url=f"{url}/uipath/default", secret=os.environ["BOT_TOKEN"])


def every_call(url):
    sdk, name = connect(url), "Faturas d'água"
    queues = sdk.queues
    added = queues.create_item(QueueItem(reference="A", priority="Low", specific_content={"Amount": 12.5}), name)
    many = queues.create_items([{"Reference": "B"}, {"Reference": "A"}], name, CommitType.PROCESS_ALL_INDEPENDENTLY)
    assert [each["Reference"] for each in many["FailedItems"]] == ["A"]
    try:
        queues.complete_transaction_item(added["Id"], {"IsSuccessful": True})
        raise AssertionError("An add's Id settled the item.")
    except EnrichedException as error:
        assert "StartTransaction" in error.error_info.message and "StartTransaction" in str(error)

    thrown = {"Reason": "No order", "Details": "PO-1", "Type": "BusinessException"}
    item = queues.create_transaction_item({}, name)
    queues.complete_transaction_item(
        item["Id"], TransactionItemResult(is_successful=False, processing_exception=thrown)
    )
    item = queues.create_transaction_item({}, name, no_robot=True, folder_path="Área")
    assert (item["Reference"], item["SpecificContent"]) == ("A", {"Amount": 12.5})
    queues.update_progress_of_transaction_item(item["Id"], "Posting")
    queues.complete_transaction_item(item["Id"], {"IsSuccessful": True, "Output": {"Receipt": 9}})
    assert queues.create_transaction_item({}, name) is None
    assert [each["Status"] for each in queues.list_items(name)["value"]] == ["Successful", "Failed"]

    del os.environ["UIPATH_ROBOT_KEY"]
    for assets in (sdk.assets, connect(url).assets):
        assert assets.retrieve("URL").value == "https://erp.example"
        assert assets.retrieve_credential("SAP") == "a long password"
        assert assets.retrieve_secret("Key") == "a long API key"


def lost_replies(url, proxy_url):
    """Each call is answered 502 once, after the server has done it. They run together, since each then pauses."""
    queues, lossy = connect(url).queues, connect(proxy_url).queues
    queues.create_items([{"Reference": each} for each in "1234"], "Work", CommitType.ALL_OR_NOTHING)
    going, done = (queues.create_transaction_item({}, "Work", no_robot=True) for _ in range(2))
    with ThreadPoolExecutor(6) as pool:
        calls = [
            pool.submit(lossy.create_item, {"Reference": "A"}, "Unique"),
            pool.submit(lossy.create_item, {"Reference": "A"}, "Any"),
            pool.submit(lossy.create_items, [{"Reference": "B"}], "Unique", CommitType.ALL_OR_NOTHING),
            pool.submit(lossy.create_transaction_item, {}, "Work", no_robot=True),
            pool.submit(lossy.update_progress_of_transaction_item, going["Id"], "Posting"),
            pool.submit(lossy.complete_transaction_item, done["Id"], {"IsSuccessful": True}),
        ]
    one, _doubtful, many, claimed, *_rest = (call.result() for call in calls)
    assert (one["Reference"], many["Success"], claimed["Reference"]) == ("A", True, "4")


if __name__ == "__main__":
    every_call(sys.argv[1])
    lost_replies(*sys.argv[1:])
