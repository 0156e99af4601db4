"""A queue's state between requests: its activation threshold, recent starts, outage guard and stopped bots."""

import msgspec
from django.db import models


class Failure(msgspec.Struct, array_like=True):
    """A system failure that may yet turn out not to be the item's own fault."""

    item_id: int
    attempt: int
    bot: str
    at: int
    retryable: bool
    # Another bot succeeded afterwards, so the target system was up.
    target_was_up: bool = False
    # The queue forgave an outage's failures at the time, so this one was not announced as final.
    forgivable: bool = False


class Stop(msgspec.Struct):
    """An outage of the whole queue, or the suspension of one bot."""

    since: int
    probe_at: int
    # Probes go round the items by id.
    probed_item: int
    probe_lease: int = 0
    # The bots that have had their turn, and whether another one is asking for its own.
    probed_bots: list[str] = []
    turn_wanted: bool = False
    probes: int = 0


class Guard(msgspec.Struct, omit_defaults=True):
    # The bot behind each system failure since the last success.
    run: list[str] = []
    # Each bot's system failures since its own last success.
    streaks: dict[str, int] = {}
    last_failure_at: int = 0
    failures: list[Failure] = []
    outage: Stop | None = None
    suspended: dict[str, Stop] = {}
    recovered_at: int = 0

    @property
    def is_watching(self) -> bool:
        """Whether a success may change anything here."""
        return bool(self.run or self.streaks or self.failures or self.outage or self.suspended)


class FlowState(msgspec.Struct, omit_defaults=True):
    active: bool = False
    # When the first of the items that wait for the threshold became pending.
    waiting_since: int | None = None
    # (instant, items started) for the last minute.
    starts: list[tuple[int, int]] = []
    guard: Guard | None = None
    # Open items above this id are still ordered and timed by the queue's previous settings.
    reorder_after: int | None = msgspec.field(default=None, name="restamp_after")
    # Items up to this id have yet to take their unique keys. See `engine.upkeep.key_rebuild`.
    rebuild_keys_from: int | None = msgspec.field(default=None, name="rekey_from")
    # Keys have been unique for ever, and some that are remembered date from when numbers were compared as text.
    was_unique_for_ever: bool = False
    had_text_keys: bool = False
    # While a large retry pass opens, when its items were due. While a large draft is published, its last item.
    pass_due_by: int | None = None
    staged_up_to: int | None = None
    # Waiting items above this id have yet to be judged by a new approval rule.
    judge_after: int | None = None
    # By bulk action, the batch that it is withdrawing. No item of those is handed out meanwhile.
    withdrawing: dict[int, int] = {}
    # When an operator asked each bot to stop, by its `bot_name`, or by the bare id for a whole account.
    stop_requests: dict[str, int] = {}
    # Items that failed up to this instant have been acknowledged. See `queries.items.open_failures`.
    acknowledged_until: int = 0
    # The ids of the subscriptions to each event that the engine announces.
    subscribers: dict[str, list[int]] = {}
    # Whether the queue was active, and whether it was open, when they were last notified.
    announced: tuple[bool, bool] = (False, False)

    @property
    def is_releasing(self) -> bool:
        """Whether it is still being settled which items are pending."""
        return bool(self.pass_due_by or self.staged_up_to) or self.judge_after is not None


decode_flow = msgspec.json.Decoder(FlowState).decode


class Flow(models.Model):
    queue = models.OneToOneField("queues.Queue", models.CASCADE, primary_key=True, related_name="flow")
    # A `FlowState` as JSON.
    memory = models.TextField(default="{}")
    # The items that come before this, by when they finished and then by id, are in `TimeSum`.
    summed_until = models.BigIntegerField(default=-(2**62))
    summed_item = models.BigIntegerField(default=0)

    @property
    def state(self) -> FlowState:
        return decode_flow(self.memory)
