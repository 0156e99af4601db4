"""On Linux and macOS: a small process that outlives its parent just long enough to kill the parent's programs.

It reads `+pid` and `-pid` lines from a pipe, which closes however the parent ends. It is run as a script, and so
imports nothing of the client.
"""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

_PF_FORKNOEXEC = 0x40


def start_session(command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
    """On Linux, Ctrl-C can end a new process before it has its own session. Then another takes its place."""
    while _died_before_exec(process := subprocess.Popen(command, start_new_session=True, **options)):
        process.communicate()
    return process


def _died_before_exec(process: subprocess.Popen[bytes]) -> bool:
    """`Popen` returns once the child has run its command or died, and the kernel's flags say which. See proc(5)."""
    try:
        stat = Path(f"/proc/{process.pid}/stat").read_bytes()
    except OSError:
        return False
    _state, parent, _group, _session, _terminal, _foreground, flags, *_rest = stat.rpartition(b")")[2].split()
    # The /proc of another namespace would show some other process.
    return int(parent) == os.getpid() and bool(int(flags) & _PF_FORKNOEXEC)


def kill_session(leader: int) -> None:
    """The session holds the orphans, and their descendants are those that have left it."""
    members = set()
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if os.getsid(pid) == leader:
                process = psutil.Process(pid)
                members |= {process, *process.children(recursive=True)}
    with suppress(OSError):
        os.killpg(leader, signal.SIGKILL)
    for member in members:
        with suppress(psutil.Error):
            member.kill()


class Guardian:
    """The parent's side."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._leaders: set[int] = set()
        self._lock = threading.RLock()

    def ensure_running(self) -> None:
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._process = start_session(
                    [sys.executable, __file__], bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
                )
                for leader in self._leaders:
                    self._tell(leader)

    def add(self, leader: int) -> None:
        with self._lock:
            self._leaders.add(leader)
            self._tell(leader)

    def remove(self, leader: int) -> None:
        with self._lock:
            self._leaders.discard(leader)
            self._tell(-leader)

    def _tell(self, signed_pid: int) -> None:
        assert self._process and self._process.stdin
        with suppress(BrokenPipeError):  # The next start replaces it.
            self._process.stdin.write(b"%+d\n" % signed_pid)


def _guard() -> None:
    # A service manager may signal every process of the service.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    leaders = set()
    for signed_pid in map(int, sys.stdin):
        if signed_pid > 0:
            leaders.add(signed_pid)
        else:
            leaders.discard(-signed_pid)
    for leader in leaders:
        kill_session(leader)


if __name__ == "__main__":
    _guard()
