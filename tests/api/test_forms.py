"""Nothing that a caller sends is dropped or altered in silence."""

import pytest

FORM = "application/x-www-form-urlencoded"
PARTS = "multipart/form-data; boundary=x"


def part(disposition, content):
    return b"--x\r\nContent-Disposition: form-data; " + disposition + b"\r\n\r\n" + content + b"\r\n--x--\r\n"


def send(queue, call, body, content_type):
    queue.add("Ken")
    return queue.bot.http.generic("POST", f"/api/v1/leases/{queue.take()['lease']}/{call}", body, content_type)


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (b"reason=Jo%E3o", f"{FORM}; charset=ISO-8859-1"),
        (b"reason=Jo%C3%A3o", f"{FORM}; charset=UTF8"),
        ("\ufeffreason=João\r\n".encode(), FORM),
        ('{"reason": "João"}'.encode("utf-16"), f"{FORM}; charset=utf-16"),
        (part(b'name="reason"', "João".encode()), PARTS),
    ],
)
def test_a_form_is_read_in_its_charset(queue, body, content_type):
    assert send(queue, "exception", body, content_type).json()["reason"] == "João"


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (b"""'{"output": {"a": 1}}'""", FORM),
        (b'output={"a": "Jo%E3o"}', FORM),
        (b"status=&" * 30_000, FORM),
        (part(b'name="output"; filename="out.json"', b'{"a": 1}'), PARTS),
        (part(b'name="output"', b'{"a": "Jo\xe3o"}'), PARTS),
    ],
    ids=["quoted by cmd.exe", "unnamed charset", "too many fields", "file part", "part in an unnamed charset"],
)
def test_a_result_that_cannot_be_read_whole_is_refused(queue, body, content_type):
    assert send(queue, "complete", body, content_type).status_code == 400
    assert queue.counts() == {"locked": 1}


def test_a_call_that_takes_no_fields_refuses_them(queue):
    batch = queue.owner.post(f"{queue.path}/items", {"items": [{"data": {"Name": "a"}}], "batch": {"name": "m"}})
    for method, path in [("POST", f"/batches/{batch['batch']}/withdraw"), ("DELETE", queue.path)]:
        assert queue.owner.call(method, path, {"confirm": False}, expect=400)["errors"][0]["pointer"] == "/confirm"
    assert queue.counts() == {"pending": 1}
