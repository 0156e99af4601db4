from tests.access.table import API, QUEUE_ADMINS, SIGNED_IN, on_site


def in_use(w):
    unused(w)
    w.queue.change(calendar="Tokyo")


def unused(w):
    w.calendar = w.founder.post("/calendars", {"name": "Tokyo"})["id"]


FORM = {"name": "Osaka", "weekdays": ["mon"]}

ROWS = [
    on_site("GET", "/calendars", SIGNED_IN, given=in_use),
    on_site("GET", "/calendars/new", QUEUE_ADMINS),
    on_site("POST", "/calendars/new", QUEUE_ADMINS, 302, body=FORM),
    on_site("GET", "/calendars/subdivisions?country=BR", SIGNED_IN),
    on_site("GET", "/calendars/{w.calendar}", SIGNED_IN, given=in_use),
    on_site("GET", "/calendars/{w.calendar}/edit", QUEUE_ADMINS, given=in_use),
    on_site("POST", "/calendars/{w.calendar}/edit", QUEUE_ADMINS, 302, body=FORM, given=in_use),
    on_site("POST", "/calendars/{w.calendar}/delete", QUEUE_ADMINS, 302, given=unused),
    on_site("GET", f"{API}/calendars", SIGNED_IN, given=in_use),
    on_site("POST", f"{API}/calendars", QUEUE_ADMINS, 201, body={"name": "Osaka"}),
    on_site("GET", f"{API}/calendars/Tokyo", SIGNED_IN, given=in_use),
    on_site("GET", f"{API}/calendars/Tokyo/days-off", SIGNED_IN, given=in_use),
    on_site("PATCH", f"{API}/calendars/Tokyo", QUEUE_ADMINS, body={"days_off": ["2027-12-31"]}, given=in_use),
    on_site("DELETE", f"{API}/calendars/Tokyo", QUEUE_ADMINS, 204, given=unused),
]
