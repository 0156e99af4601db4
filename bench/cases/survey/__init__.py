import time

from bench.cases.survey import tools
from bench.cases.survey.coverage import untimed
from bench.cases.survey.features import Features
from bench.cases.survey.figures import TIMES, Figures, show
from bench.cases.survey.forms import Forms
from bench.cases.survey.jobs import jobs
from bench.cases.survey.other_apis import robocorp_calls, uipath_calls
from bench.cases.survey.reads import Reads
from bench.cases.survey.sample import Site
from bench.cases.survey.writes import Writes
from bench.run import Run
from tests.live.mail_server import MailServer
from tests.live.server import Server
from tests.operations.notifications.receiver import Receiver


async def survey(run: Run) -> None:
    """Every page, endpoint, command and client call, at a usual size and at ten times that"""
    for database in run.options.databases:
        started = time.perf_counter()
        (usual, _site), (large, site) = (_measure(run, database, scale) for scale in (1, TIMES))
        print(f"  {database}, in {time.perf_counter() - started:.0f} s")
        show(usual, large)
        print("  Refused, so not timed:", *site.refused or ["none"], sep="\n    ")
        print("  Routes that nothing timed:", *untimed(site.routes, large) or ["none"], sep="\n    ")


def _measure(run: Run, database: str, scale: int) -> tuple[Figures, Site]:
    with (
        run.installation(database) as place,
        run.installation(database) as empty,
        Receiver() as receiver,
        MailServer() as mail,
    ):
        place.with_admin().run("keys", "add")
        with Server(place, *run.serve_options, **mail.env) as server:
            site = Site(server, scale, receiver.host)
            features = Features(site)
            figures = Reads(features).measure() | tools.client_calls(features) | tools.client_commands(site)
            figures |= robocorp_calls(site) | uipath_calls(site) | Forms(features).measure()
            figures |= Writes(features).measure() | jobs(features, mail) | tools.rotation(place)
        return figures | tools.commands(site, empty), site
