from tests.access.table import ADDERS, API, SIGNED_IN, VIEWERS, on_queue, on_site
from tests.access.world import SECRET
from tests.queries.items.export.helpers import imported


def participants_import(w):
    content = f"Name,Note\n{SECRET} row,a\n,{SECRET} note\n".encode()
    w.import_id = imported(w.cast["participant"], w.queue, content, f"{SECRET}.csv").id


def _of_an_import(path):
    return on_queue("GET", path, ADDERS, given=participants_import)


ROWS = [
    on_site("GET", f"{API}/attempts", SIGNED_IN),
    on_site("GET", f"{API}/items?updated_after=2000-01-01", SIGNED_IN),
    on_queue("GET", API + "/attempts?queue={w.queue.name}", VIEWERS),
    *(on_site("GET", f"{API}/items/export.{extension}", SIGNED_IN) for extension in ("csv", "xlsx")),
    on_site("GET", "/queues/export.csv", SIGNED_IN),
    on_site("GET", "/search/export.csv?q=a", SIGNED_IN),
    on_queue("GET", "/queues/{w.queue.id}/export.csv", VIEWERS),
    *(on_queue("GET", f"{API}{{w.queue.path}}/export.{extension}", VIEWERS) for extension in ("csv", "xlsx")),
    *(
        _of_an_import(f"{start}/imports/{{w.import_id}}/{part}.{extension}")
        for start, extension in (("", "csv"), (API, "csv"), (API, "xlsx"))
        for part in ("rejected", "left-out", "results")
    ),
]
