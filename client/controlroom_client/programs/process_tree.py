"""A program and all that it starts. Ctrl-C does not reach them, and they die with this process unless released."""

import signal
import subprocess
import sys
from collections.abc import Sequence
from typing import Any

# A shell, Docker or Java exits with this plus the number of the signal that ended the work.
SHELL_SIGNAL = 128
# The system's own error statuses, and those of runtimes such as .NET. Above them lie `exit -1` and its like.
WINDOWS_CRASHES = range(0xC0000000, 0xF0000000)


def windows_ending(status: int) -> tuple[int, str | None]:
    """The exit code as the program gave it, and how it crashed, if it did."""
    if status in WINDOWS_CRASHES:
        return status, f"The program crashed with status 0x{status:X}"
    return (status - 2**32 if status >= WINDOWS_CRASHES.stop else status), None


def posix_ending(code: int) -> tuple[int, str | None]:
    if code < 0:
        return code, f"The program was ended by signal {-code} ({signal.strsignal(-code)})"
    if code - SHELL_SIGNAL in signal.valid_signals():
        return code, f"The exit code {code} says that a program was ended by signal {code - SHELL_SIGNAL}"
    return code, None


if sys.platform == "win32":
    import psutil

    from controlroom_client.programs import windows

    ending = windows_ending

    class ProcessTree:
        def __init__(self, command: Sequence[str], **options: Any) -> None:
            self._job = windows.JobObject()
            # Suspended, so that it starts no child before it is in the job. And with a hidden console of its own:
            # on Ctrl-Break or the closing of ours it could exit with any code, which would pass for its result.
            flags = subprocess.CREATE_NO_WINDOW | windows.CREATE_SUSPENDED
            try:
                self.root = subprocess.Popen(command, creationflags=flags, **options)
            except BaseException:
                self._job.release()
                raise
            try:
                self._job.add(self.root.pid)
                psutil.Process(self.root.pid).resume()
            except (OSError, psutil.Error) as error:
                self.root.kill()
                self._job.release()
                raise OSError(f"It could not be put in a Job Object: {error}") from error

        def kill(self) -> None:
            self._job.kill()

        def release(self) -> None:
            self._job.release()

else:
    from controlroom_client.programs.guardian import Guardian, kill_session, start_session

    ending = posix_ending
    _guardian = Guardian()

    class ProcessTree:
        def __init__(self, command: Sequence[str], **options: Any) -> None:
            _guardian.ensure_running()
            self.root = start_session(command, **options)
            _guardian.add(self.root.pid)

        def kill(self) -> None:
            kill_session(self.root.pid)

        def release(self) -> None:
            _guardian.remove(self.root.pid)
