from tests.access.table import API, OWNERS, SIGNED_IN, VIEWERS, on_queue, on_site

NEW = {"name": "classified load", "cron": "0 6 * * *", "data": {"Folder": "classified folder"}}
RULE = {"pattern": "daily", "at": "07:00", "time_zone": "UTC", "on_day_off": "skip"}
FORM = {"name": "Another", "overlap": "skip", "missed": "latest", **RULE}
PAGE, LIST = "/queues/{w.queue.id}/schedules", API + "/queues/{w.queue.name}/schedules"
ONE = "/schedules/{w.schedule}"


def schedule(w):
    w.schedule = w.founder.post(f"{w.queue.path}/schedules", NEW)["id"]


def paused(w):
    schedule(w)
    w.founder.post(f"/schedules/{w.schedule}/pause")


ROWS = [
    *[on_site("GET", path, SIGNED_IN, given=schedule) for path in ("/schedules", f"{API}/schedules")],
    *[on_queue("GET", path, VIEWERS, given=schedule) for path in (PAGE, LIST, ONE, API + ONE)],
    *[on_queue("GET", f"{API}{ONE}/{word}", VIEWERS, given=schedule) for word in ("upcoming", "occurrences")],
    *[on_queue("GET", path, OWNERS, given=schedule) for path in (f"{PAGE}/new", f"{PAGE}/preview", f"{ONE}/edit")],
    *[on_queue("POST", path, OWNERS, 302, body=FORM, given=schedule) for path in (f"{PAGE}/new", f"{ONE}/edit")],
    *[on_queue("POST", f"{ONE}/{word}", OWNERS, 302, given=schedule) for word in ("pause", "run", "delete")],
    on_queue("POST", f"{ONE}/resume", OWNERS, 302, given=paused),
    on_queue("POST", LIST, OWNERS, 201, body=NEW),
    on_queue("PATCH", API + ONE, OWNERS, body={"cron": "0 7 * * *"}, given=schedule),
    on_queue("DELETE", API + ONE, OWNERS, 204, given=schedule),
    *[on_queue("POST", f"{API}{ONE}/{word}", OWNERS, given=schedule) for word in ("pause", "run")],
    on_queue("POST", f"{API}{ONE}/resume", OWNERS, given=paused),
]
