"""Which webhooks and alerts hear of a queue: its own, and its folder's."""

from django.db.models import Q, QuerySet

from queues.domain import events
from queues.engine.core import notifications
from queues.engine.core.unit_of_work import UnitOfWork
from queues.models import Delivery, Queue, SubscribedQueue, Subscription


def of(*queues: Queue) -> QuerySet[Subscription]:
    own, of_folder = Q(queue__in=[each.id for each in queues]), Q(folder__in={each.folder_id or 0 for each in queues})
    return Subscription.objects.filter(own | of_folder).order_by("id")


def is_found_by_looking(subscription: Subscription, event: str) -> bool:
    """Whether it hears of this event as an incident, and not each time that the engine comes across it."""
    if subscription.is_webhook:
        return any(event in (each, events.ALL_CLEAR[each]) for each in events.FOUND_BY_LOOKING)
    return event in events.ALL_CLEAR


def renew(unit: UnitOfWork) -> None:
    """Call this with the queue's exclusive lock, once its folder or one of its subscriptions has changed."""
    wanted = {each.id: each for each in of(unit.queue).only("kind", "events", "stopped")}
    rows = SubscribedQueue.objects.filter(queue=unit.queue.id)
    present = set(rows.values_list("subscription", flat=True))
    if ended := present - wanted.keys():
        rows.filter(subscription__in=ended).delete()
        # Nothing would settle these any more.
        Delivery.objects.filter(state=Delivery.State.IN_DOUBT, subscription__in=ended, queue=unit.queue.id).delete()
    SubscribedQueue.objects.bulk_create(
        SubscribedQueue(subscription_id=each, queue_id=unit.queue.id, failures_after=unit.now)
        for each in wanted.keys() - present
    )
    subscribers: dict[str, list[int]] = {}
    for each in wanted.values():
        for event in () if each.stopped else each.events:
            if not is_found_by_looking(each, event):
                subscribers.setdefault(event, []).append(each.id)
    unit.flow.subscribers = subscribers
    unit.flow.announced = notifications.announced_state(unit.queue, unit.flow, unit.now)
