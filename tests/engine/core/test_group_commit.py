import threading
import time
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

import pytest
from django.db import OperationalError

from queues.engine.core import reruns
from queues.engine.core.group_commit import GroupCommit
from tests.live.processes import wait_for


def run_together(run, requests):
    """The groups that `run` saw and each request's future, when all but the first arrive while it is busy."""
    groups, busy = [], threading.Event()

    def recording(group):
        groups.append(sorted(group))
        busy.set()
        while len(groups) == 1 and len(group_commit._waiting["queue"]) < len(requests) - 1:
            time.sleep(0.001)
        return run(group)

    group_commit = GroupCommit(lambda _key, group: reruns.on_error_in_group(recording, group))
    with ThreadPoolExecutor(len(requests)) as pool:
        futures = [pool.submit(group_commit.submit, "queue", requests[0])]
        busy.wait()
        futures += [pool.submit(group_commit.submit, "queue", request) for request in requests[1:]]
    return groups, futures


def test_requests_that_arrive_meanwhile_go_together_and_each_gets_its_own_reply():
    groups, futures = run_together(lambda group: [-each for each in group], [1, 2, 3, 4])
    assert (groups, [future.result() for future in futures]) == ([[1], [2, 3, 4]], [-1, -2, -3, -4])


def test_one_faulty_request_does_not_fail_the_others():
    _groups, (first, faulty, sound) = run_together(lambda group: [12 // each for each in group], [1, 0, 3])
    assert (first.result(), type(faulty.exception()), sound.result()) == (12, ZeroDivisionError, 4)


def test_a_group_whose_commit_is_in_doubt_is_not_run_again():
    def run(group):
        if len(group) > 1:
            raise OperationalError
        return group

    groups, futures = run_together(run, [1, 2, 3])
    assert groups == [[1], [2, 3]]
    with pytest.raises(OperationalError):
        futures[2].result()


def test_callers_with_no_thread_share_groups_of_a_bounded_size():
    groups, outcomes, all_in = [], SimpleQueue(), threading.Event()

    def run(_key, group):
        groups.append(group)
        all_in.wait()
        return group

    group_commit = GroupCommit(run, share=lambda call: call / 256)
    group_commit.submit_without_waiting("queue", 0, outcomes.put)
    wait_for(lambda: groups)
    calls = [1] * 200 + [100] * 20
    for call in calls:
        group_commit.submit_without_waiting("queue", call, outcomes.put)
    all_in.set()
    assert group_commit.submit("queue", 7) == 7
    assert sorted(outcomes.get(timeout=30) for _each in range(221)) == [0, *calls]
    assert [len(group) for group in groups[:4]] == [1, 200, 2, 2]
