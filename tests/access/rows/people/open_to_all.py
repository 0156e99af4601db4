from tests.access.table import API, EVERYONE, SIGNED_IN, on_site
from tests.access.world import PASSWORD

ROWS = [
    on_site("GET", "/healthz", EVERYONE),
    on_site("GET", f"{API}/schema", EVERYONE),
    on_site("GET", f"{API}/docs", EVERYONE),
    on_site("GET", "/sign-in", ["anonymous"], refusal=302),
    on_site("POST", "/sign-in", EVERYONE, 302, body={"name": "founder", "password": PASSWORD}),
    on_site("POST", "/sign-out", SIGNED_IN, 302),
    # A language that is offered is also kept for the person's emails.
    on_site("POST", "/language", EVERYONE, 302, body={"language": "la"}, changes=False),
    # The site has its admin, so the set-up link is closed to all.
    on_site("GET", "/setup/secret", EVERYONE, 404),
    on_site("POST", "/setup/secret", EVERYONE, 404, body={"name": "second", "password": PASSWORD}),
]
