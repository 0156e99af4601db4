import operator
import random
from decimal import Decimal
from urllib.parse import quote, urlencode

import pytest
from django.db import connection

from queues.common import limits
from queues.common.codec import Number
from queues.db import json_fields
from queues.domain.filters import data_filter
from queues.domain.filters.data_filter import Condition
from queues.models import Item
from queues.queries.filtering import data_queries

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
        "Total < 9007199254740993.5": "abde",
        "Total < 1e999": "abde",
        "Total > -1e999": "abde",
        "Junk is empty": "acde",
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


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL never calls back")
def test_items_that_are_far_from_matching_cost_no_call_into_python(queue, monkeypatch):
    queue.add(*({"data": {"Name": str(n), "金額": n, "Due": f"2027-03-{n:02}"}} for n in range(1, 21)))
    read, fields = [], json_fields._fields
    monkeypatch.setattr(json_fields, "_fields", lambda stored: read.append(stored) or fields(stored))
    for data, keys in {"金額 > 19.5": ["20"], "Due < 2027-03-02": ["1"], "Due is empty": []}.items():
        assert queue.keys(urlencode({"data": data}, quote_via=quote)) == keys
    assert len(read) == 2


def test_a_filter_that_takes_too_long_is_broken_off(filled, monkeypatch):
    endless = "(WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT count(*) FROM n) = 0"
    monkeypatch.setattr(data_queries._Meets, "as_sql", lambda *_given: (endless, []))
    monkeypatch.setattr(limits, "FILTER_SECONDS", 0.05)
    for call in ("items", "report"):
        assert filled.owner.get(f"{filled.path}/{call}?data=Total>1", expect=400)["code"] == "filter_too_slow"
    assert 'id="too-slow"' in filled.owner.browser().get(f"/queues/{filled.id}?data=Total>1").text
    assert filled.keys() == list("abcde")


def test_what_saves_time_changes_no_result(queue, monkeypatch):
    chance = random.Random(1)
    numbers = [f"{chance.randint(-30, 30) / 4}{chance.choice(['', '0', 'e2'])}" for _ in range(9)]
    numbers += ["0", "9007199254740993", "9007199254740992", "1e999", "-1e999", "1e-999"]
    days, words = ["2027-03-01", "2027-03-02"], ["João", "ＪＯＡＯ", "true", "[]"]
    values = [*map(Number, numbers), *numbers, *days, *words, "2027-03-01T23:00:00Z", True, None, "", [], {}, [1]]
    queue.add(*({"data": {"Name": str(n), "X": value}} for n, value in enumerate(values)))
    asked = [Condition("X", test) for test in data_filter.WITHOUT_VALUE]
    asked += [Condition("X", test, value) for test in data_filter.ORDERING for value in numbers + days]
    asked += [Condition("X", test, value) for test in "=~" for value in numbers + days + words]
    assert {condition.test for condition in asked} == set(data_filter.OPERATORS) == set(data_queries._OPERATORS)

    def matches():
        return {each: set(Item.objects.filter(data_queries.met(each)).values_list("key", flat=True)) for each in asked}

    quick, meaning = matches(), data_queries._meaning
    monkeypatch.setattr(data_queries, "_meaning", lambda condition: data_queries._Meaning(meaning(condition).test))
    assert quick == matches()
    for test, holds in {">": operator.gt, "<": operator.lt}.items():
        for bound in numbers:
            meeting = [n for n, each in enumerate(numbers * 2) if holds(Decimal(each), Decimal(bound))]
            assert quick[Condition("X", test, bound)] == set(map(str, meeting))
