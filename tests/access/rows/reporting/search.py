from tests.access.table import SIGNED_IN, on_site

ROWS = [
    on_site("GET", "/search", SIGNED_IN),
    on_site("GET", "/search?q=a", SIGNED_IN),
    on_site("GET", "/search?q=a&cursor=", SIGNED_IN),
]
