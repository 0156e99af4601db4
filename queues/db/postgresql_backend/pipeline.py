"""Several statements in one round trip, through libpq's pipeline mode.

psycopg's own pipeline needs its cursors, which `prepared` avoids.
"""

import selectors
from collections.abc import Callable, Sequence

import psycopg
from psycopg import pq
from psycopg.pq.abc import PGconn, PGresult

# `select` fails on a high descriptor, which a server with many callers has. Windows has neither that fault nor `poll`.
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)
_READ, _WRITE = selectors.EVENT_READ, selectors.EVENT_WRITE


def run(link: PGconn, sends: Sequence[Callable[[], None]]) -> list[PGresult]:
    """Each statement sees what committed while those before it ran. After an error, the server skips the rest."""
    results: list[PGresult] = []
    try:
        link.enter_pipeline_mode()
        for send in sends:
            send()
        link.pipeline_sync()
        while link.flush():
            _wait(link, _READ | _WRITE)
        for _each in sends:
            results.append(_next_result(link))
        _next_result(link)
        link.exit_pipeline_mode()
    except BaseException:
        # Its next user would get these statements' results.
        link.finish()
        # A server that hangs up first says why.
        if cause := next((each for each in results if each.status == pq.ExecStatus.FATAL_ERROR), None):
            raise psycopg.OperationalError(cause.get_error_message()) from None
        raise
    return results


def _next_result(link: PGconn) -> PGresult:
    """None comes between one statement's result and the next."""
    for _try in range(2):
        # `get_result` would wait without releasing the interpreter.
        while link.is_busy():
            _wait(link, _READ)
        if result := link.get_result():
            return result
    raise psycopg.OperationalError(link.get_error_message())


def _wait(link: PGconn, events: int) -> None:
    with _Selector() as selector:
        selector.register(link.socket, events)
        selector.select()
    link.consume_input()
