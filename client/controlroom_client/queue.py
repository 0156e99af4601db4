import threading
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from controlroom_client import adding
from controlroom_client.add_result import Added
from controlroom_client.adding import Items
from controlroom_client.batches import Batch
from controlroom_client.claims import HasClaims
from controlroom_client.connection import queue_path
from controlroom_client.held_item import HeldItem
from controlroom_client.item import Item
from controlroom_client.loop.queue_rotation import Loop, QueueRotation


class Queue:
    def __init__(self, room: HasClaims, name: str) -> None:
        self._room, self._connection, self.name, self._path = room, room.claims.connection, name, queue_path(name)

    def work(
        self,
        *,
        stay: bool = False,
        key: str | None = None,
        tag_filter: str | None = None,
        stop: threading.Event | None = None,
        result_with_claim: bool = False,
    ) -> Loop:
        """Claim items one at a time: until the queue has drained or, with `stay`, for ever.

        With `result_with_claim`, the completion at the end of a `with item:` block is sent with the next claim.
        """
        rotation = QueueRotation(self._room, [self.name], key=key, tag_filter=tag_filter)
        return rotation.work(stay=stay, stop=stop, result_with_claim=result_with_claim)

    def claim(self, *, key: str | None = None, tag_filter: str | None = None, wait: float = 0) -> HeldItem | None:
        """The next item, if one can be had now or within `wait` seconds."""
        if not wait >= 0:
            raise ValueError(f"wait is a number of seconds, 0 or more, not {wait!r}")
        if wait:
            return QueueRotation(self._room, [self.name], key=key, tag_filter=tag_filter).next_within(wait)
        got = self._room.claims.next(self.name, key, tag_filter)
        return got if isinstance(got, HeldItem) else None

    def add(self, items: Items, *, batch: str | None = None, idempotency_key: str | None = None) -> Added:
        """Each item is its data, or a `NewItem`. `batch` is a name under which to follow them together."""
        named = None if batch is None else {"name": batch}
        return adding.add(self._connection, self.name, items, idempotency_key, named, close=True)

    def open_batch(self, name: str) -> Batch:
        """A batch to fill with several adds."""
        opened = adding.add(self._connection, self.name, [], None, {"name": name}, close=False)
        assert opened.batch is not None
        return self.batch(opened.batch)

    def batch(self, id: int) -> Batch:
        return Batch(self._connection, self.name, id)

    def items(self, **filters: Any) -> Iterator[Item]:
        """The filters are those of the API's item list, such as `state="exception"`."""
        return (Item(self._connection, row) for row in self._connection.each(f"{self._path}/items", filters))

    def contains(self, key: str, *, state: str | Sequence[str] | None = None) -> bool:
        return bool(self._connection.call("GET", f"{self._path}/contains", query={"key": key, "state": state})["found"])

    def secret(self, name: str) -> Any:
        """Its value as it is now: text, or a dict such as `{"username": ..., "password": ...}`."""
        return self._connection.call("GET", f"{self._path}/secrets/{quote(name, safe='')}")["value"]

    def info(self) -> dict[str, Any]:
        """Its settings, state and counts."""
        return dict(self._connection.call("GET", self._path))

    def counts(self) -> dict[str, int]:
        return dict(self.info()["counts"])
