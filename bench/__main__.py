"""`make bench`, or `python -m bench --help` for one case in seconds."""

import argparse
import os
import platform
import sys
import time
from contextlib import nullcontext

import uvloop

from bench.cases import CASES
from bench.cases.real import WAYS
from bench.peers import PEERS
from bench.places import PLACES
from bench.run import DATABASES, Run
from tests.live.services import PostgreSQL, postgresql_programs


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--databases", nargs="+", choices=DATABASES, default=DATABASES)
    parser.add_argument("--places", nargs="+", choices=PLACES, default=list(PLACES), help="for real: the databases")
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS), help="for real: how bots call")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS), help="for real and add")
    parser.add_argument("--plain", action="store_true", help="for real: a queue with no rule switched on")
    parser.add_argument("--batches", nargs="+", type=int, default=[1, 100], metavar="N", help="for scale")
    parser.add_argument("--backlogs", nargs="+", type=int, default=[20_000], metavar="N", help="for real")
    parser.add_argument("--items", type=int, default=1_000_000, help="for pages and selective: the items to load")
    parser.add_argument("--queues", type=int, default=500, help="for pages and scale: the queues, in ten folders")
    parser.add_argument("--failures", type=int, default=100_000, help="for pages and scale: the failed items")
    parser.add_argument("--bot-seconds", type=float, default=0, help="for pages: how long a bot works on an item")
    parser.add_argument("--real-seconds", type=float, default=1, help="for idle and scale: a real bot's time an item")
    parser.add_argument("--scale-items", type=int, default=10_000_000, help="for scale, my-work and upgrade: the items")
    parser.add_argument(
        "--upgrade-data", metavar="FOLDER", help="for upgrade: keep the loaded databases here, to reuse"
    )
    parser.add_argument("--history-rows", type=int, default=1_000_000, help="for import-history: the file's rows")
    parser.add_argument("--add-items", type=int, default=100_000, help="for add: the items in each turn")
    parser.add_argument("--idle-bots", type=int, default=1_000, help="for idle and waiting: queues are in proportion")
    parser.add_argument(
        "--minutes", type=float, default=10, help="for steady: its length; for upgrade: the most to watch"
    )
    parser.add_argument("--steady-batch", type=int, default=10, help="for steady: the items in a claim")
    parser.add_argument(
        "--peer-processes", nargs="+", type=int, default=[2, 4, 8], metavar="N", help="for PGQueuer: the best is used"
    )
    parser.add_argument("--seconds", type=float, default=5, help="the least time to measure for each figure")
    parser.add_argument("--workers", type=int, metavar="N", help="web processes; Windows has 1 (default: as serve)")
    parser.add_argument("--no-peers", dest="peers", action="store_const", const=[], help="measure Control Room alone")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    sys.stdout.reconfigure(line_buffering=True)
    needs_postgresql = options.peers or "postgresql" in options.databases
    if needs_postgresql and not postgresql_programs():
        sys.exit("PostgreSQL's server is not installed. Without it, use: --databases sqlite --no-peers")
    print(f"{os.cpu_count()} cores, {platform.platform(terse=True)}, Python {platform.python_version()}")
    with PostgreSQL() if needs_postgresql else nullcontext() as postgresql:
        run = Run(options, postgresql.url if postgresql else "")
        for name in options.cases:
            print(f"\n{name}: {CASES[name].__doc__}")
            started = time.perf_counter()
            with run.apart(name):
                uvloop.run(CASES[name](run))
            print(f"  ({time.perf_counter() - started:.0f} s)")
    if run.failed:
        sys.exit(f"Failed: {'; '.join(run.failed)}")


if __name__ == "__main__":
    main()
