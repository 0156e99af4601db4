"""Brings the rows of 0.1.0 under today's rules."""

import json
import re
import time
import unicodedata
from datetime import UTC, datetime, timedelta
from typing import Any

from django import db
from django.db import migrations
from django.db.models import Exists, F, OuterRef, Q, Subquery, TextField, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

PROGRESS = ("queues_openitem", "queues_finisheditem")
WAITING = ("pending", "retrying", "deferred", "on_hold")
RETRY_GRANTED, DOUBLE_WORK, WITHDRAWN = 1, 4, 8
TOKEN_DAYS = 30
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
CHUNK = 200_000
NUMBER = re.compile(r"(-?)(0|[1-9]\d*)(?:\.(\d+))?(?:[eE]([+-]?\d+))?", re.ASCII)
# True of every key that `folded` changes: it is not plain ASCII, has spaces to drop, or may be a number to rewrite.
MAY_BE_UNUSUAL = {
    "postgresql": """
        key ~ '[^ -~]' OR strpos(' ' || key || ' ', '  ') > 0 OR key = '-0'
        OR (key < ':' AND strpos(translate(key, 'eE', '..'), '.') > 0 AND key !~ '[^-+.0-9eE]')
    """,
    "sqlite": """
        key GLOB '*[^ -~]*' OR instr(key, '  ') OR key GLOB ' *' OR key GLOB '* ' OR key = '-0'
        OR (key < ':' AND key GLOB '*[.eE]*' AND key NOT GLOB '*[^-+.0-9eE]*')
    """,
}
# 0.1.0 kept the keys of erased and expired items, and audited each deletion. It never removed an audit event.
KEYS_OF_DELETED_ITEMS = """
    SELECT queue_id, digest, item_id FROM queues_takenkey taken
    WHERE item_id IN (SELECT item_id FROM queues_auditevent WHERE action = 'item.deleted') AND NOT EXISTS (
        SELECT 1 FROM queues_pastrow
        WHERE queue_id = taken.queue_id AND digest = taken.digest AND item_id = taken.item_id
    )
"""
# They stay taken as well, which means the same, until the queue next takes its keys again. SQLite needs the WHERE.
KEEP_KEYS = """
    INSERT INTO queues_pastrow (queue_id, digest, item_id, deleted)
    SELECT queue_id, digest, item_id, TRUE FROM upgrade_found WHERE TRUE
    ON CONFLICT (queue_id, digest) DO UPDATE SET item_id = excluded.item_id
"""
FOLLOW_UPS_OF_BATCHES = """
    WITH RECURSIVE follow_up AS (SELECT id, queue_id, parent_id FROM queues_item WHERE parent_id IS NOT NULL),
    descendant (id, queue_id, batch_id) AS (
        SELECT child.id, child.queue_id, parent.batch_id
        FROM follow_up child JOIN queues_item parent ON parent.id = child.parent_id WHERE parent.batch_id IS NOT NULL
        UNION ALL
        SELECT child.id, child.queue_id, descendant.batch_id
        FROM descendant JOIN follow_up child ON child.parent_id = descendant.id
    )
    SELECT id, queue_id, batch_id FROM descendant ORDER BY id
"""
LIST_FOLLOW_UPS = "INSERT INTO queues_batchbackfill (item_id, queue_id, batch_id) SELECT * FROM upgrade_found"
COUNT_FOLLOW_UPS = """
    INSERT INTO queues_followupcount (batch_id, queue_id, state, slot, items, first_item)
    SELECT found.batch_id, found.queue_id, state, 0, count(*), min(found.id)
    FROM upgrade_found found CROSS JOIN {0} progress WHERE progress.item_id = found.id
    GROUP BY found.batch_id, found.queue_id, state
"""
NOTE_OPEN_ORIGINS = """
    UPDATE queues_openitem SET origin_batch_id = found.batch_id FROM upgrade_found found WHERE item_id = found.id
"""
BEGIN_FAILURE_KINDS = f"""
    INSERT INTO queues_failurekindbackfill (queue_id, before_time, before_item)
    SELECT id, last_time, {2**62} FROM (
        SELECT id, (
            SELECT max(updated_at) FROM queues_finisheditem WHERE queue_id = queue.id AND state = 'exception'
        ) AS last_time
        FROM queues_queue queue WHERE state <> 'deleted'
    ) found WHERE last_time IS NOT NULL
"""
WAIVED = 1
LOST_DEADLINES = """
    SELECT id, deadline FROM queues_item item WHERE deadline IS NOT NULL
        AND id IN (SELECT item_id FROM queues_auditevent WHERE action IN ('item.retried', 'item.corrected'))
        AND NOT EXISTS (SELECT 1 FROM queues_openitem WHERE item_id = item.id AND deadline IS NOT NULL)
        AND NOT EXISTS (SELECT 1 FROM queues_finisheditem WHERE item_id = item.id AND deadline IS NOT NULL)
"""
RESTORE_DEADLINES = f"""
    UPDATE {{0}} SET deadline = found.deadline, soft_deadline = {WAIVED} FROM upgrade_found found
    WHERE {{0}}.item_id = found.id
"""
# 0.1.0 may have removed some of them already.
DROP_SUMS_OF_DELETED = "DELETE FROM {0} WHERE queue_id IN (SELECT id FROM queues_queue WHERE state = 'deleted')"
FIX_TIME_SAVED = """
    UPDATE {0} SET seconds_saved = completed * queue.manual_seconds FROM queues_queue queue
    WHERE queue.id = {0}.queue_id AND queue.manual_seconds > 0 AND account_id <> 0 AND completed <> 0
"""
COMPLETED = "FROM queues_finisheditem WHERE queue_id = queue.id AND state = 'completed'"
# Background work goes through the items, since there may be millions.
BEGIN_BACKFILL = f"""
    INSERT INTO queues_throughputbackfill (queue_id, after_time, after_item, last_time, last_item)
    SELECT id, {-(2**62)}, 0, (SELECT max(updated_at) {COMPLETED}), (SELECT max(item_id) {COMPLETED})
    FROM queues_queue queue WHERE state <> 'deleted' AND EXISTS (SELECT 1 {COMPLETED} AND deadline IS NOT NULL)
"""


def change_found(schema_editor: Any, select: str, *changes: str) -> None:
    """The changes read the rows of `select` as `upgrade_found`. So it runs once, and on PostgreSQL in parallel."""
    # Few rows are found. Another join would read the whole of the table that is changed.
    on_postgresql = db.connection.vendor == "postgresql"
    joins = ["SET LOCAL enable_hashjoin TO {0}; SET LOCAL enable_mergejoin TO {0}"] if on_postgresql else []
    by_index, as_usual = ([sql.format(value) for sql in joins] for value in ("off", "DEFAULT"))
    for sql in (f"CREATE TABLE upgrade_found AS {select}", *by_index, *changes, *as_usual, "DROP TABLE upgrade_found"):
        schema_editor.execute(sql)


def index_sensitive_values(apps: Any, schema_editor: Any) -> None:
    """Background work goes through the items, since there may be millions."""
    rewrites = apps.get_model("queues", "Reencryption").objects
    for queue in apps.get_model("queues", "Queue").objects.exclude(state="deleted"):
        has_marks = any(field.get("sensitive") for field in queue.fields)
        if has_marks and not rewrites.filter(queue=queue).update(stage=0, after=0, items_done=0):
            rewrites.create(queue=queue, created_at=timezone.now())


def flag_double_work(apps: Any, schema_editor: Any) -> None:
    """0.1.0 noted a late report on the item's history only, and went on handing the item out."""
    late = apps.get_model("queues.Attempt").objects.filter(late_outcome__isnull=False).exclude(late_outcome="released")
    for model in ("queues.OpenItem", "queues.FinishedItem"):
        apps.get_model(model).objects.filter(item__in=late.values("item")).update(flags=DOUBLE_WORK)
    for alert in apps.get_model("queues.Subscription").objects.exclude(kind="webhook"):
        if "item.unknown" in alert.events:
            alert.events.append("item.double_work")
            alert.save(update_fields=["events"])


def _was_retried(apps: Any, since: Any) -> Exists:
    events = apps.get_model("queues.AuditEvent").objects.filter(item_id=OuterRef("item_id"), at__gte=since)
    # An exact match could lure the planner to the index of all retries, for each item.
    return Exists(events.filter(action__endswith="item.retried"))


def complete_withdrawals(apps: Any, schema_editor: Any) -> None:
    """0.1.0 cancelled only the items that no bot had attempted."""
    for job in apps.get_model("queues.BulkAction").objects.filter(state="done", action__contains='"withdraw"'):
        batch_id = (json.loads(job.choice).get("filter") or {}).get("batch")
        if json.loads(job.action)["action"] != "withdraw" or batch_id is None:
            continue
        apps.get_model("queues.Batch").objects.filter(id=batch_id).update(withdrawn_at=job.finished_at)
        for model in ("queues.OpenItem", "queues.FinishedItem"):
            items = apps.get_model(model).objects.filter(queue=job.queue_id, batch=batch_id, attempts__gt=0)
            items = items.exclude(state="completed").exclude(_was_retried(apps, job.created_at))
            items.update(flags=Coalesce("flags", 0).bitor(WITHDRAWN))


def stop_ineligible_items(apps: Any, schema_editor: Any) -> None:
    """Once they are due, no claim takes them and the timers move them."""
    waiting = apps.get_model("queues.OpenItem").objects.filter(state__in=WAITING)
    # Only the few items that have failed are compared with their queue's limit.
    waiting = waiting.alias(used=F("retries") + F("retry_owed") + F("refunds"))
    limit = apps.get_model("queues.Queue").objects.filter(id=OuterRef("queue")).values("max_retries")
    over_the_limit = Q(used__gt=0) & Q(used__gt=Subquery(limit))
    waiting.filter(over_the_limit, _was_retried(apps, OuterRef("started_at")), flags=None).update(flags=RETRY_GRANTED)
    waiting.filter(over_the_limit | Q(flags__isnull=False)).exclude(flags=RETRY_GRANTED).update(due_at=1)


def note_the_last_run(apps: Any, schema_editor: Any) -> None:
    """The upgrade itself is a time without a server."""
    if pulse := apps.get_model("queues.WorkerHeartbeat").objects.first():
        apps.get_model("queues.ServerHeartbeat").objects.create(at=pulse.at, up_since=pulse.at)


def start_the_tokens_days(apps: Any, schema_editor: Any) -> None:
    """They count from the upgrade, so that it cuts nobody off."""
    lapse_at = int((time.time() + TOKEN_DAYS * 86_400) * 1_000_000)
    apps.get_model("queues.Account").objects.filter(identity__isnull=False).update(tokens_lapse_at=lapse_at)


def keep_roles_given_by_hand(apps: Any, schema_editor: Any) -> None:
    """A role that an admin gave and a group gave later was noted as the group's. The audit log has the order."""
    links = apps.get_model("queues.Identity").given_roles.through.objects
    noted = {
        (person, role): (link, created_at)
        for link, person, role, created_at in links.filter(identity__account__removed_at=None).values_list(
            "id", "identity__account__name", "role__name", "identity__account__created_at"
        )
    }
    actions = ["role.member_added", "account.changed", "account.roles_followed_groups"]
    events = apps.get_model("queues.AuditEvent").objects.filter(action__in=actions).order_by("id")
    is_by_hand: dict[int, bool] = {}
    for event in events.iterator() if noted else ():
        before, after = (json.loads(side or "{}") for side in (event.before, event.after))
        if event.action == "role.member_added":
            given = [(after["member"], event.subject)]
        else:
            given = [(event.subject, role) for role in {*after.get("roles", [])} - {*before.get("roles", [])}]
        for pair in given:
            # An earlier event is about another account of the same name.
            if pair in noted and event.at >= noted[pair][1]:
                is_by_hand[noted[pair][0]] = event.action != "account.roles_followed_groups"
    for link in filter(is_by_hand.get, is_by_hand):
        links.filter(id=link).delete()


def folded(key: str) -> str:
    """`key_forms.folded`, as it is in this version."""
    if not key.isascii() and not key.isprintable():
        key = unicodedata.normalize("NFC", "".join(each for each in key if unicodedata.category(each) != "Cf"))
    key = " ".join(key.split())
    if key.isdigit() or len(key) > 255 or not (number := NUMBER.fullmatch(key)):
        return key
    sign, whole, fraction, exponent = number.groups("")
    significant = (whole + fraction).lstrip("0")
    if not (digits := significant.rstrip("0")):
        return "0"
    point = len(significant) - len(fraction) + int(exponent or 0)
    if abs(point) > 255:
        return f"{sign}{digits}e{point - len(digits)}"
    if point >= len(digits):
        return sign + digits.ljust(point, "0")
    return f"{sign}{digits[:point]}.{digits[point:]}" if point > 0 else f"{sign}0.{'0' * -point}{digits}"


def fold_keys(apps: Any, connection: Any) -> set[int]:
    """Here and not in the background, or duplicates could get in meanwhile. Returns the queues that it changed."""
    ids = apps.get_model("queues", "Item").objects.order_by("id").values_list("id", flat=True)
    candidates = f"""
        SELECT id, queue_id, key FROM queues_item WHERE id >= %s AND id < %s AND ({MAY_BE_UNUSUAL[connection.vendor]})
    """
    changed, end = set[int](), 0
    with connection.cursor() as cursor:
        while start := ids.filter(id__gte=end).first():
            cursor.execute(candidates, [start, end := start + CHUNK])
            found = cursor.fetchall()
            unusual = [(form, item_id, queue_id) for item_id, queue_id, key in found if (form := folded(key)) != key]
            cursor.executemany("UPDATE queues_item SET folded_key = %s WHERE id = %s", [each[:2] for each in unusual])
            changed.update(queue_id for _form, _id, queue_id in unusual)
    return changed


def compare_keys_anew(apps: Any, schema_editor: Any) -> None:
    changed = fold_keys(apps, schema_editor.connection)
    change_found(schema_editor, KEYS_OF_DELETED_ITEMS, KEEP_KEYS)
    apps.get_model("queues", "ErasureCleanup").objects.filter(queue__unique_keys="ever").update(keeps_keys=True)
    past_rows = apps.get_model("queues", "RemovedKey").objects
    for flow in list(apps.get_model("queues", "Flow").objects.select_related("queue")):
        queue, news = flow.queue, dict[str, Any]()
        if queue.id in changed and queue.unique_keys != "off":
            # Background work takes its keys again. Until it has, they are looked for among the items.
            news["rekey_from"] = 0
        has_number_keys = any(each["name"] == queue.key_field and each["type"] == "number" for each in queue.fields)
        if has_number_keys and past_rows.filter(queue=queue).exists():
            news["had_text_keys"] = True
        if news:
            flow.memory = json.dumps(json.loads(flow.memory) | news, separators=(",", ":"))
            flow.save(update_fields=["memory"])


def keep_the_old_reading(apps: Any, schema_editor: Any) -> None:
    """Their outcomes belong to the rows as 0.1.0 read them."""
    apps.get_model("queues.Import").objects.exclude(phase="preview").update(reading='{"plain":true}')


def note_issuers(apps: Any, schema_editor: Any) -> None:
    """The audit log says who issued each token that still exists, by its hint and to within a minute."""
    minute = 60_000_000
    events = apps.get_model("queues", "AuditEvent").objects.filter(action="token.issued", account__isnull=False)
    issues = apps.get_model("queues", "TokenIssue").objects
    for token in apps.get_model("queues", "Token").objects.all():
        at = int(token.created_at.timestamp() * 1_000_000)
        event = events.filter(at__range=(at - minute, at + minute), after__contains=f'"{token.hint}"').first()
        if event and event.account_id != token.account_id:
            ends_at = token.expires_at and int(token.expires_at.timestamp() * 1_000_000)
            issues.create(
                token=token, account_id=token.account_id, issuer_id=event.account_id, issued_at=at, ends_at=ends_at
            )


def note_failure_kinds(apps: Any, schema_editor: Any) -> None:
    """An item with another reason than its last attempt's was marked by a person, and has no kind."""
    last = apps.get_model("queues.Attempt").objects.filter(
        item=OuterRef("item"), number=OuterRef("attempts"), reason=OuterRef("reason")
    )
    kind = Subquery(last.values(found=Coalesce("kind", Value("system"), output_field=TextField())))
    apps.get_model("queues.OpenItem").objects.filter(state="retrying").update(failure_kind=kind)
    # Background work goes through the exceptions.
    schema_editor.execute(BEGIN_FAILURE_KINDS)


def move_incidents(apps: Any, schema_editor: Any) -> None:
    subscribed = apps.get_model("queues.SubscribedQueue")
    found = apps.get_model("queues.Subscription").objects.exclude(queue=None)
    subscribed.objects.bulk_create(
        subscribed(subscription_id=subscription_id, queue_id=queue_id, incidents=incidents, failures_after=after)
        for subscription_id, queue_id, incidents, after in found.values_list(
            "id", "queue", "incidents", "failures_after"
        )
    )


def join_batches(apps: Any, schema_editor: Any) -> None:
    """Follow-ups join the batch of their first ancestor. Background work writes it to all but open progress rows."""
    counts = map(COUNT_FOLLOW_UPS.format, PROGRESS)
    change_found(schema_editor, FOLLOW_UPS_OF_BATCHES, LIST_FOLLOW_UPS, *counts, NOTE_OPEN_ORIGINS)


def settle_batches(apps: Any, schema_editor: Any) -> None:
    """Those that are over settle with no event. One with a retried item is working again."""
    finished = apps.get_model("queues.Batch").objects.filter(finished_at__isnull=False)
    open_work = apps.get_model("queues.OpenItem").objects
    finished.update(has_finished_before=True)
    finished.filter(Exists(open_work.filter(batch=OuterRef("id")))).update(finished_at=None)
    finished.exclude(Exists(open_work.filter(origin_batch=OuterRef("id")))).update(settled_at=F("finished_at"))


def restore_deadlines(apps: Any, schema_editor: Any) -> None:
    """0.1.0 took the deadline off the progress row of an item that was retried past it."""
    change_found(schema_editor, LOST_DEADLINES, *map(RESTORE_DEADLINES.format, PROGRESS))


def complete_the_figures(apps: Any, schema_editor: Any) -> None:
    for table in ("queues_throughput", "queues_throughputsum"):
        schema_editor.execute(DROP_SUMS_OF_DELETED.format(table))
        schema_editor.execute(FIX_TIME_SAVED.format(table))
    schema_editor.execute(BEGIN_BACKFILL)


def acknowledge_old_failures(apps: Any, schema_editor: Any) -> None:
    """Failures could not be acknowledged before. Those of the last week of work are listed, and earlier ones not."""
    newest = apps.get_model("queues.Item").objects.order_by("-id").values_list("created_at", flat=True).first()
    if newest is None:
        return
    until = newest - timedelta(days=7)
    old = apps.get_model("queues.FinishedItem").objects.filter(
        state__in=("exception", "cancelled"), updated_at__lte=until
    )
    for flow in list(apps.get_model("queues.Flow").objects.all()):
        if old.filter(queue=flow.queue_id).exists():
            memory = json.loads(flow.memory) | {"acknowledged_until": (until - EPOCH) // timedelta(microseconds=1)}
            flow.memory = json.dumps(memory, separators=(",", ":"))
            flow.save(update_fields=["memory"])


def run_waiting_checks(apps: Any, schema_editor: Any) -> None:
    """An upgrade runs all migrations in one transaction, and PostgreSQL alters no table while checks are waiting."""
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.connection.check_constraints()


def upgrade(apps: Any, schema_editor: Any) -> None:
    for step in (
        index_sensitive_values,
        flag_double_work,
        complete_withdrawals,
        stop_ineligible_items,
        note_the_last_run,
        start_the_tokens_days,
        keep_roles_given_by_hand,
        compare_keys_anew,
        keep_the_old_reading,
        note_issuers,
        note_failure_kinds,
        move_incidents,
        join_batches,
        settle_batches,
        restore_deadlines,
        complete_the_figures,
        acknowledge_old_failures,
        run_waiting_checks,
    ):
        step(apps, schema_editor)


class Migration(migrations.Migration):
    dependencies = [("queues", "0002_schema")]

    operations = [migrations.RunPython(upgrade)]
