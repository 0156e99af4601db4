import pytest

from queues.common import limits
from queues.domain.masks.masking import MASK
from tests.queries.items.export.helpers import content_of, records


@pytest.fixture
def reader(admin, make_caller, make_queue, clock):
    """Sees Invoices and Payroll, and not Board."""
    reader = make_caller("Rea")
    admin.post("/folders", {"name": "HR"})
    seen = {"viewers": {"accounts": ["Rea"]}}
    invoices = make_queue(time_zone="Asia/Tokyo", **seen)
    payroll = make_queue("Payroll", folder="HR", fields=[{"name": "Sum", "type": "text", "sensitive": True}], **seen)
    invoices.add({"data": {"Name": "Ken", "Sum": "open sum"}})
    payroll.add({"data": {"Name": "Kenji", "Sum": "hidden sum", "Grade": 3}})
    make_queue("Board").add({"data": {"Name": "Kenya", "Plan": "merger"}})
    invoices.add("Yu")
    payroll.fail(payroll.take(), "No hidden sum here", kind="business")
    return reader


@pytest.mark.parametrize("gathered", [1, 100])
def test_each_queue_has_its_own_rights_and_masks(reader, monkeypatch, gathered):
    monkeypatch.setattr(limits, "EXPORT_ITEMS_GATHERED", gathered)
    content = content_of(reader, "/items/export.csv")
    assert [(row["item.queue"], row["Name"], row["Sum"], row["Grade"]) for row in records(content)] == [
        ("Invoices", "Ken", "open sum", ""),
        ("Payroll", "Kenji", MASK, "3"),
        ("Invoices", "Yu", "", ""),
    ]
    assert {row["item.created_at"] for row in records(content)} == {"2027-03-01T12:00:00+00:00"}
    assert b"hidden" not in content and b"Plan" not in content


def test_filters_choose_the_rows_in_the_api_and_the_pages(reader, make_caller):
    def names(content):
        return [row["Name"] for row in records(content)]

    for query, expected in {
        "csv?state=exception": ["Kenji"],
        "csv?folder=/&order=newest": ["Yu", "Ken"],
        "csv?data=Sum ~ sum": ["Ken"],
        "xlsx?q=ken": ["Ken", "Kenji"],
    }.items():
        assert names(content_of(reader, f"/items/export.{query}")) == expected
    assert names(content_of(make_caller("Nobody"), "/items/export.csv")) == []
    reader.get("/items/export.csv?folder=Nowhere", expect=404)
    browser = reader.browser()
    for page, link, expected in [
        ("/queues?q=inv", "/queues/export.csv?q=inv", ["Ken", "Yu"]),
        ("/search?q=ken", "/search/export.csv?q=ken", ["Kenji", "Ken"]),
    ]:
        assert f'href="{link}"' in browser.get(page).text
        assert names(browser.get(link).getvalue()) == expected
