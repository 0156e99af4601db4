"""A busy bot's usual calls, answered on the server's event loop with no thread and no Django view.

Nothing is asked of the database before the call's group. Whatever is unusual, and every refusal, is left to the views
in `claims`, which run the request anew.
"""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any
from wsgiref.types import WSGIEnvironment

from django.db import close_old_connections

from queues import db
from queues.access import authentication
from queues.access.authorization import Actor, QueueAccess, Right
from queues.api import claims
from queues.api.core import inputs, middleware
from queues.api.core.base import idempotency_key
from queues.common import auth_header, codec
from queues.common.errors import Problem
from queues.engine.claim import claim
from queues.engine.core import grouped_calls, requests
from queues.engine.results import lease_calls
from queues.engine.rules import leases
from queues.models import Run
from queues.queries.items import relatives

_JSON = (None, "application/json", "application/json; charset=utf-8")

OnThread = Callable[[Callable[[], Any]], Awaitable[Any]]


async def answer(environ: WSGIEnvironment, body: bytes, on_thread: OnThread) -> bytes | None:
    """The content of a reply with the status 200, or None for a request that a view must answer.

    After an exception, the call may have been carried out.
    """
    if environ["QUERY_STRING"] or environ.get("CONTENT_TYPE") not in _JSON:
        return None
    view, named = middleware.bot_call(environ["PATH_INFO"].encode("latin-1").decode()) or (object, {})
    if not issubclass(view, (claims.Claims, claims.LeaseView)):
        return None
    scheme, secret = auth_header.parse(environ.get("HTTP_AUTHORIZATION", ""))
    # A run's token is looked up for each request.
    if scheme != auth_header.BEARER or secret.startswith(Run.TOKEN_PREFIX):
        return None
    actor = authentication.cached_actor(secret, claims.likely_queue_name(named))
    if not (actor and actor.addressed and Right.WORK in actor.addressed.rights):
        return None
    try:
        if issubclass(view, claims.LeaseView):
            answered = await _lease_call(actor, actor.addressed, named["lease"], view.call_kind, body)
        else:
            answered = await _claim(actor, actor.addressed, environ, body)
    except (Problem, UnicodeDecodeError):
        return None
    if answered is None:
        return None
    items = answered.items if isinstance(answered, claim.Claimed) else [answered]
    if any(item.parent for item in items):
        await on_thread(partial(_hide_parents, actor, items))
    return codec.encode(answered)


def _hide_parents(actor: Actor, items: list[Any]) -> None:
    """No view looks after this thread's connection, and an error now would hide a call that has been committed."""
    db.close_if_stale()
    try:
        relatives.hide_parents(actor, items)
    finally:
        close_old_connections()


async def _claim(actor: Actor, source: QueueAccess, environ: WSGIEnvironment, body: bytes) -> Any:
    asked = inputs.from_json(body.decode(), requests.Claim)
    # Its prefilter reads the database.
    if asked.tag_filter:
        return None
    key = idempotency_key(environ, actor, claims.scope_of(source), body)
    outcome = await grouped_calls.run_async(claim.prepare(actor, source, asked, key))
    claimed = outcome and claim.reply_to(outcome)
    # This has changed nothing, and a view can have it wait.
    return None if claimed and claimed.reason and claims.may_wait(asked) else claimed


async def _lease_call(actor: Actor, source: QueueAccess, name: str, kind: claims.LeaseCallKind, body: bytes) -> Any:
    lease = leases.parse(name)
    if not lease or lease.queue_id != source.id:
        return None
    request = kind.request(name, inputs.from_json(body.decode(), kind.body))
    return await grouped_calls.run_async(lease_calls.prepare(actor, lease, request))
