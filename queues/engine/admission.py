"""How many attempts may start now."""

from queues import states, waiting
from queues.engine import latch
from queues.engine.ledger import Ledger
from queues.models import Queue


def room(ledger: Ledger) -> int:
    queue = ledger.queue
    if not ledger.flow.active:
        latch.review(ledger)
    if queue.state != Queue.State.RUNNING or not ledger.flow.active:
        return 0
    locked = ledger.counts()[states.LOCKED] if queue.max_locked else 0
    return waiting.room(queue, ledger.flow, locked, ledger.now)[0]
