from queues.common import clock
from queues.models import ReportEmail
from tests.access.table import API, QUEUE_ADMINS, SIGNED_IN, on_site

PAGE, ONE = "/reports/emails/{w.email}", API + "/report-emails/{w.email}"
SETTINGS = {"recipients": ["boss@example.com"], "cron": "0 7 * * *", "time_zone": "UTC", "language": "en"}
FORM = SETTINGS | {"name": "Another", "period": "yesterday", "by": "day", "pattern": "cron"}


def email(w):
    own = {"owner": w.cast["owner"].account, "name": "classified", "queue_id": w.queue.id}
    w.email = ReportEmail.objects.create(**own, **SETTINGS, next_due_at=clock.now() + clock.HOUR).id


def paused(w):
    email(w)
    ReportEmail.objects.update(next_due_at=None)


def seen(method, path, status=200, **options):
    return on_site(method, path, ("owner", *QUEUE_ADMINS), status, refusal=404, **{"given": email, **options})


def owned(method, path, status=200, **options):
    row = seen(method, path, status, **options)
    return row._replace(statuses=row.statuses | dict.fromkeys(QUEUE_ADMINS, 403))


ROWS = [
    *(on_site("GET", path, SIGNED_IN, given=email) for path in ("/reports/emails", f"{API}/report-emails")),
    on_site("GET", "/reports/emails/new", SIGNED_IN),
    # Anyone may try, and is told here that there is no mail server.
    on_site("POST", "/reports/emails/new", SIGNED_IN, body=FORM, changes=False),
    on_site("POST", f"{API}/report-emails", SIGNED_IN, 400, body=SETTINGS | {"name": "Another"}),
    *(seen("GET", path) for path in (PAGE, ONE, f"{ONE}/sendings")),
    seen("POST", f"{PAGE}/delete", 302),
    seen("DELETE", ONE, 204),
    owned("GET", f"{PAGE}/edit"),
    owned("POST", f"{PAGE}/edit", 302, body=FORM),
    *(owned("POST", f"{PAGE}/{word}", 302) for word in ("pause", "send")),
    owned("POST", f"{PAGE}/resume", 302, given=paused),
    owned("PATCH", ONE, body={"cron": "0 8 * * *"}),
    owned("POST", f"{ONE}/send", 202),
]
