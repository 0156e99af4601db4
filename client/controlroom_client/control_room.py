import os
import socket
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

from controlroom_client import json_codec, log_sender
from controlroom_client.claims import Claims
from controlroom_client.connection import Connection
from controlroom_client.errors import ControlRoomError
from controlroom_client.item import Item
from controlroom_client.loop.queue_rotation import Loop, Order, QueueRotation
from controlroom_client.queue import Queue
from controlroom_client.route import Route

DEFAULT_URL = "http://127.0.0.1:8000"


class ControlRoom:
    """A server, as one account. What is not given comes from the environment: `url` from `CONTROLROOM_URL`, and so on.

    `patience` is how many seconds a request is repeated for while the server is away. Threads can share one.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        worker: str | None = None,
        ca_file: str | None = None,
        proxy_url: str | None = None,
        no_proxy: str | None = None,
        patience: float = 300,
    ) -> None:
        self.url = (url or _setting("URL") or DEFAULT_URL).rstrip("/").removesuffix("/api/v1")
        self.token = (token or _setting("TOKEN")).strip()
        if not self.token:
            raise ControlRoomError("There is no API token. Set CONTROLROOM_TOKEN to your bot's.")
        self.worker = worker or _setting("WORKER") or socket.gethostname()
        route = Route(
            self.url,
            ca_file=ca_file or _setting("CA_FILE"),
            proxy_url=_setting("PROXY_URL") if proxy_url is None else proxy_url,
            no_proxy=_setting("NO_PROXY") if no_proxy is None else no_proxy,
        )
        self.connection = Connection(route, self.token, patience=patience)
        self.claims = Claims(self.connection, self.worker)

    def __enter__(self) -> "ControlRoom":
        return self

    def __exit__(self, *_ending: object) -> None:
        self.claims.waiting.send_all()
        log_sender.flush_all(connection=self.connection)
        self.connection.close()

    def queue(self, name: str) -> Queue:
        return Queue(self, name)

    def queues(self) -> list[dict[str, Any]]:
        return [json_codec.loads(row) for row in self.connection.each("queues")]

    def work(
        self,
        queues: Sequence[str],
        *,
        order: Order = "priority",
        stay: bool = False,
        key: str | None = None,
        tag_filter: str | None = None,
        stop: threading.Event | None = None,
        result_with_claim: bool = False,
    ) -> Loop:
        """As `Queue.work`, for several queues. Setting `stop` ends the loop after its current item."""
        rotation = QueueRotation(self, queues, order=order, key=key, tag_filter=tag_filter)
        return rotation.work(stay=stay, stop=stop, result_with_claim=result_with_claim)

    def item(self, id: int) -> Item:
        return Item(self.connection, self.connection.send("GET", f"items/{id:d}"))

    def items(self, **filters: Any) -> Iterator[Item]:
        """As `Queue.items`, across the queues that the account can see."""
        return (Item(self.connection, row) for row in self.connection.each("items", filters))

    def my_work(self, kind: Literal["approval", "assigned", "offered"] | None = None) -> Iterator[Item]:
        """The items that wait for this person, most urgent first. `item.raw["kind"]` says what for."""
        return (Item(self.connection, row) for row in self.connection.each("my-work", {"kind": kind}))

    def call(self, method: str, path: str, body: Any = None, *, query: Mapping[str, Any] | None = None) -> Any:
        """Any call of the API, by its path under /api/v1."""
        return self.connection.call(method.upper(), path.lstrip("/"), body, query)


def _setting(name: str) -> str:
    return os.environ.get(f"CONTROLROOM_{name}", "").strip()
