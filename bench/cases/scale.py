import subprocess
import sys
from functools import partial

from bench.busy_site import BusySite
from bench.machine import wait_until_idle
from bench.run import Run, at_least, under
from bench.turns import ROUND, compared, report_turns, take_turns, warmed_loop
from bench.visitor import Figures, Visitor
from bench.workload import Workload

TARGET = partial(at_least, target=0.8, unit=" ×")
PAGE_MS = 200
LISTED = 10


async def scale(run: Run) -> None:
    """One very large queue, half finished: claims beside a fresh server's, the slowest pages, and every report"""
    options = run.options
    for database in options.databases:
        print(f"  {database}")
        with run.apart(f"scale on {database}"), run.server(database) as server:
            site = BusySite(server, options.real_seconds, {"Invoices": (1, 16)})
            await site.fill(options.scale_items, min(options.failures, options.scale_items // 4))
            _inside(site.largest, "sum")
            with run.apart(f"scale's claims on {database}"):
                await _claims(run, database, site.largest)
            site.add_folders(options.queues)
            # The real items finished within minutes, which would leave the reports of a year with nothing to add up.
            _inside(site.largest, "past-year", str(options.scale_items))
            print(f"  pages, while 16 bots take {options.real_seconds:g} s an item:")
            figures: Figures = {}
            try:
                await Visitor(server, site, figures).measure(seconds=0)
            finally:
                _report_slowest(figures)
            site.largest.check()


async def _claims(run: Run, database: str, large: Workload) -> None:
    options = run.options
    backlog = min(ROUND * max(options.batches), options.scale_items // 4)
    with run.server(database) as server:
        fresh = Workload(server)
        await fresh.add(backlog)
        wait_until_idle()
        queues = {"large": large, "fresh": fresh}
        for batch in options.batches:
            rates = await take_turns(
                {name: await warmed_loop(each, backlog, batch, options.seconds) for name, each in queues.items()}
            )
            report_turns(f"batch {batch}, fresh", rates["fresh"])
            subject = f"batch {batch}, {options.scale_items:,} items"
            report_turns(subject, rates["large"], compared(rates["large"], rates["fresh"], TARGET))
            for each in queues.values():
                await each.stop_bots()
        fresh.check()


def _inside(workload: Workload, *arguments: str) -> None:
    env = workload.server.installation.env | {"DJANGO_SETTINGS_MODULE": "controlroom.settings"}
    queue_id = workload.api.get(workload.path).json()["id"]
    subprocess.run([sys.executable, "-m", "bench.cases.scale_inside", str(queue_id), *arguments], env=env, check=True)


def _report_slowest(figures: Figures) -> None:
    times = sorted(((ms, name) for name, ms in figures.items() if name.endswith(", ms")), reverse=True)
    slow = sum(ms >= PAGE_MS for ms, _name in times)
    listed = max(LISTED, slow)
    for ms, name in times[:listed] + [each for each in times[listed:] if "/report" in each[1]]:
        print(f"    {name.removesuffix(', ms'):<70}{ms:>7,.0f} ms   {under(ms, PAGE_MS, ' ms')}")
    print(f"    {len(times) - slow} of {len(times)} are under {PAGE_MS} ms")
