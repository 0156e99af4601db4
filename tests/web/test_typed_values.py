"""Every form that takes an item's values reads numbers and masks alike."""

from urllib.parse import parse_qs, urlsplit

import pytest

from queues.domain.masks.masking import MASK
from queues.models import Item
from tests.web.repair.helpers import open_form

FIELDS = [
    {"name": "Sum", "type": "number"},
    {"name": "Note"},
    {"name": "IBAN", "sensitive": True},
    {"name": "Pay", "type": "number", "sensitive": True},
    {"name": "Born", "type": "date", "sensitive": True},
    {"name": "Ill", "type": "boolean", "sensitive": True},
]
DATA = (
    '{"Name":"a","Sum":7.125,"Note":"card •••• 12","IBAN":"DE89370400","Pay":1.500,"Born":"1980-01-02","Ill":true,'
    '"Rate":2.375,"Lines":[3.125,"••"],"Payee":{"IBAN":"FR76300060"}}'
)
NUMBERS = [
    ("pt-br", "1.250", None),
    ("pt-br", "-12.500", None),
    ("pt-br", "R$ 1.250", None),
    ("pt-br", "1,250", "1.250"),
    ("pt-br", "1.250,50", "1250.50"),
    ("pt-br", "1.250.000", "1250000"),
    ("pt-br", "12.5", "12.5"),
    ("pt-br", "0.125", "0.125"),
    ("en", "1,250", None),
    ("en", "1.250", "1.250"),
    ("en", "1,250.50", "1250.50"),
    ("ja", "1,250", None),
    ("ja", "１２５０", "1250"),
]


@pytest.fixture
def queue(make_queue):
    return make_queue(fields=FIELDS)


def stored():
    return list(Item.objects.values_list("data", flat=True))


def correction(queue, language="en"):
    queue.owner.post(f"{queue.path}/items", f'{{"items":[{{"data":{DATA}}}]}}'.encode())
    return open_form(queue.owner, f"/items/{Item.objects.get().id}/do/correct", django_language=language)


def save(form, entries):
    return form.press(form.text("main form button.primary"), entries)


def rest_of(form):
    return form.text("label[for=id_rest]"), form.soup.find(id="id_rest").get_text()


def add(queue, language, cells):
    page = open_form(queue.owner, f"/queues/{queue.id}/add", django_language=language)
    sent = {each["name"]: each.get("value", "") for each in page.soup.select("main form [name]")}
    return page.client.post(page.url, sent | {f"item.{name}": entry for name, entry in cells.items()})


@pytest.mark.parametrize(("language", "entry", "value"), NUMBERS)
def test_correct_reads_a_number_as_it_was_meant_or_asks(queue, language, entry, value):
    page = save(correction(queue, language), {"Sum": entry})
    assert stored() == [DATA.replace("7.125", value or "7.125")]
    assert value or (page.control("Sum")["aria-invalid"] and entry in page.errors[0])


@pytest.mark.parametrize(("language", "entry", "value"), NUMBERS)
def test_the_grid_reads_a_number_as_it_was_meant_or_asks(queue, language, entry, value):
    reply = add(queue, language, {"Name": "a", "Sum": entry})
    assert stored() == ([f'{{"Name":"a","Sum":{value}}}'] if value else [])
    assert value or reply.context["form"].rows[0].errors.keys() == {"Sum"}


@pytest.mark.parametrize(("language", "entry", "value"), NUMBERS)
@pytest.mark.parametrize("test", [">", "="])
def test_a_data_filter_reads_a_number_as_it_was_meant_or_asks(queue, language, entry, value, test):
    client = queue.owner.browser()
    client.cookies.load({"django_language": language})
    reply = client.post(f"/queues/{queue.id}/data-filter", {"field": "Sum", "test": test, "value": entry})
    if value:
        assert parse_qs(urlsplit(reply.url).query)["data"] == [f"Sum {test} {value}"]
    else:
        assert entry in reply.context["form"].non_field_errors()[0]


@pytest.mark.parametrize("language", ["en", "ja", "pt-br"])
def test_untouched_values_stay_exactly(queue, language):
    form = correction(queue, language)
    assert form.control("Sum")["value"] == ("7,125" if language == "pt-br" else "7.125")
    label, rest = rest_of(form)
    assert not save(form, {label: rest.replace("3.125", "1, 3.125")}).errors
    assert stored() == [DATA.replace("3.125", "1,3.125")]


def test_a_number_typed_into_json_is_not_misread_either(queue, make_queue):
    form = correction(queue, "pt-br")
    label, rest = rest_of(form)
    (error,) = save(form, {label: rest.replace("2.375", "1.250")}).errors
    assert " 1250" in error and " 1.2500" in error
    assert add(make_queue("Free", key_field=""), "pt-br", {"": '{"Sum": 1.250}'}).context["form"].rows[0].errors
    save(form, {label: rest.replace("2.375", "1.2500")})
    assert stored() == [DATA.replace("2.375", "1.2500")]


@pytest.mark.parametrize("entry", [f"{MASK}9", f"9{MASK}", f" {MASK}", MASK[:-1], MASK[1:], "[•••••]", "•9", "[DE12]"])
def test_what_is_left_of_a_mask_is_never_stored(queue, entry):
    form = correction(queue)
    label, rest = rest_of(form)
    for entries in ({"IBAN": entry}, {"Pay": entry}, {label: rest.replace(MASK, entry)}):
        assert "Type the whole value" in save(form, entries).errors[0]
    assert stored() == [DATA]


@pytest.mark.parametrize("entry", [MASK, f"to {MASK}", "[•••••]9"])
def test_a_pasted_mask_is_not_stored(queue, entry):
    assert add(queue, "en", {"Name": "b", "Note": entry}).context["form"].rows[0].errors.keys() == {"Note"}
    assert "Type the whole value" in save(correction(queue), {"Note": entry}).errors[0]
    assert stored() == [DATA]


def test_masked_values_of_every_type_are_replaced_whole(queue):
    entries = {"IBAN": "GB12", "Pay": "2,5", "Born": "1990-03-04", "Ill": "Não", "Note": "• one"}
    assert not save(correction(queue, "pt-br"), entries).errors
    assert '"Note":"• one","IBAN":"GB12","Pay":2.5,"Born":"1990-03-04","Ill":false,' in stored()[0]
