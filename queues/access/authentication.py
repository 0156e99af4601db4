"""Whose token this is. A busy bot's answer is cached for a moment, and revalidated before its work commits."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from django.db import OperationalError, transaction
from django.utils.translation import gettext as _

from queues import db
from queues.access import run_tokens, token_cache
from queues.access.authorization import Actor, Right, access_from
from queues.access.grants import AMONG_ROLES, KINDS_HELD
from queues.common import clock, limits, text
from queues.common.errors import Unauthorized
from queues.db import lock_waits
from queues.models import Run, Token

_TOKENS = f"""
    SELECT token.last_used_at, {{digest}} || {{name_key}}, coalesce(account.tokens_lapse_at <= $2, FALSE),
        account.id, account.name,
        (SELECT {db.JOIN_TEXTS}(permissions, ' ') FROM queues_role WHERE id {AMONG_ROLES.format("account.id")}),
        (SELECT coalesce(sum(nonce), 0) FROM queues_secretread WHERE account_id = account.id),
        queue.id, queue.name, {KINDS_HELD.format("account.id")}
    FROM {{asked}} queues_token token
    JOIN queues_account account ON account.id = token.account_id
    LEFT JOIN queues_queue queue ON queue.name_key = {{name_key}}
    WHERE token.digest = {{digest}} AND account.is_active AND (token.expires_at IS NULL OR token.expires_at > $2)
"""
# Given a list outside the engine's transactions, PostgreSQL would read every token.
_BY_TOKEN = _TOKENS.format(asked="", digest="$1", name_key="$3")
# Each text is a digest, which has 64 characters, and then a queue's name.
_BY_TOKENS = _TOKENS.format(
    asked=f"{db.each_text('$1')} asked CROSS JOIN", digest="substr(value, 1, 64)", name_key="substr(value, 65)"
)


def actor_for_token(secret: str, queue_name: str = "") -> Actor | None:
    """A request that names a queue has its grants there read in the same round trip."""
    return _find(_read, secret, queue_name)


def _find(by_digest: Callable[[str, str], Actor | None], secret: str, queue_name: str) -> Actor | None:
    if not secret.startswith(Run.TOKEN_PREFIX):
        return by_digest(Token.digest_of(secret), queue_name)
    watcher_digest, run = run_tokens.resolve(secret)
    actor = by_digest(watcher_digest, queue_name)
    return actor and actor._replace(run=run)


def _read(digest: str, queue_name: str) -> Actor | None:
    now, name_key = clock.now(), text.caseless(queue_name)
    rows = db.query(_BY_TOKEN, digest, now, name_key)
    if not rows:
        return None
    last_used_at, _pair, has_lapsed, _account_id, name = rows[0][:5]
    if has_lapsed:
        detail = _("“%(name)s” has not signed in for %(days)d days. Their tokens work again once they do.")
        raise Unauthorized(detail % {"name": name, "days": limits.SIGN_ON_TOKEN_DAYS}, code="token_lapsed")
    # To the minute, so that a busy bot does not pay for a second commit on each request.
    if last_used_at is None or now - last_used_at > clock.MINUTE:
        with _unless_locked():
            db.query("UPDATE queues_token SET last_used_at = $2 WHERE digest = $1", digest, now)
    actor = _actor_from(rows[0][3:], digest)
    if actor.addressed:
        token_cache.put(digest, actor.addressed.name, actor, now)
    return actor


@contextmanager
def _unless_locked() -> Iterator[None]:
    """Noting a token's use is not worth refusing a call for."""
    try:
        with db.short_lock_timeout(), transaction.atomic():
            yield
    except OperationalError as error:
        if not lock_waits.timed_out(error):
            raise


@lru_cache(token_cache.MAX_ENTRIES)
def _actor_from(columns: tuple[Any, ...], digest: str) -> Actor:
    """From the columns of `_TOKENS` that begin with the account's id."""
    account_id, name, permissions, secret_reads, queue_id, queue_name, kinds = columns
    held = frozenset((permissions or "").split())
    actor = Actor(account_id, name, held, secret_reads=secret_reads, token_digest=digest)
    return actor._replace(addressed=queue_id and access_from(actor, queue_id, queue_name, kinds))


def _by_pair(rows: list[Any]) -> dict[str, Actor]:
    """From rows of `_BY_TOKENS`, by the text that was asked for. Tokens that have lapsed are left out."""
    return {row[1]: _actor_from(row[3:], row[1][:64]) for row in rows if not row[2]}


def cached_actor(secret: str, queue_name: str) -> Actor | None:
    """Who this token was a moment ago. Nothing may be done or shown in their name before `revalidate` has passed."""
    return _find(token_cache.get, secret, queue_name)


def revalidate(actors: Sequence[Actor]) -> Callable[[], None]:
    """Reads again, in one deferred statement, the tokens and grants of the cached ones. The result checks them."""
    asked = [
        (actor, f"{actor.token_digest}{text.caseless(actor.addressed.name)}")
        for actor in actors
        if actor.is_cached and actor.addressed
    ]
    rows = db.defer(_BY_TOKENS, db.text_list({pair for _actor, pair in asked}), clock.now()) if asked else list

    def check() -> None:
        if run_ids := {actor.run.id for actor in actors if actor.run}:
            run_tokens.keep_live(run_ids)
        current = _by_pair(rows())
        if any(current.get(pair) != actor._replace(is_cached=False, run=None) for actor, pair in asked):
            raise unknown_token()

    return check


def still_working(credentials: Collection[tuple[str, str]]) -> set[tuple[str, str]]:
    """Of these pairs of a token's digest and a queue's name, those in which the token may work the queue."""
    asked = {(digest, name): digest + text.caseless(name) for digest, name in credentials}
    with db.steady_plans():
        found = _by_pair(db.query(_BY_TOKENS, db.text_list(set(asked.values())), clock.now()))
    return {each for each, pair in asked.items() if pair in found and _may_work(found[pair])}


def note_use(digests: Collection[str]) -> None:
    """For the tokens of waiting requests, in one commit. Otherwise each bot's next wait would make its own."""
    with _unless_locked(), db.steady_plans():
        sql = f"UPDATE queues_token SET last_used_at = $2 WHERE digest {db.among_texts('$1')} AND last_used_at < $3"
        db.query(sql, db.text_list(digests), now := clock.now(), now - 10 * clock.SECOND)


def _may_work(actor: Actor) -> bool:
    return actor.addressed is not None and Right.WORK in actor.addressed.rights


def unknown_token() -> Unauthorized:
    return Unauthorized(_("This token is unknown, expired or revoked, or its account is not active."))
