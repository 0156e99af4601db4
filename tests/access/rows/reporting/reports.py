from tests.access.table import ADMIN, API, SIGNED_IN, on_site

_FILES = ("/export.csv", "/export.xlsx")

ROWS = [
    *(on_site("GET", f"{start}/reports{end}?by=queue", SIGNED_IN) for start in ("", API) for end in ("", *_FILES)),
    on_site("GET", "/audit", ADMIN),
    *(on_site("GET", f"{start}/audit{end}", ADMIN) for start in ("", API) for end in _FILES),
]
