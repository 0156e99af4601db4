"""A case is a coroutine that takes a Run and reports its figures. Its docstring is its heading."""

from bench.cases.bulk_add import bulk_add
from bench.cases.client import client
from bench.cases.definitions import definitions
from bench.cases.idle import idle
from bench.cases.importing import history, importing
from bench.cases.my_work import my_work
from bench.cases.pages import pages
from bench.cases.real import real
from bench.cases.runner import runner
from bench.cases.scale import scale
from bench.cases.selective import selective
from bench.cases.start import start
from bench.cases.steady import steady
from bench.cases.survey import survey
from bench.cases.upgrade import upgrade
from bench.cases.waiting import waiting

CASES = {
    "real": real,
    "add": bulk_add,
    "selective": selective,
    "idle": idle,
    "waiting": waiting,
    "import": importing,
    "import-history": history,
    "pages": pages,
    "start": start,
    "client": client,
    "runner": runner,
    "survey": survey,
    "scale": scale,
    "my-work": my_work,
    "definitions": definitions,
    "steady": steady,
    "upgrade": upgrade,
}
