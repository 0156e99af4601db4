"""JSON that keeps every digit: a number with a fraction is read as a Decimal, and a Decimal is written as a number."""

import math
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any

import msgspec


class Number(Decimal):
    """A number that is written as it was read. A plain Decimal would turn 0.0000001 into 1E-7."""

    def __init__(self, literal: str) -> None:
        self.literal = literal


def _to_builtin(value: Any) -> Any:
    """Also what pandas and NumPy give, where it has an exact equal. A float32 or a datetime64 would arrive changed."""
    if isinstance(value, Number):
        return msgspec.Raw(value.literal)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, float):
        return _finite(float(value))
    if isinstance(value, date):
        # The missing time of pandas is a date that, like NaN, does not equal itself.
        return value.isoformat() if value == value else None
    if getattr(value, "shape", None) == () and value.dtype.kind in "biu":
        return value.item()
    raise TypeError(f"A value of type {type(value).__name__} cannot be sent. Make it text, a number, a list or a dict.")


def _finite(value: Any) -> Any:
    if isinstance(value, float) and math.isinf(value):
        raise ValueError("JSON has no infinity, so it cannot be sent.")
    if isinstance(value, Mapping | list | tuple):
        for part in value.values() if isinstance(value, Mapping) else value:
            _finite(part)
    return value


_encode = msgspec.json.Encoder(decimal_format="number", enc_hook=_to_builtin).encode
_decode = msgspec.json.Decoder(float_hook=Decimal).decode


def encode(value: Any) -> bytes:
    json = _encode(value)
    # msgspec writes an infinity as null.
    if b"null" in json:
        _finite(value)
    return json


def encode_given(**fields: Any) -> bytes:
    """An object of the fields that are not None."""
    return encode({name: value for name, value in fields.items() if value is not None})


def dumps(value: Any) -> str:
    return encode(value).decode()


def loads(text: str | bytes | msgspec.Raw) -> Any:
    return _decode(text)
