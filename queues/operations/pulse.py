from django.db import transaction

from queues import clock
from queues.models import Pulse

_EVERY = 5 * clock.SECOND


def record() -> None:
    """Most ticks only read, so that bots seldom wait for this write."""
    now = clock.now()
    if not Pulse.objects.filter(at__range=(now - _EVERY, now + _EVERY)).exists():
        with transaction.atomic():
            Pulse.objects.update_or_create(id=1, defaults={"at": now})
