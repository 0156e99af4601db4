"""A backup names the encryption keys that it needs, and holds none."""

from collections.abc import Iterable

from queues.common.errors import Conflict
from queues.db import whole_tables
from queues.operations import credentials
from queues.storage import files, keyring


class KeysInUse:
    """Make this inside the snapshot. During a rotation, rows still have a key that no queue names."""

    def __init__(self, queue_table: str, file_names: Iterable[str]) -> None:
        self.ids = {key_id for (key_id,) in whole_tables.rows(queue_table, ["key_id"])}
        self.ids |= {files.key_of(name) for name in file_names}
        self.ids.discard("")
        # Only real keys are looked for, so that no item's text can make a backup need one that never existed.
        self._known = set(keyring.ids())

    def look_through(self, table: str, rows: bytes) -> None:
        # A restore can do without credentials, which can be set again.
        if table in credentials.TABLES:
            return
        self.ids |= {key_id for key_id in self._known - self.ids if f"~{key_id}:".encode() in rows}


def require(key_ids: Iterable[str]) -> None:
    if missing := sorted(set(key_ids) - set(keyring.ids())):
        raise Conflict(
            f"This backup needs encryption keys that are not in {keyring.path()}: {', '.join(missing)}. "
            "Put your copy of the key file there, or name it in CONTROLROOM_KEY_FILE. Nothing was changed."
        )
