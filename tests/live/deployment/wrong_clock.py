"""`celery -A controlroom`, with a clock that is ahead by its first argument's seconds. SIGUSR2 sets it back an hour."""

import signal
import sys
import time

import time_machine

CELERY = [sys.executable, __file__]
SET_BACK = "The clock was set back"


def _set_back(*_signal):
    traveller.shift(-3_600)
    print(SET_BACK, file=sys.__stderr__, flush=True)


if __name__ == "__main__":
    from celery.__main__ import main

    traveller = time_machine.travel(time.time() + int(sys.argv[1])).start()
    signal.signal(signal.SIGUSR2, _set_back)
    sys.argv[1:2] = ["-A", "controlroom"]
    main()
