"""The program that the watcher starts: `python -m tests.faults.watched_bot PORT JOURNAL TOKENS`."""

import os
import signal
import sys
import time
from pathlib import Path

from tests.faults import work
from tests.faults.caller import Caller

# It never finishes an item whose name begins so.
HANGS = "hangs-"


class RunCaller(Caller):
    def call(self, path, body=None, *, refusals=()):
        reply = super().call(path, body, refusals=[*refusals, "unauthorized"])
        if reply.get("code") == "unauthorized":
            sys.exit("The run has ended.")
        return reply


def main(port, journal, tokens):
    draft = Path(tokens, f"{os.environ['CONTROLROOM_RUN_ID']}.new")
    draft.write_text(token := os.environ["CONTROLROOM_TOKEN"])
    draft.rename(draft.with_suffix(".token"))
    print("Signing in with", os.environ["CONTROLROOM_SECRET_PORTAL"])
    caller = RunCaller(int(port), token, Path(journal))
    while items := caller.claim(work.FILINGS):
        if items[0]["key"].startswith(HANGS):
            signal.pause()
        time.sleep(0.05)
        caller.report(items[0]["lease"], *work.result_for(items[0]))


if __name__ == "__main__":
    main(*sys.argv[1:])
