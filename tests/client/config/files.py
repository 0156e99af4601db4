"""The tree `site` in the current directory."""

from pathlib import Path

from controlroom_client import json_codec
from controlroom_client.config.documents import render


def save(name, content):
    path = Path("site", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else render(content))


def load(name):
    return json_codec.loads(Path("site", name).read_bytes())


def contents(root="site"):
    found = Path(root).rglob("*")
    return {path.relative_to(root).as_posix(): path.read_bytes() if path.is_file() else None for path in found}
