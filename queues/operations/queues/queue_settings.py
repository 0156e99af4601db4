"""Creating a queue and changing its settings."""

from collections.abc import Collection
from typing import Any

from django.db import IntegrityError
from django.db.transaction import atomic
from django.utils.translation import gettext as _
from msgspec import UNSET

from queues.access import authorization
from queues.access.authorization import Actor, QueueAccess, Right
from queues.common.errors import Conflict, Problem
from queues.engine.core import transaction
from queues.engine.core.unit_of_work import UnitOfWork
from queues.engine.privacy import reencryption
from queues.engine.rules import outage_guard, subscribers
from queues.engine.upkeep import key_rebuild, reorder
from queues.models import AuditEvent, Flow, PoolMember, Queue, Site
from queues.operations.accounts.administration import accounts_locked
from queues.operations.privacy import encryption_keys
from queues.operations.queues import (
    approval_setting,
    confirmations,
    drafts,
    members,
    moving,
    people_lists,
    queue_history,
    queue_validation,
)
from queues.operations.queues.queue_shapes import COLUMNS, LISTS, NewQueue, Settings, with_columns
from queues.operations.schedules import schedule_definitions
from queues.operations.secrets import changing as secrets
from queues.queries import calendars


def create(actor: Actor, settings: NewQueue, *, add_creator: bool = True) -> Queue:
    state = Queue.State.DRAFT if settings.draft else Queue.State.RUNNING
    with accounts_locked(actor):
        queue = Queue(state=state, time_zone=Site.objects.get().time_zone)
        queue.folder = moving.destination(actor, queue, settings.folder or None)
        if settings.structure_from:
            _reuse_structure(actor, queue, settings.structure_from)
        _apply(actor, queue, settings)
        members.change(queue, settings)
        Flow.objects.create(queue=queue)
        if not add_creator:
            members.require_an_owner(queue, working=False)
        # In a folder, the creator's rights end when they leave its owners.
        elif queue.folder is None:
            members.add_owner(queue, actor.id)
        after = {**_audited(queue, _snapshot(queue)), "state": queue.state}
        AuditEvent.record(actor.id, "queue.created", queue.name, queue_id=queue.id, after=after)
        if settings.approval:
            with transaction.exclusive(queue.id) as unit:
                approval_setting.follow(unit, actor.id, None, set())
        if queue.folder or settings.schedules:
            with transaction.exclusive(queue.id) as unit:
                subscribers.renew(unit)
                schedule_definitions.apply(unit, actor, settings.schedules or [])
    return queue


def require_version(queue: Queue, version: int | None) -> None:
    if version not in (None, queue.version):
        detail = _("The queue was changed meanwhile, so nothing was done. Check it, then try again.")
        raise Conflict(detail, code="changed_meanwhile")


def update(
    actor: Actor,
    target: QueueAccess,
    settings: Settings,
    *,
    version: int | None = None,
    only_draft: bool = False,
    confirm: Collection[str] = (),
) -> Queue:
    target.require(Right.MANAGE)
    check_items(target.id, settings)
    unit = save(actor, target, settings, version=version, only_draft=only_draft, confirm=confirm)
    approval_setting.finish_judging(unit)
    return unit.queue


def check_items(queue_id: int, settings: Settings) -> None:
    """It may read every unfinished item, so hold no lock."""
    if trial := Queue.objects.filter(id=queue_id).first():
        key_rebuild.check(transaction.current_queue(queue_id), with_columns(trial, settings))


def save(
    actor: Actor,
    target: QueueAccess,
    settings: Settings,
    *,
    version: int | None = None,
    only_draft: bool = False,
    confirm: Collection[str] = (),
) -> UnitOfWork:
    """The short part of `update`, for a caller with a transaction of its own. Background work does what follows."""
    target.require(Right.MANAGE)
    with accounts_locked(actor), transaction.exclusive(target.id) as unit:
        queue = Queue.objects.get(id=target.id)
        if only_draft:
            drafts.require_draft(queue)
        require_version(queue, version)
        # Most changes leave the members alone, and reading them is half of the work.
        with_lists = any(getattr(settings, name) is not UNSET for name in ("folder", *LISTS))
        old, former_approvers = _snapshot(queue, with_lists), approval_setting.people(queue)
        old_folder, was_owned = queue.folder, with_lists and members.has_working_owner(queue)
        if settings.folder is not UNSET:
            queue.folder = moving.destination(actor, queue, settings.folder)
        _apply(actor, queue, settings)
        if queue.folder != old_folder:
            moving.leave(actor, queue, old_folder, keep_owned=settings.owners is UNSET)
        if with_lists:
            members.change(queue, settings)
            members.require_an_owner(queue, working=was_owned)
        after = {name: value for name, value in _snapshot(queue, with_lists).items() if value != old[name]}
        if "key_field" in after and any(unit.counts().values()):
            detail = _("The key field cannot change once the queue has items.")
            raise Conflict.at("/key_field", detail, code="key_field_fixed")
        confirmations.require(unit.queue, queue, confirm)
        previous, unit.queue = unit.queue, queue
        queue_history.note_change(previous, queue)
        if queue.folder != old_folder:
            subscribers.renew(unit)
        _adjust_items(unit, actor, previous, set(after))
        if "approval" in after:
            approval_setting.follow(unit, actor.id, previous, former_approvers)
        if settings.schedules is not UNSET:
            schedule_definitions.apply(unit, actor, settings.schedules)
        if after:
            queue.version += 1
            queue.save(update_fields=["version"])
            before = {name: old[name] for name in after}
            unit.audit(actor.id, "queue.changed", before=_audited(queue, before), after=_audited(queue, after))
    return unit


def remember_step(target: QueueAccess, step: str) -> None:
    """Where the wizard reopens a draft."""
    target.require(Right.MANAGE)
    with atomic():
        Queue.objects.filter(id=target.id).update(wizard_step=step)


def _reuse_structure(actor: Actor, queue: Queue, name: str) -> None:
    try:
        model = Queue.objects.get(id=authorization.queue_named(actor, name).id)
    except Problem as problem:
        raise problem.under("structure_from") from None
    queue.fields, queue.sort_fields = model.fields, model.sort_fields


def _apply(actor: Actor, queue: Queue, settings: Settings) -> None:
    if settings.calendar is not UNSET:
        queue.calendar = calendars.chosen(settings.calendar)
    queue_validation.clean(with_columns(queue, settings))
    encryption_keys.choose_key(queue)
    if settings.next_queue is not UNSET:
        try:
            target = settings.next_queue
            queue.next_queue_id = authorization.queue_named(actor, target, Right.ADD).id if target else None
        except Problem as problem:
            raise problem.under("next_queue") from None
    try:
        with atomic():
            queue.save()
    except IntegrityError:
        raise Conflict.at("/name", _("That name is taken."), code="name_taken") from None
    if settings.business_exceptions_to is not UNSET:
        people_lists.change(PoolMember, queue, settings.business_exceptions_to, PoolMember.SETTING)
    if settings.approval is not UNSET:
        approval_setting.change(queue, settings.approval)
    if settings.secrets:
        secrets.declare(actor, queue, settings.secrets)


def _snapshot(queue: Queue, with_lists: bool = True) -> dict[str, Any]:
    values = {name: getattr(queue, name) for name in COLUMNS}
    related: dict[str, Any] = {
        "folder": queue.folder_name,
        "calendar": queue.calendar_name,
        "next_queue": queue.next_queue_id,
    }
    if with_lists:
        values[PoolMember.SETTING] = people_lists.of(PoolMember, [queue.id])[queue.id]
        related |= members.lists_of([queue.id])[queue.id]
    values["approval"] = approval_setting.of([queue])[queue.id]
    return values | related


def _audited(queue: Queue, values: dict[str, Any]) -> dict[str, Any]:
    return {name: queue.masked_approval(value) if name == "approval" else value for name, value in values.items()}


def _adjust_items(unit: UnitOfWork, actor: Actor, previous: Queue, changed: set[str]) -> None:
    queue = unit.queue
    key_rebuild.follow_settings(unit, previous)
    if reencryption.is_needed(previous, queue):
        reencryption.begin(unit, previous)
    if reorder.is_needed(previous, queue):
        reorder.begin(unit)
    if not queue.pause_after_failures:
        outage_guard.lift(unit, actor.id)
        unit.flow.guard = None
