"""What a search, a data filter or a sort must not look into."""

from collections.abc import Collection, Sequence

from django.utils.translation import gettext as _

from queues.common.errors import Conflict, Invalid, Problem
from queues.models import FailureKindBackfill, Queue, Reencryption


def for_fields(queue_ids: Sequence[int], fields: Collection[str], part: str) -> dict[int, Problem]:
    """The queues that are closed to these data fields, each with its refusal."""
    queues = (
        Queue.objects.filter(id__in=queue_ids).only("encrypted", "fields", "former_sensitive_fields") if fields else ()
    )
    return {queue.id: problem for queue in queues if (problem := refusal(queue, fields, part))}


def refusal(queue: Queue, fields: Collection[str], part: str) -> Problem | None:
    if fields and queue.encrypted:
        detail = _("This queue is encrypted, so its data cannot be filtered or sorted. Search by key instead.")
        return Invalid.at(f"/{part}", detail)
    if name := next(filter(queue.is_sensitive, fields), None):
        detail = _("“%(name)s” is a sensitive field, so it cannot be filtered or sorted by.") % {"name": name}
        return Invalid.at(f"/{part}", detail)
    return None


def has_sensitive_fields(queue_ids: Sequence[int]) -> bool:
    queues = Queue.objects.filter(id__in=queue_ids).only("fields", "former_sensitive_fields")
    return any(queue.sensitive_fields for queue in queues)


def for_search(queue_ids: Sequence[int]) -> dict[int, Problem]:
    rewriting = Reencryption.objects.filter(holds_search=True, queue__in=queue_ids).values_list("queue", flat=True)
    detail = _("This queue cannot be searched until its sensitive fields are out of the search index. Try again soon.")
    return {queue_id: Conflict.at("/q", detail, code="search_not_ready") for queue_id in rewriting}


def require_failure_kinds(queue_ids: Sequence[int]) -> None:
    """Among several queues too: a list or a bulk action would leave out matches, and not say so."""
    if FailureKindBackfill.objects.filter(queue__in=queue_ids).exists():
        detail = _("Exceptions from before the upgrade are still being given their kind of failure. Try again soon.")
        raise Conflict.at("/failure_kind", detail, code="search_not_ready")


def without(queue_ids: Sequence[int], closed: dict[int, Problem]) -> Sequence[int]:
    """One queue is refused. Among several, a closed one has no matches."""
    if closed and len(queue_ids) == 1:
        raise closed[queue_ids[0]]
    return [queue_id for queue_id in queue_ids if queue_id not in closed] if closed else queue_ids
