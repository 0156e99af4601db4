"""Changing a set of files: all of them, or none."""

import secrets
import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path


def replace_all(root: Path, contents: Mapping[Path, bytes | None]) -> None:
    """None removes a file. All is written aside first, so that a full disk fails before any file has changed."""
    if not contents:
        return
    # Not mkdtemp, whose files stay private to this user on Windows after they are moved.
    aside = root / f".export-{secrets.token_hex(4)}"
    with ExitStack() as undo:
        for directory in sorted({each for path in contents for each in path.parents if not each.exists()}):
            directory.mkdir(exist_ok=True)
            undo.callback(directory.rmdir)
        aside.mkdir()
        undo.callback(shutil.rmtree, aside, ignore_errors=True)
        for number, (path, content) in enumerate(contents.items()):
            if content is not None:
                (aside / f"{number}.new").write_bytes(content)
            if path.exists():
                shutil.copy2(path, aside / f"{number}.old")
        for number, (path, content) in enumerate(contents.items()):
            if content is None:
                path.unlink()
            else:
                (aside / f"{number}.new").replace(path)
            undo.callback(_put_back, aside / f"{number}.old", path)
        undo.pop_all()
    shutil.rmtree(aside, ignore_errors=True)


def _put_back(old: Path, path: Path) -> None:
    if old.exists():
        old.replace(path)
    else:
        path.unlink()
