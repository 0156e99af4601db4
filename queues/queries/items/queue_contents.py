"""Whether a queue holds anything, or ever did."""

from queues.models import Attachment, AuditEvent, Import, Item, LogQueue, RemovedKey, Run


def holds_data(queue_id: int) -> bool:
    """History, uploads, files and logs outlive the items."""
    held = (each.objects.filter(queue=queue_id) for each in (Item, Import, Attachment, LogQueue))
    events = AuditEvent.objects.filter(queue=queue_id, item__isnull=False)
    return any(each.exists() for each in (*held, events))


def has_been_used(queue_id: int) -> bool:
    """Also true of a queue that retention has emptied."""
    return holds_data(queue_id) or any(each.objects.filter(queue=queue_id).exists() for each in (RemovedKey, Run))
