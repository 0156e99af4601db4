"""Work that takes more than one request, from its start to its end."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from bench.cases.importing import write_history
from bench.cases.survey.features import Features
from bench.cases.survey.figures import Figure, Figures, seconds
from bench.cases.survey.sample import ENCRYPTED, FIELDS, RARE, ROWS, WIDE, Site
from tests.live.mail_server import MailServer


def jobs(features: Features, mail: MailServer) -> Figures:
    site, rows = features.site, ROWS * features.site.scale

    def change(**settings: object) -> None:
        site.api.patch(f"/queues/{WIDE}", json=settings).raise_for_status()

    def in_bulk(state: str, **action: object) -> None:
        job = site.post(f"/queues/{WIDE}/bulk-actions", do=action, filter={"state": [state]})
        site.ended("bulk-actions", job["id"])

    def erase() -> None:
        job_id = site.ended("erasures", site.post("/erasures", text=RARE)["id"])
        site.post(f"/erasures/{job_id}/confirm")
        site.ended("erasures", job_id)

    def mail_report(email_id: int) -> None:
        before, deadline = len(mail.got), time.monotonic() + 60
        site.post(f"/report-emails/{email_id}/send")
        while len(mail.got) == before:
            assert time.monotonic() < deadline, "No report was mailed."
            time.sleep(0.02)

    write_history(history := site.server.installation.folder / "history.csv", rows)
    resent, sheet = site.new_queue(), site.sheet(rows)
    corrected = sheet + site.sheet(5).partition(b"\n")[2]
    of_history = site.post("/queues", name=site.name(), key_field="Invoice", unique_keys="ever")["name"]
    items = [{"data": site.data()} for _row in range(rows)]
    timed: dict[str, Callable[[], object]] = {
        "turning on unique keys": partial(change, unique_keys="ever"),
        "turning off unique keys": partial(change, unique_keys="off"),
        "changing the SLA": partial(change, sla_seconds=7_200),
        "moving a queue to another folder": partial(change, folder=features.folders[1]["name"]),
        "retrying every failure": partial(in_bulk, "exception", action="retry"),
        "tagging every pending item": partial(in_bulk, "pending", action="tag", add=["済"]),
        "an add of many": partial(site.post, f"/queues/{site.new_queue()}/items", items=items),
        "the same with a sensitive field": partial(
            site.post, f"/queues/{site.new_queue(fields=FIELDS)}/items", items=items
        ),
        "an import, to its end": partial(site.imported, ENCRYPTED, site.sheet(rows)),
        "an import of history": partial(site.imported, of_history, history.read_bytes(), preset="uipath"),
        "a corrected file": partial(
            site.imported, resent, corrected, corrects=site.imported(resent, sheet), duplicates="skip"
        ),
        "Find and erase in every queue": erase,
        "a report email, until it arrives": partial(mail_report, features.report_email()),
    }
    figures = {name: Figure(seconds(job), grows=True) for name, job in timed.items()}
    return figures | {"a waiting claim, from the add to its answer": Figure(_waiting_claim(site))}


def _waiting_claim(site: Site) -> float:
    """While other claims wait on another queue."""
    wanted, idle = site.new_queue(), site.new_queue()
    others = 5 * site.scale
    with ThreadPoolExecutor(others + 1) as threads:
        claims = [
            threads.submit(site.bot.post, f"/queues/{queue}/claim", json={"wait": 30, "worker": f"vm-{number}"})
            for number, queue in enumerate([wanted, *[idle] * others])
        ]
        time.sleep(0.5)
        taken = seconds(lambda: (site.add(wanted, 1), claims[0].result().json()["items"][0]))
        site.add(idle, others)
    return taken
