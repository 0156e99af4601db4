"""The demo's own data folder, which keeps it away from any real installation."""

import os
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

# The one setting that says nothing about where data lives.
_KEPT = "CONTROLROOM_ALLOWED_HOSTS"

in_use = False


@contextmanager
def data_folder() -> Iterator[None]:
    """Enter this before the settings are loaded. Child processes inherit the environment that it leaves."""
    global in_use
    for name in list(os.environ):
        if name.startswith("CONTROLROOM_") and name != _KEPT:
            del os.environ[name]
    # Until the web server takes these over, they would end the process and leave the folder behind.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit())
    with tempfile.TemporaryDirectory(prefix="controlroom-demo-", ignore_cleanup_errors=True) as folder:
        os.environ["CONTROLROOM_DATA_DIR"] = folder
        in_use = True
        yield
