"""The reasons that Control Room itself gives an item. They are stored in English, and translated where shown."""

from django.utils.translation import gettext, gettext_noop

LEASE_RAN_OUT = gettext_noop("The lease ran out before the bot reported a result.")
DEADLINE_PASSED = gettext_noop("The deadline passed.")
UNLOCKED = gettext_noop("An operator unlocked the item.")
DONE_BY_HAND = gettext_noop("Done by hand.")
CANCELLED = gettext_noop("Cancelled by a person.")

_OWN = {LEASE_RAN_OUT, DEADLINE_PASSED, UNLOCKED, DONE_BY_HAND, CANCELLED}


def in_words(reason: str | None) -> str | None:
    """A bot's own text is never translated."""
    return gettext(reason) if reason in _OWN else reason
