"""When two names are the same, and what a thing's file is called."""

import difflib
import hashlib
import itertools
import re
import unicodedata
from collections.abc import Container, Iterable

# Short enough for Windows' paths of 260 characters, and for names of 255 bytes in either normal form.
_STEM_BYTES = 80
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)")


def caseless(name: str) -> str:
    """As the server compares names."""
    return unicodedata.normalize("NFC", name.strip().casefold())


def on_disk(file_name: str) -> str:
    """The same for any two names that some file system takes for one."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", file_name).upper().casefold())


def file_name(name: str, taken: Container[str]) -> str:
    """The name itself where that is safe, or else what is safe of it and a hash. `taken` holds `on_disk` names."""
    safe = "".join(
        letter if unicodedata.category(letter)[0] in "LMN" or letter in " -_.,()+&@" else "_"
        for letter in unicodedata.normalize("NFC", name)
    )
    stem = safe.encode()[:_STEM_BYTES].decode(errors="ignore").strip(" .-")
    if _DEVICE.match(on_disk(stem)):
        stem = f"_{stem}"
    hashed = f"{stem or '_'}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
    stems = itertools.chain([stem] if stem == name else [], [hashed], (f"{hashed}-{n}" for n in itertools.count(2)))
    return next(file for each in stems if on_disk(file := f"{each}.json") not in taken)


def suggestion(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, list(known), n=1)
    return f' Did you mean "{close[0]}"?' if close else ""
