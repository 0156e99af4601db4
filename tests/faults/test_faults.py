import os
import shutil

from tests.faults import checker, summary
from tests.faults.doctored import DOCTORED
from tests.faults.features import FEATURES
from tests.faults.run import idle, run
from tests.live.conftest import require

DATABASE = "postgresql" if os.environ.get("TEST_DATABASE_URL") else "sqlite"
# The import of history kills the process that runs jobs.
KINDS = {
    "sqlite": ["kill_web_worker", "kill_serve", "kill_bot", "drop_replies", "fill_disk"],
    "postgresql": ["kill_web_worker", "kill_postgresql", "kill_redis", "kill_bot", "drop_replies"],
}[DATABASE]


def test_a_short_run_keeps_every_promise_and_doctored_records_of_it_do_not(tmp_path, template_installation):
    if DATABASE == "postgresql":
        require(shutil.which("redis-server"), "A fault run on PostgreSQL needs `redis-server` on PATH")
    sizes = {"items": 2000, "faults": len(KINDS), "seed": 1, "kinds": KINDS}
    outcome = run(tmp_path, DATABASE, **sizes, patches=["short_turns", "short_silence"], template=template_installation)
    assert not outcome.broken, "\n".join(summary.lines(DATABASE, 1, outcome))
    assert len(outcome.recount.items) >= 2000
    assert outcome.journal.jobs and outcome.journal.entries["renewed"] and outcome.dropped_replies

    assert {each.check for each in DOCTORED} == {check for feature in FEATURES.values() for check in feature.checks}
    for each in DOCTORED:
        assert any(each.words in finding for finding in each.findings(outcome)), each.change.__name__
    assert idle(outcome.activity | {("runs", "watchers killed"): 0}) == ["runs: no watchers killed"]


if DATABASE == "sqlite":

    def test_the_checker_finds_the_doubles_when_idempotency_records_are_removed(tmp_path, template_installation):
        sizes = {"items": 1, "faults": 1, "seed": 1, "kinds": ["drop_replies"], "features": []}
        outcome = run(tmp_path, DATABASE, **sizes, patches=["idempotency_records"], template=template_installation)
        assert any("times" in finding for finding in outcome.findings[checker.nothing_doubled.__doc__])
