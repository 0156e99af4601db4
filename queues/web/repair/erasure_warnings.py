"""What the pages say before an erasure."""

from collections.abc import Collection
from typing import Any

from queues.access.authorization import Actor
from queues.engine.core import action_types
from queues.queries.items import relatives, same_values

_NAMED = 10


def outlook(actor: Actor, action: type[action_types.Action], item_ids: Collection[int]) -> dict[str, Any]:
    if action is not action_types.Erase:
        return {}
    related = same_values.of(actor, item_ids)
    named = relatives.visible(actor, related[:_NAMED])
    return {"caveat": action_types.Erase.caveat, "related": named, "related_more": len(related) - len(named)}
