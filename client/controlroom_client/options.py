"""The command line."""

import argparse
import math
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from controlroom_client import json_codec

MOST_PARALLEL = 256
MOST_ITEMS_PER_RUN = 1_000_000
MOST_SECRETS = 100
LONGEST_DEFER = 36_500 * 24 * 3600


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="controlroom-bot", description="Work on Control Room queues.")
    actions = parser.add_subparsers(dest="action", required=True, metavar="COMMAND")
    usage = "%(prog)s --queue NAME [options] -- PROGRAM [ARGUMENT ...]"
    run = actions.add_parser(
        "run",
        help="run a program once for each item",
        usage=usage,
        description="Run a program once for each item, which it gets as JSON on standard input.",
        epilog="Exit code 0 completes the item, 65 is a business exception and any other a system exception. "
        "The token comes from CONTROLROOM_TOKEN or --token-file.",
        allow_abbrev=False,
    )
    watch = actions.add_parser(
        "watch",
        help="start a bot whenever a queue has work",
        usage=usage,
        description="Whenever the queue has work, start a bot that claims items by itself, and keep its log.",
        epilog="The token comes from CONTROLROOM_TOKEN or --token-file. Each run gets a token of its own.",
        allow_abbrev=False,
    )
    _add_run_options(run)
    _add_watch_options(watch)
    for action in (run, watch):
        _add_common_options(action)
    options = parser.parse_args(arguments)
    if options.action == "run":
        _check_run_options(run, options)
    elif len(options.queues) > 1:
        watch.error("a watcher serves one queue: start one for each")
    else:
        options.queue = options.queues[0]
    _check_common_options(actions.choices[options.action], options)
    return options


def _add_run_options(run: argparse.ArgumentParser) -> None:
    add = run.add_argument
    _add_queue(run, "repeat it for several")
    add("--order", choices=["priority", "round-robin"], default="priority", help="among queues (default: priority)")
    add("--parallel", type=_parallel, default=1, metavar="N", help="how many items at once (default: 1)")
    add("--timeout", type=_seconds, metavar="SECONDS", help="then kill the program and abandon its item")
    add("--defer", type=_delay, metavar="SECONDS", help="exit code 75 puts the item off for this long")
    add("--stay", action="store_true", help="wait for more work when the queues are drained")
    add("--result-with-claim", action="store_true", help="send each completion with the next claim, in one request")
    add("--files", action="store_true", help="give the program the item's attachments, and attach what it leaves")
    add("--robocorp", action="store_true", help="the program is a Robocorp or Robot Framework task")
    add("--seed", type=_seed, nargs="?", const={}, metavar="JSON", help="with --robocorp, first add an item to work on")
    add("--key", type=not_blank, help="only items with this key")
    add("--tag-filter", type=not_blank, metavar="FILTER", help="only items whose tags match, such as '+uk; -vip'")


def _add_watch_options(watch: argparse.ArgumentParser) -> None:
    add = watch.add_argument
    _add_queue(watch, "the queue to watch")
    add("--parallel", type=_parallel, default=1, metavar="N", help="how many runs at once (default: 1)")
    add("--items-per-run", type=_items, default=1, metavar="K", help="one run for each K waiting items (default: 1)")
    add("--timeout", type=_seconds, metavar="SECONDS", help="then kill the run and abandon what it holds")


def _add_queue(action: argparse.ArgumentParser, help: str) -> None:
    action.add_argument(
        "--queue", dest="queues", action="append", type=not_blank, required=True, metavar="NAME", help=help
    )


def _add_common_options(action: argparse.ArgumentParser) -> None:
    add = action.add_argument
    add(
        "--secret",
        dest="secrets",
        action="append",
        default=[],
        type=not_blank,
        metavar="NAME",
        help="pass the queue's secret as CONTROLROOM_SECRET_<NAME>; repeat it for several",
    )
    add("--worker", metavar="LABEL", help="this machine's label on the Bot status page (default: CONTROLROOM_WORKER)")
    add_connection_options(action)
    add("command", nargs=argparse.REMAINDER, metavar="PROGRAM", help="run as it is, without a shell")


def add_connection_options(action: argparse.ArgumentParser) -> None:
    add = action.add_argument
    add("--url", help="the server (default: CONTROLROOM_URL)")
    add(
        "--token-file",
        dest="token",
        type=_token,
        default=os.environ.get("CONTROLROOM_TOKEN_FILE") or None,
        metavar="FILE",
        help="holds the token (default: CONTROLROOM_TOKEN_FILE)",
    )


def _check_run_options(run: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    if options.seed is not None and not options.robocorp:
        run.error("--seed needs --robocorp")
    if options.files and options.robocorp:
        run.error("a task fetches its own files: leave out --files")
    if options.defer and options.robocorp:
        run.error("a task reports on its own items: leave out --defer")
    if options.result_with_claim and options.robocorp:
        run.error("a task reports on its own items: leave out --result-with-claim")


def _check_common_options(action: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    if len(options.secrets) > MOST_SECRETS:
        action.error(f"give at most {MOST_SECRETS} secrets")
    command = options.command[1:] if options.command[:1] == ["--"] else options.command
    if not command:
        action.error("name the program after --")
    if not (found := shutil.which(command[0])):
        action.error(f"{command[0]} was not found, or is not executable")
    options.command = [found, *command[1:]]


def not_blank(text: str) -> str:
    """A script's unset variable must not turn a filter into no filter."""
    if not text.strip():
        raise argparse.ArgumentTypeError("it is empty")
    return text


def _count(text: str, most: int) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= most):
        raise argparse.ArgumentTypeError(f"give a number from 1 to {most:,}")
    return int(text)


_parallel, _items = partial(_count, most=MOST_PARALLEL), partial(_count, most=MOST_ITEMS_PER_RUN)


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise argparse.ArgumentTypeError("give a number of seconds above 0")
    return seconds


def _delay(text: str) -> float:
    if (seconds := _seconds(text)) > LONGEST_DEFER:
        raise argparse.ArgumentTypeError(f"give at most {LONGEST_DEFER:,} seconds")
    return seconds


def _seed(text: str) -> object:
    with suppress(ValueError):
        if isinstance(data := json_codec.loads(text), dict):
            return data
    raise argparse.ArgumentTypeError("give a JSON object")


def _token(path: str) -> str:
    try:
        token = Path(path).read_text("utf-8-sig").strip()
    except (OSError, UnicodeError) as error:
        raise argparse.ArgumentTypeError(f"{path} cannot be read as UTF-8 text: {error}") from None
    if len(token.split()) != 1:
        raise argparse.ArgumentTypeError(f"{path} must hold the token and nothing else")
    return token
