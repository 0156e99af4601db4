from tests.access.table import ADMIN, API, EVERYONE, SIGNED_IN, on_site

ROWS = [
    on_site("GET", "/readyz", EVERYONE),
    on_site("GET", "/status", ADMIN),
    on_site("GET", f"{API}/status", ADMIN),
    on_site("GET", f"{API}/metrics", SIGNED_IN),
]
