"""The survey's times, and the verdict on each pair of them."""

import time
from collections.abc import Callable
from typing import NamedTuple

TIMES = 10
PAGE_SECONDS = 0.2
# An index gets deeper and a cache colder, and a few milliseconds are noise.
_SLACK, _NOISE = 2, 0.02


class Figure(NamedTuple):
    seconds: float
    # Whether there is more to do on a larger site, as for an export, rather than the same, as for a page.
    grows: bool = False
    is_page: bool = False


Figures = dict[str, Figure]


def seconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def quickest(call: Callable[[], object]) -> float:
    times = [seconds(call)]
    while len(times) < 3 and sum(times) < 0.6:
        times.append(seconds(call))
    return min(times)


def faults(usual: Figure, large: Figure) -> list[str]:
    outgrows = large.seconds > usual.seconds * (TIMES if large.grows else 1) * _SLACK + _NOISE
    return ["OUTGROWS ITS JOB"] * outgrows + ["SLOW PAGE"] * (large.is_page and large.seconds > PAGE_SECONDS)


def show(usual: Figures, large: Figures) -> None:
    print(f"  {'':<72}{'usual, ms':>10}{'large, ms':>10}{'ratio':>7}{'job':>5}")
    for name, small in usual.items():
        # Some calls are refused at the large size, as a sort of too many items is. Those are listed apart.
        if (big := large.get(name)) is None:
            continue
        times = f"{small.seconds * 1000:>10,.1f}{big.seconds * 1000:>10,.1f}{big.seconds / small.seconds:>7.1f}"
        print(f"  {name:<72}{times}{TIMES if big.grows else 1:>5}  {', '.join(faults(small, big))}".rstrip())
    both = usual.keys() & large.keys()
    print(f"  {len(both)} timed, {sum(bool(faults(usual[name], large[name])) for name in both)} flagged", flush=True)
