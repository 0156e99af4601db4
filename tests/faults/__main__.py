"""Works queues while their servers, workers, bots and database are killed, then checks that nothing was lost."""

import argparse
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from tests.faults import injectors, summary
from tests.faults.features import FEATURES
from tests.faults.patched import GUARDS
from tests.faults.run import run

_STOPS = (signal.SIGINT, signal.SIGTERM)


def _stop(*_):
    """Only once, so that nothing interrupts the ending of the processes and the unmounting of the disk."""
    for number in _STOPS:
        signal.signal(number, lambda *_: None)
    sys.exit("Stopped.")


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
    parser.add_argument("--database", choices=injectors.ON, help="(default: both)")
    parser.add_argument("--items", type=int, default=200_000, help="at least this many (default: %(default)s)")
    parser.add_argument("--faults", type=int, default=104, help="(default: %(default)s)")
    parser.add_argument("--seed", type=int, default=1, help="(default: %(default)s)")
    parser.add_argument("--kinds", nargs="+", choices=injectors.NAMES, metavar="KIND", help="only these: %(choices)s")
    parser.add_argument("--features", nargs="*", choices=FEATURES, default=list(FEATURES), help="(default: all)")
    parser.add_argument(
        "--without", nargs="+", choices=GUARDS, default=[], help="remove these guards, to see the run fail"
    )
    parser.add_argument("--brief", action="store_true", help="shorten the waits for a dead job worker or watcher")
    options = parser.parse_args()
    if min(options.items, options.faults) < 1:
        parser.error("--items and --faults must be 1 or more")
    for number in _STOPS:
        signal.signal(number, _stop)

    has_failed = False
    for database in [options.database] if options.database else injectors.ON:
        folder = Path(tempfile.mkdtemp(prefix="controlroom-faults-"))
        print(f"Running on {database}. The journal and logs stay in {folder} if it fails.", file=sys.stderr)
        sizes = {name: getattr(options, name) for name in ("items", "faults", "seed", "kinds", "features")}
        outcome = run(
            folder, database, **sizes, patches=options.without + ["short_turns", "short_silence"] * options.brief
        )
        print(*summary.lines(database, options.seed, outcome), sep="\n", flush=True)
        has_failed |= bool(outcome.broken)
        if not outcome.broken:
            shutil.rmtree(folder)
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
