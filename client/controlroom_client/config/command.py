"""The command line of `controlroom-config`."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from controlroom_client import ControlRoom, ControlRoomError
from controlroom_client.config import applying, exporting, report
from controlroom_client.config.documents import Faults
from controlroom_client.options import add_connection_options, not_blank

DONE, ERROR, WOULD_CHANGE = 0, 1, 2
# Someone is waiting, unlike at a bot.
_PATIENCE_SECONDS = 60


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """argparse would exit with 2, which a pipeline takes for changes."""
        self.print_usage(sys.stderr)
        report.show_faults(message)
        self.exit(ERROR)


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    root = Path(options.directory)
    try:
        with ControlRoom(url=options.url, token=options.token, patience=_PATIENCE_SECONDS) as room:
            if options.action == "export":
                exporting.export(room, root, options.env)
                return DONE
            confirm = sorted(set(options.confirm))
            differs = applying.apply(room, root, options.env, dry_run=options.dry_run, confirm=confirm)
            return WOULD_CHANGE if differs and options.dry_run else DONE
    except Faults as error:
        report.show_faults(*error.faults)
    except (ControlRoomError, ValueError, OSError) as error:
        report.show_faults(str(error))
    except KeyboardInterrupt:
        report.show_faults("Interrupted. It is safe to run the command again.")
    return ERROR


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="controlroom-config", description="Keep Control Room's definitions as files.")
    actions = parser.add_subparsers(dest="action", required=True, metavar="COMMAND")
    token = "The token comes from CONTROLROOM_TOKEN or --token-file."
    export = actions.add_parser(
        "export",
        help="write the server's definitions to a directory",
        description="Write one file for each role, calendar, folder and queue.",
        epilog=token,
        allow_abbrev=False,
    )
    apply = actions.add_parser(
        "apply",
        help="make the server match a directory",
        description="Check all the files, then change what differs. No queue or item is deleted.",
        epilog=f"The exit code is 1 for any error, 2 if a dry run finds changes, and otherwise 0. {token}",
        allow_abbrev=False,
    )
    apply.add_argument("--dry-run", action="store_true", help="print what would change, and change nothing")
    for (kind, flag), effect in zip(report.CONFIRMATIONS.items(), ("deletes", "unmasks"), strict=True):
        help = f"allow a change that {effect} data"
        apply.add_argument(flag, dest="confirm", action="append_const", const=kind, default=[], help=help)
    for action, help in (
        (export, "keep what environments/NAME.json sets out of the other files"),
        (apply, "lay environments/NAME.json over the other files"),
    ):
        action.add_argument("directory", type=not_blank, metavar="DIR", help="the tree of files")
        action.add_argument("--env", type=not_blank, metavar="NAME", help=help)
        add_connection_options(action)
    return parser
