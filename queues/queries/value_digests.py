"""A queue's sensitive values, known by digest, to mask text that may quote any of its items."""

import hashlib
from collections.abc import Iterable
from copy import copy

from queues import db
from queues.db.statements import text_list
from queues.domain.masks import masking, value_matching
from queues.models import Queue, Reencryption
from queues.storage import keyring

# Among many items, any year or small amount would be some item's PIN.
_FEWEST_DIGITS = 6

_LENGTHS = f"""
    SELECT value, length FROM (
        SELECT value, (SELECT length FROM queues_valuedigest WHERE queue_id = $1 AND digest = value LIMIT 1) AS length
        FROM {db.each_text("$2")} AS given
    ) AS found WHERE length IS NOT NULL
"""


def _digests(queue: Queue, phrases: Iterable[str]) -> dict[str, str]:
    """In an encrypted queue, whoever has only the database cannot try guesses against them."""
    key = keyring.key(queue.key_id) if queue.key_id else b""
    salt = bytes.fromhex(queue.salt)
    return {
        each: hashlib.blake2b(each.encode(), key=key, salt=salt, person=b"value", digest_size=8).hexdigest()
        for each in phrases
    }


def _is_telling(letters: str) -> bool:
    return len(letters) >= (_FEWEST_DIGITS if letters.isdigit() else value_matching.SHORTEST)


def of(queue: Queue, values: Iterable[str]) -> dict[str, int]:
    """What to store for these values: each digest, with its value's length."""
    lengths = {
        each[: value_matching.PIECE]: len(each)
        for each in sorted(map(value_matching.compact, values))
        if _is_telling(each)
    }
    return {digest: lengths[start] for start, digest in _digests(queue, lengths).items()}


def spans_among(queue: Queue, known: dict[str, int], words: str) -> list[value_matching.Span]:
    """Where a text quotes the values for which `of` gave `known`."""
    within, sizes = value_matching.Text(words), {min(length, value_matching.PIECE) for length in known.values()}
    phrases = [(start, phrase) for start, phrase in within.phrases() if len(phrase) in sizes]
    digests = _digests(queue, {phrase for _start, phrase in phrases})
    return [within.as_written(at, at + known[digests[phrase]]) for at, phrase in phrases if digests[phrase] in known]


class QueueMasker(masking.Masker):
    """Masks the values of all of a queue's items. Each text takes one look at an index, and none at an item."""

    def __init__(self, queue: Queue) -> None:
        super().__init__(queue.is_sensitive)
        self._queue = queue
        self._of_item = queue.masker()
        self._known: dict[str, list[value_matching.Span]] = {}

    def beside(self, of_item: masking.Masker) -> "QueueMasker":
        """For text about one item, whose own values count even if they are short or have no digest yet."""
        other = copy(self)
        other._of_item = of_item
        return other

    def spans(self, words: str) -> list[value_matching.Span]:
        if not self._queue.sensitive_fields:
            return []
        if words not in self._known:
            self._known[words] = self._look_up(value_matching.Text(words))
        return self._of_item.spans(words) + self._known[words]

    def keys(self, keys: list[str]) -> list[str]:
        """There may be very many, so each is compared as a whole."""
        if not self._queue.sensitive_fields:
            return keys
        starts = [value_matching.compact(key)[: value_matching.PIECE] for key in keys]
        known = self._lengths(starts)
        return [masking.MASK if start in known else key for key, start in zip(keys, starts, strict=True)]

    def _look_up(self, within: value_matching.Text) -> list[value_matching.Span]:
        phrases = list(within.phrases())
        known = self._lengths(phrase for _start, phrase in phrases)
        return [within.as_written(start, start + known[phrase]) for start, phrase in phrases if phrase in known]

    def _lengths(self, phrases: Iterable[str]) -> dict[str, int]:
        digests = _digests(self._queue, filter(_is_telling, set(phrases)))
        found = dict(db.query(_LENGTHS, self._queue.id, text_list(digests.values()))) if digests else {}
        return {phrase: found[digest] for phrase, digest in digests.items() if digest in found}


class _Everything(masking.Masker):
    def spans(self, words: str) -> list[value_matching.Span]:
        return [(0, len(words))] if words else []


def for_reading(queue: Queue) -> masking.Masker:
    """For text that is about no one item. None is shown while digests are made for a new mark or key."""
    jobs = Reencryption.objects.filter(queue=queue.id, stage=Reencryption.Stage.ITEMS)
    if queue.sensitive_fields and (jobs if queue.encrypted else jobs.filter(holds_search=True)).exists():
        return _Everything(queue.is_sensitive)
    return QueueMasker(queue)
