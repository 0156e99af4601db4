import sqlite3
from contextlib import closing

import pytest
from django.core.management import CommandError, call_command

from queues.common import clock
from tests.live.demo import Demo
from tests.live.processes import is_running, wait_for

pytestmark = pytest.mark.any_database


def rows(demo, sql, *values):
    with closing(sqlite3.connect(demo.database)) as database:
        return database.execute(sql, values).fetchall()


def test_the_demo_is_alive_and_leaves_nothing_behind(tmp_path):
    own_database = tmp_path / "own.sqlite3"
    with Demo(tmp_path, CONTROLROOM_DATABASE_URL=f"sqlite:///{own_database}", CONTROLROOM_BROKER_URL="none") as demo:
        began = clock.now()
        assert demo.data_folder.parent == tmp_path.resolve()
        assert demo.setup_link is None
        assert rows(demo, "SELECT count(*) FROM queues_queue WHERE state = 'running'") == [(8,)]
        assert rows(demo, "SELECT DISTINCT outcome FROM queues_occurrence") == [("added",)]
        assert rows(demo, "SELECT count(*) FROM queues_openitem WHERE state = 'unknown'") == [(3,)]
        assert rows(demo, "SELECT count(*) FROM queues_auditevent WHERE action = 'outage.began'") == [(1,)]
        assert rows(demo, "SELECT 1 FROM queues_auditevent WHERE part_actions = 'item.approved' AND part_count > 1")
        assert rows(demo, "SELECT 1 FROM queues_attempt WHERE reason LIKE '%the password [***] %'")
        assert rows(demo, "SELECT count(*) FROM queues_openitem WHERE state = 'awaiting_approval'")[0][0] >= 2
        assert rows(demo, "SELECT state FROM queues_finisheditem WHERE assignee_id IS NOT NULL") == [("exception",)]
        [(days, charted, listed)] = rows(
            demo,
            """SELECT count(DISTINCT start / ?), sum(completed),
                (SELECT count(*) FROM queues_finisheditem WHERE state = 'completed')
            FROM (
                SELECT start, completed FROM queues_throughput UNION ALL
                SELECT start, completed FROM queues_throughputsum
                WHERE length = ? AND account_id >= 0
            )""",
            clock.DAY,
            clock.HOUR,
        )
        assert days >= 30
        assert charted == listed > 9_000

        wait_for(
            lambda: rows(demo, "SELECT 1 FROM queues_finisheditem WHERE state = 'completed' AND updated_at > ?", began)
        )
        assert rows(demo, "SELECT 1 FROM queues_run WHERE state = 'completed' AND attempt_total > 0")
        wait_for(lambda: rows(demo, "SELECT 1 FROM queues_run WHERE state = 'running'"))
        children = demo.process.children(recursive=True)

    wait_for(lambda: not any(map(is_running, children)))
    assert "Traceback" not in demo.log, demo.log
    assert not demo.data_folder.exists()
    assert not own_database.exists()
    assert not demo.installation.data_dir.exists()


def test_a_demo_stopped_while_it_makes_its_history_leaves_nothing_behind(tmp_path):
    demo = Demo(tmp_path)
    demo.launch()
    try:
        wait_for(lambda: "Making a month" in demo.log)
    finally:
        demo.stop()
    assert "Traceback" not in demo.log, demo.log
    assert not demo.data_folder.exists()


def test_the_demo_refuses_a_database_that_is_not_its_own():
    with pytest.raises(CommandError, match="database of its own"):
        call_command("demo")
