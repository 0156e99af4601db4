"""One bot, as a process to kill: `python -m tests.faults.bot STYLE QUEUE PORT JOURNAL`, with TOKEN set."""

import os
import random
import sys
import time
from pathlib import Path

from tests.faults import work
from tests.faults.caller import Caller

IDLE_SECONDS = 0.1
WAIT_SECONDS = 15


def in_batches(caller, queue):
    results = []
    while True:
        results = [(item["lease"], *work.result_for(item)) for item in caller.claim(queue, 100, results)]
        if not results:
            time.sleep(IDLE_SECONDS)


def one_at_a_time(caller, queue):
    while True:
        for item in (items := caller.claim(queue)):
            caller.heartbeat(item)
            caller.report(item["lease"], *work.result_for(item))
        if not items:
            time.sleep(IDLE_SECONDS)


def holding(caller, queue):
    """Holds its items for a while, so that a limit binds. A late heartbeat may exceed one, so it sends none."""
    results = []
    while True:
        items = caller.claim(queue, random.choice([1, 1, 3, 10, 25]), results)
        time.sleep(random.uniform(0.05, 0.25))
        results = [(item["lease"], *work.result_for(item)) for item in items]
        if results and random.random() < 0.5:
            caller.report(*results.pop())


def waiting(caller, queue):
    while True:
        for item in caller.claim(queue, wait=WAIT_SECONDS):
            caller.report(item["lease"], *work.result_for(item))


STYLES = {style.__name__: style for style in (in_batches, one_at_a_time, holding, waiting)}

if __name__ == "__main__":
    style, queue, port, journal = sys.argv[1:]
    STYLES[style](Caller(int(port), os.environ["TOKEN"], Path(journal)), queue)
