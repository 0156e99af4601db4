from urllib.parse import quote, urlencode

import pytest

from queues.codec import Number

ODD = 'a"b.c;\\ %s'
ITEMS = {
    "a": {"Total": Number("12.50"), "Who": "João Lima", "Due": "2027-03-01", ODD: "x;y", "Paid": True},
    "b": {"Total": 100, "Who": "ＪＯＡＯ", "Due": "2027-03-02T23:00:00Z", "Junk": "\x00", "Path": "\\u0000"},
    "c": {"Total": Number("1e999999"), "Who": "", "Due": "soon", "Inner": {"Who": "joao", "Total": 100}},
    "d": {"Total": Number("9007199254740993"), "Who": None, "\x00": 1},
    "e": {"Total": "12.5", "Who": ["joao"], "Ref": "1.10"},
}


@pytest.fixture
def filled(queue):
    queue.add(*({"data": {"Name": name, **data}} for name, data in ITEMS.items()))
    return queue


def test_conditions(filled):
    expected = {
        "Total = 12.5": "ae",
        "Total=100.0": "b",
        "Total = 10": "",
        "Ref = 1.1": "",
        "Paid = true": "a",
        "Total > 12.5": "bd",
        "Total > 9007199254740992": "d",
        "Total < 1e2; Who ~ LIMA": "a",
        "Who ~ joao": "ab",
        "Who ~ .": "",
        "Who = João Lima": "a",
        "Who is empty": "cd",
        "Who is not empty": "abe",
        "Due < 2027-03-02": "a",
        "Due > 2027-03-01": "b",
        r'"a\"b.c;\\ %s" = "x;y"': "a",
        r'Path = "\\u0000"': "b",
        r'Junk = "\u0000"': "b",
        r'"\u0000" = 1': "d",
    }
    for more in ({}, {"state": "pending"}):
        assert {
            data: "".join(filled.keys(urlencode({"data": data, **more}, quote_via=quote))) for data in expected
        } == expected


def test_the_report_export_and_bulk_actions_take_the_same_items(filled):
    query = urlencode({"data": "Who ~ joao"}, quote_via=quote)
    assert filled.owner.get(f"{filled.path}/report?{query}")["total"] == 2
    assert len(filled.owner.send("GET", f"{filled.path}/export.csv?{query}").getvalue().splitlines()) == 3
    filled.bulk("hold", filter={"data": "Who ~ joao"})
    assert filled.keys("state=on_hold") == ["a", "b"]


def test_a_blank_or_broken_condition_selects_nothing(filled):
    for data in (
        "",
        " ",
        ";",
        "Who =",
        'Who ~ ""',
        "Who ~ \u0301",
        "Total > 1;",
        "Total > x",
        "Total >= 1",
        "Who != a",
    ):
        body = {"do": {"action": "hold"}, "filter": {"data": data}}
        refusal = filled.owner.post(f"{filled.path}/bulk-actions", body, expect=400)
        assert refusal["errors"][0]["pointer"] == "/filter/data"
    assert filled.counts() == {"pending": 5}
