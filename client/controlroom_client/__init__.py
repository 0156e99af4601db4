"""Bots for Control Room.

for item in ControlRoom().queue("Invoices").work():
    with item:
        pay(item.data)
"""

from controlroom_client.add_result import Added
from controlroom_client.adding import NewItem
from controlroom_client.attachments import Attachment
from controlroom_client.batches import Batch
from controlroom_client.control_room import ControlRoom
from controlroom_client.errors import (
    ApiError,
    BusinessError,
    ControlRoomError,
    LeaseLost,
    PartlyAdded,
    Unreachable,
)
from controlroom_client.held_item import HeldItem
from controlroom_client.item import Item
from controlroom_client.log_handler import LogHandler
from controlroom_client.loop.queue_rotation import Idle, QueueRotation
from controlroom_client.queue import Queue

__all__ = [
    "Added",
    "ApiError",
    "Attachment",
    "Batch",
    "BusinessError",
    "ControlRoom",
    "ControlRoomError",
    "HeldItem",
    "Idle",
    "Item",
    "LeaseLost",
    "LogHandler",
    "NewItem",
    "PartlyAdded",
    "Queue",
    "QueueRotation",
    "Unreachable",
]
