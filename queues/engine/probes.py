"""While the outage guard has stopped a queue or a bot, one item at a time is let through to test it."""

from queues import clock, states
from queues.engine.ledger import Ledger
from queues.models.flow import Stop
from queues.rows import Row


def stop_for(ledger: Ledger, bot: str) -> Stop | None:
    guard = ledger.flow.guard
    return (guard.outage or guard.suspended.get(bot)) if guard else None


def is_turn(ledger: Ledger, stop: Stop, bot: str) -> bool:
    probe_at = stop.probe_at
    if bot not in stop.probed_bots:
        stop.turn_wanted = True
    elif stop.turn_wanted:
        # Long enough for the bot that wants its turn to ask again, if it is still there.
        probe_at += max(ledger.queue.probe_seconds, 10) * clock.SECOND
    if ledger.now < probe_at:
        return False
    last = ledger.load([stop.probed_item]).get(stop.probed_item)
    return last is None or last.state != states.LOCKED or last.lease != stop.probe_lease


def note(ledger: Ledger, stop: Stop, row: Row) -> None:
    stop.probed_bots = [row.bot] if row.bot in stop.probed_bots else [*stop.probed_bots, row.bot]
    stop.turn_wanted = False
    stop.probed_item, stop.probe_lease = row.item_id, row.lease or 0
    stop.probe_at = ledger.now + ledger.queue.probe_seconds * clock.SECOND
