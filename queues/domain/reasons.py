"""The reasons that Control Room itself gives an item. They are stored in English, and translated where shown."""

from django.utils.translation import gettext, gettext_noop

LEASE_RAN_OUT = gettext_noop("The lease ran out before the bot reported a result.")
RESTORED = gettext_noop("A bot held this item when the restored backup was taken, and may have finished it.")
CLAIMED_SINCE_BACKUP = gettext_noop(
    "A bot claimed this item after the restored backup was taken, so the work may be done."
)
DEADLINE_PASSED = gettext_noop("The deadline passed.")
UNLOCKED = gettext_noop("An operator unlocked the item.")
DONE_BY_HAND = gettext_noop("Done by hand.")
CANCELLED = gettext_noop("Cancelled by a person.")

WITHDRAWN = gettext_noop("Its batch was withdrawn.")
NO_RETRY_LEFT = gettext_noop("The queue's retries were lowered, and this item has none left.")
REPORTED_LATE = gettext_noop("A bot reported on this item after it had lost its lease, so the work may be done.")
IMPORTED_UNKNOWN = gettext_noop("It was imported with no result from the other control room, so the work may be done.")
RUN_ENDED = gettext_noop("The bot's run ended before it reported a result.")
RUN_KILLED = gettext_noop("The bot's run was killed before it reported a result.")
RUN_LOST = gettext_noop("The bot's run was lost before it reported a result.")
TASK_GAVE_NO_REASON = gettext_noop("The task failed, and gave no reason.")
TASK_NEVER_READ = gettext_noop("The task ended without reading its work item.")
OUTPUT_OF_FAILED_TASK = gettext_noop("The task that made this output did not end well, so it may be incomplete.")
OUTPUT_OF_SILENT_TASK = gettext_noop("The task that made this output went silent, so it may be incomplete.")
OUTPUT_OF_FAILED_ITEM = gettext_noop("The attempt that made this output did not complete its own item.")
OUTPUT_LACKS_FILE = gettext_noop("A file of this output was announced and never arrived.")
OUTPUT_MAY_BE_REPEAT = gettext_noop("The task's next output was the same, so it may have sent this one twice.")
OUTPUT_DUPLICATE = gettext_noop("Another item already has this output's key.")
OUTPUT_REPLACED = gettext_noop("A later output with the same key took this one's place.")
ADD_MAY_BE_REPEAT = gettext_noop("The same add had arrived just before, so this item may have been sent twice.")
# What is wrong with it follows.
OUTPUT_INVALID = gettext_noop("This output does not fit the queue.")

_OWN = {LEASE_RAN_OUT, DEADLINE_PASSED, UNLOCKED, DONE_BY_HAND, CANCELLED, TASK_GAVE_NO_REASON, TASK_NEVER_READ}
_OWN |= {OUTPUT_OF_FAILED_TASK, OUTPUT_OF_SILENT_TASK, OUTPUT_OF_FAILED_ITEM, OUTPUT_LACKS_FILE}
_OWN |= {WITHDRAWN, NO_RETRY_LEFT, REPORTED_LATE, IMPORTED_UNKNOWN, RUN_ENDED, RUN_KILLED, RUN_LOST}
_OWN |= {RESTORED, CLAIMED_SINCE_BACKUP, OUTPUT_MAY_BE_REPEAT, OUTPUT_DUPLICATE, OUTPUT_REPLACED, ADD_MAY_BE_REPEAT}


def is_own(reason: str) -> bool:
    return reason in _OWN


def in_words(reason: str | None) -> str | None:
    """A bot's own text is never translated."""
    if reason and reason.startswith(OUTPUT_INVALID):
        return gettext(OUTPUT_INVALID) + reason.removeprefix(OUTPUT_INVALID)
    return gettext(reason) if reason in _OWN else reason
