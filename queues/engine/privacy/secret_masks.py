"""Which secrets are kept out of a text: those of its queue, and those that its sender has read anywhere.

A process reads them once, and again when the queue's revision or the account's reads have changed.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from django.db.models import QuerySet
from msgspec import Struct, structs

from queues.access.authorization import Actor, QueueAccess, Right
from queues.common import limits, text
from queues.common.errors import Problem
from queues.domain.masks import secret_masking
from queues.domain.masks.secret_masking import Masker
from queues.engine.core.action_types import Action
from queues.engine.core.requests import Add, NewBatch, NewItem
from queues.models import Queue, Secret

Request = TypeVar("Request", bound=Struct)
SomeAction = TypeVar("SomeAction", bound=Action)

NONE = Masker({})
_LENGTHS = {"status": limits.NAME_LENGTH, "reason": limits.REASON_LENGTH, "comment": limits.REASON_LENGTH}

# By queue or account: the revision, and its masker.
_of_queues: dict[int, tuple[object, Masker]] = {}
_of_accounts: dict[int, tuple[object, Masker]] = {}


def of(queue: Queue, actor: Actor | None = None) -> Masker:
    """For what a consumer of the queue sends."""
    own = _cached(_of_queues, queue.id, queue.revision, Secret.of_queue)
    return own | read_by(actor) if actor else own


def read_by(actor: Actor) -> Masker:
    return _cached(_of_accounts, actor.id, actor.secret_reads, _read_by) if actor.secret_reads else NONE


def for_sender(actor: Actor, target: QueueAccess, queue: Queue) -> Masker:
    """Others than consumers must not be able to try guesses, by seeing which are masked."""
    return of(queue, actor) if Right.WORK in target.rights else read_by(actor)


def _read_by(account_id: int) -> QuerySet[Secret]:
    return Secret.objects.filter(reads__account=account_id)


def _cached(
    cache: dict[int, tuple[object, Masker]], key: int, revision: object, find: Callable[[int], QuerySet[Secret]]
) -> Masker:
    if (entry := cache.get(key)) and entry[0] == revision:
        return entry[1]
    values = [(each.name, each.if_readable()) for each in find(key).filter(plain=False).exclude(value="")]
    masker = Masker({form: name for name, value in values if value for form in secret_masking.forms_of(value)})
    # A missing key may be put back at any moment.
    if all(value for _name, value in values):
        cache[key] = revision, masker
    return masker


def masked(masker: Masker, request: Request) -> Request:
    """A heartbeat, result, new item or action, with all masked that only describes the work."""
    if not masker:
        return request
    changes: dict[str, Any] = {}
    for name, length in _LENGTHS.items():
        if words := getattr(request, name, None):
            changes[name] = text.shortened(masker.message(words), length)
    for name in ("checkpoint", "output"):
        if (value := getattr(request, name, None)) is not None:
            try:
                changes[name] = masker.value(value)
            except Problem as problem:
                raise problem.under(name) from None
    if follow_ups := getattr(request, "follow_ups", None):
        changes["follow_ups"] = [masked(masker, each) for each in follow_ups]
    return structs.replace(request, **changes)


def refuse_in_item(masker: Masker, item: NewItem, known: Callable[[], Any] = dict) -> None:
    masker.refuse({"data": item.data, "tags": item.tags}, known)


def masked_add(masker: Masker, request: Add) -> Add:
    if not masker:
        return request
    for position, item in enumerate(request.items):
        try:
            refuse_in_item(masker, item)
        except Problem as problem:
            raise problem.under("items", position) from None
    batch = request.batch
    if isinstance(batch, NewBatch):
        batch = NewBatch(name=masker.text(batch.name))
    return structs.replace(request, items=[masked(masker, item) for item in request.items], batch=batch)


def masked_action(masker: Masker, action: SomeAction, known: Callable[[], Any] = dict) -> SomeAction:
    masker.refuse({name: getattr(action, name, None) for name in ("data", "add")}, known)
    return masked(masker, action)
