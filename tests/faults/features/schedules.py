"""Schedules for every minute. Each begins hours behind, as after downtime, so that some are always firing."""

import sqlite3
import time
from collections import Counter, defaultdict

import psycopg

from queues.common import limits
from tests.faults.caller import seconds
from tests.faults.features.feature import Feature

QUEUE = "Loads"
# More than two steps of firing.
MINUTES_BEHIND = 120
_LEAP_DAY, _EVERY_MINUTE = "0 0 29 2 *", "* * * * *"


def one_item_for_each_due_time(journal, recount):
    """One item for each due time of a schedule, and for each run by hand"""
    stored, items = recount.features["schedules"], defaultdict(dict)
    for item in stored["items"]:
        items[item["data"]["Schedule"]][item["id"]] = seconds(item["data"]["scheduled_for"])
    for schedule in journal.notes["scheduled"]:
        own, end = items[schedule.name], stored["ends"][schedule.name]
        if {each["item"]: seconds(each["scheduled_for"]) for each in end["occurrences"]} != own:
            yield f"The occurrences of {schedule.name} do not match its items"
        if schedule.by_hand not in own:
            yield f"{schedule.name} was run by hand, and has no item for it"
        found = Counter(due_at for item_id, due_at in own.items() if item_id != schedule.by_hand)
        # A minute that began as it was being paused may have fired or not.
        sure, possible = (set(range(schedule.first, int(end[at]) + 1, 60)) for at in ("caught_up_at", "paused_at"))
        yield from (f"{schedule.name} has no item for {due_at}" for due_at in sure - found.keys())
        yield from (
            f"{schedule.name} has an item for {due_at}, which was not due" for due_at in found.keys() - possible
        )
        yield from (f"{schedule.name} has {n} items for {due_at}" for due_at, n in found.items() if n > 1)


class Schedules(Feature):
    name = "schedules"
    kinds = ("schedules begun", "due times fired")
    checks = (one_item_for_each_due_time,)

    def set_up(self):
        # Keys are not unique, so that they hide no double.
        self.cluster.create_queue(QUEUE)
        self.owner, self.ids, self.duties = self.cluster.caller(), {}, [self._begin_one]

    def _begin_one(self):
        name, path = f"schedule-{len(self.ids)}", f"/queues/{QUEUE}/schedules"
        new = {"name": name, "cron": _LEAP_DAY, "missed": "all", "overlap": "allow", "data": {"Schedule": name}}
        self.owner.call(path, new | {"time_zone": "UTC"}, refusals=["name_taken"])
        self.ids[name] = next(each["id"] for each in self.owner.rows(path) if each["name"] == name)
        first = (int(time.time()) // 60 - MINUTES_BEHIND) * 60
        self.until(lambda: self._put_behind(self.ids[name], first), "The database did not come back")
        by_hand = self.owner.call(f"/schedules/{self.ids[name]}/run", {})["item"]
        self.owner.note("scheduled", name=name, first=first, by_hand=by_hand)
        self.count("schedules begun")
        self._catch_up(self.owner, name)
        self.count("due times fired", MINUTES_BEHIND + 1)
        # Once the queue has its limit, a long run goes on with the minutes as they come.
        return 1 if len(self.ids) < limits.SCHEDULES else 86_400

    def _put_behind(self, schedule_id, first):
        """A second try changes nothing, even if the schedule has fired since the first."""
        try:
            with self.cluster.sql() as connection:
                connection.execute(
                    f"UPDATE queues_schedule SET cron = '{_EVERY_MINUTE}', next_due_at = {first * 10**6}"
                    f" WHERE id = {schedule_id} AND cron = '{_LEAP_DAY}'"
                )
        except (sqlite3.OperationalError, psycopg.OperationalError):
            return False
        return True

    def _catch_up(self, caller, name):
        """Returns a time up to which every due time has fired."""
        now, path = time.time(), f"/schedules/{self.ids[name]}"
        self.until(lambda: seconds(caller.call(path)["next_due_at"]) > now, f"{name} stayed behind", 0.3)
        return now

    def read(self, caller):
        ends = {}
        for name, schedule_id in self.ids.items():
            caught_up_at = self._catch_up(caller, name)
            caller.call(f"/schedules/{schedule_id}/pause", {})
            ends[name] = {"caught_up_at": caught_up_at, "paused_at": time.time()}
            ends[name]["occurrences"] = list(caller.rows(f"/schedules/{schedule_id}/occurrences"))
        items = list(caller.rows(f"/queues/{QUEUE}/items"))
        self.counts["due times fired"] = len(items) - len(self.ids)
        return {"ends": ends, "items": items}
