"""Lists, folders and assets."""

from base64 import b64encode

import pytest

from queues.common import limits
from tests.operations.secrets.helpers import LOGIN, put
from tests.operations.uipath.orchestrator import ASSETS, Orchestrator


def test_filters_and_options(queue, make_queue, uipath):
    queue.add("A", "B", "it's and (so)")
    make_queue("O'Brien").add("D")
    uipath.finish(uipath.claim())
    own = "QueueDefinitionName eq 'Invoices'"
    for written, found in {
        own: ["A", "B", "it's and (so)"],
        f"(({own}) and (Status eq 'New'))": ["B", "it's and (so)"],
        f"Status eq 'Successful' and QueueDefinitionId eq {queue.id}": ["A"],
        "Reference eq 'it''s and (so)'": ["it's and (so)"],
        "QueueDefinitionName eq 'O'Brien'": ["D"],
        "QueueDefinitionName eq 'O''Brien'": ["D"],
    }.items():
        assert uipath.references(filter=written) == found
        assert uipath.list(filter=written, count="true", top=0) == {"@odata.count": len(found), "value": []}
    assert uipath.references(orderby="Id desc", skip=2, top=1) == ["B"]
    assert uipath.references(skip=9) == []
    assert uipath.list(select="Reference,Status", top=1)["value"] == [{"Reference": "A", "Status": "Successful"}]
    uipath.list(404, filter="QueueDefinitionName eq 'Missing'")


def test_what_is_not_served_is_refused(queue, uipath):
    filters = (
        *("Status ne 'New'", "Status eq 'Retried'", "Priority eq 'High'", "Reference eq ''", "not (Status eq 'New')"),
        *("Status eq 'New' and Status eq 'Failed'", "contains(Reference,'A')", "Status eq 'New' and", "Id eq 1"),
        *("QueueDefinitionName eq 'Invoices' or Status eq 'New'", "QueueDefinitionId eq 'x'"),
    )
    others = {"expand": "Robot", "orderby": "Priority", "select": "Robot", "top": "-1", "count": "1", "skip": 10**6}
    for option, value in (*(("filter", each) for each in filters), *others.items()):
        assert uipath.list(400, **{option: value})["errorCode"] == "not_served", value
    assert "only the calls" in uipath.call("GET", "Jobs", expect=404)["message"]


@pytest.mark.parametrize(
    ("options", "found"), [({}, "ABCDEFG"), ({"top": 5, "skip": 1, "orderby": "Id desc"}, "FEDCB")]
)
def test_a_long_list_says_so_and_links_to_the_rest(queue, uipath, monkeypatch, options, found):
    monkeypatch.setattr(limits, "LIST_ITEMS", 2)
    queue.add(*"ABCDEFG")
    pages = [uipath.list(**options)]
    while link := pages[-1].get("@odata.nextLink"):
        pages.append(uipath.call("GET", link))
    assert "".join(item["Reference"] for page in pages for item in page["value"]) == found
    assert {page["@odata.count"] for page in pages} == {7}


def test_the_sdk_gets_no_part_of_a_list_unless_it_asks_for_one(queue, bot, monkeypatch):
    monkeypatch.setattr(limits, "LIST_ITEMS", 2)
    sdk = Orchestrator(bot, **{"x-uipath-user-agent": "UiPath.Python.Sdk/any/1"})
    queue.add("A", "B")
    assert sdk.references() == ["A", "B"]
    queue.add("C", "D", "E")
    assert sdk.list(400)["errorCode"] == "not_served"
    assert len(sdk.call("GET", sdk.list(top=99)["@odata.nextLink"])["value"]) == 2


def test_a_folder_narrows_the_calls_if_it_exists_here(admin, bot, queue, make_queue):
    admin.post("/folders", {"name": "経理"})
    make_queue("Claims", folder="経理").add("Inside")
    queue.add("Outside")
    known = Orchestrator(bot, **{"x-uipath-folderpath-encoded": b64encode("Shared/経理".encode("utf-16-le")).decode()})
    assert known.references() == ["Inside"]
    assert "not in the folder" in known.claim(404)["message"]
    unknown = Orchestrator(bot, **{"x-uipath-folderpath": "Shared"})
    assert unknown.list(400)["errorCode"] == "not_served"
    assert unknown.claim()["Reference"] == "Outside"


def test_assets_are_secrets(bot, queue, make_queue, uipath):
    put(queue)
    put(queue, "Limit", "250", plain=True)
    login = uipath.asset("sap")
    assert {"username": login["CredentialUsername"], "password": login["CredentialPassword"]} == LOGIN
    (limit,) = uipath.call("GET", f"{ASSETS}.GetFiltered?$filter=Name eq 'Limit'&$top=1")["value"]
    assert (limit["ValueType"], limit["Value"], limit["IntValue"]) == ("Text", "250", 250)
    uipath.call("GET", f"{ASSETS}.GetFiltered", expect=400)
    assert uipath.asset("Missing", 404)["errorCode"] == "secret_not_found"

    put(make_queue("Claims"), "SAP", "another value")
    assert uipath.asset("SAP", 409)["errorCode"] == "secret_ambiguous"
    assert Orchestrator(bot, **{"x-uipath-folderpath": "Claims"}).asset("SAP")["SecretValue"] == "another value"

    (item_id,) = queue.add("Ken")
    uipath.finish(uipath.claim(), IsSuccessful=False, ProcessingException=f"Refused: {LOGIN['password']}")
    assert LOGIN["password"] not in queue.item(item_id)["reason"]
