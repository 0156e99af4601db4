import os
from io import BytesIO

import pytest

from controlroom.server import body
from controlroom.server.body import Body


@pytest.mark.parametrize("length", [0, 10, 3 * body.PART_BYTES + 1])
def test_a_body_is_read_whole_or_not_at_all(length):
    content = os.urandom(length)
    assert Body({"wsgi.input": BytesIO(content), "CONTENT_LENGTH": str(length)}).read(length) == content
    assert Body({"wsgi.input": BytesIO(content), "HTTP_TRANSFER_ENCODING": "chunked"}).read() == content
    with pytest.raises(ConnectionError):
        Body({"wsgi.input": BytesIO(content), "CONTENT_LENGTH": str(length + 1)}).read(length + 1)


def test_a_sender_that_falls_silent_is_given_up(monkeypatch):
    monkeypatch.setattr(body, "PART_SECONDS", 0.01)
    receiving, sending = os.pipe()
    with os.fdopen(receiving, "rb") as source, os.fdopen(sending, "wb"), pytest.raises(TimeoutError):
        Body({"wsgi.input": source, "CONTENT_LENGTH": "100000"}).read(100_000)
