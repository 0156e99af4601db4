"""Makes an empty installation into the stored one of 0.1.0, with a year of work in two more queues.

Run as `python -m bench.cases.upgrade_inside ITEMS`. The rows are as 0.1.0 writes them, but it builds no Bloom filters.
"""

import hashlib
import sys
import time
from pathlib import Path

import django
from django.conf import settings
from django.db import connection

LARGE, FOLLOW_UPS = 101, 102
NAMES = {LARGE: "Large", FOLLOW_UPS: "Follow-ups"}
# Item n has the id FIRST + n.
FIRST = 1_000
MINUTE, DAY = 60_000_000, 86_400_000_000
QUARTER = 15 * MINUTE
# By account, the lengths of its sums in quarters. -1 is all bots, which also have a day that starts at each quarter.
SUMS = {2: (1, 4, 16, 96, 384, 1_536, 6_144), -1: (1, 4, 16, 6_144)}
STATES = ("pending", "locked", "retrying", "staged", "deferred", "on_hold", "unknown")
STATES += ("completed", "exception", "cancelled")
FILLED = ("item", "openitem", "finisheditem", "tag", "takenkey", "auditevent")
PROGRESS = "item_id, queue_id, batch_id, deadline, rank, tag_count, priority, retries, refunds"
# Of n, which the statements below have as a column.
HAS_FAILED, WAS_RETRIED, IS_RETRYING = "n % 25 = 3", "n % 50 = 7", "n % 1000 = 3"


def run(sql: str) -> list[tuple]:
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchall() if cursor.description else []


def numbers(last: int) -> str:
    rows = f"SELECT CAST(1 AS bigint) UNION ALL SELECT n + 1 FROM numbers WHERE n < {last}"
    return f"WITH RECURSIVE numbers (n) AS ({rows})"


def add_queues(template: int = 1) -> None:
    """Like one whose keys are unique for ever."""
    own = {"id": "{0}", "name": "'{1}'", "name_key": "lower('{1}')", "max_retries": "2", "manual_seconds": "120"}
    with connection.cursor() as cursor:
        columns = [each.name for each in connection.introspection.get_table_description(cursor, "queues_queue")]
    values = ", ".join(own.get(name, name) for name in columns)
    for queue, name in NAMES.items():
        run(f"INSERT INTO queues_queue SELECT {values.format(queue, name)} FROM queues_queue WHERE id = {template}")
        run(f"INSERT INTO queues_flow (queue_id, memory) VALUES ({queue}, '{{\"active\":true}}')")


def add_members() -> None:
    """bot-1 works the queues, and adds to them."""
    rows = ", ".join(f"({queue}, 2, '{kind}')" for queue in NAMES for kind in ("consumers", "participants"))
    run(f"INSERT INTO queues_grant (queue_id, account_id, kind) VALUES {rows}")


def add_items(count: int) -> None:
    """One in 20 is a follow-up, one in 4 has a deadline, one in 5 has a tag, and about half are in batches."""
    step = 365 * DAY // count
    created = f"({int(time.time()) * 1_000_000 - 367 * DAY} + n * {step})"
    run(f"""
        INSERT INTO queues_item (id, queue_id, key, created_at, deadline, status, search, tags, data, output, batch_id,
            parent_id)
        {numbers(count)}
        SELECT {FIRST} + n, CASE WHEN n % 20 = 0 THEN {FOLLOW_UPS} ELSE {LARGE} END,
            CASE WHEN n % 10000 = 1 THEN 'INV  ' ELSE 'INV-' END || n, {created},
            CASE WHEN n % 4 = 1 THEN {created} + CASE WHEN n % 40 = 1 THEN {MINUTE} ELSE {DAY} END END, '',
            'inv-' || n || '\nsupplier ' || (n % 997) || '\n' || (n % 9973) || '.5\neur',
            CASE WHEN n % 5 = 2 THEN '["uk"]' ELSE '[]' END,
            '{{"Name":"' || CASE WHEN n % 10000 = 1 THEN 'INV  ' ELSE 'INV-' END || n || '","Supplier":"Supplier '
                || (n % 997) || '","Amount":' || (n % 9973) || '.5,"Currency":"EUR"}}',
            CASE WHEN n <= {count // 2} AND NOT {HAS_FAILED} THEN '{{"Voucher":"V-' || n || '"}}' END,
            CASE WHEN n % 20 <> 0 AND n / 1000 % 2 = 0 THEN {FIRST} + n / 1000 END,
            CASE WHEN n % 20 = 0 THEN {FIRST} + n - 1 END
        FROM numbers
    """)


def add_progress(count: int) -> None:
    """The older half is finished."""
    items = f"(SELECT id - {FIRST} AS n, * FROM queues_item WHERE id > {FIRST}) item"
    finished, waiting = f"id <= {FIRST + count // 2}", f"id > {FIRST + count // 2}"
    in_hex = "printf('%015x', deadline)" if connection.vendor == "sqlite" else "lpad(to_hex(deadline), 15, '0')"
    rank = f"CASE WHEN deadline IS NULL THEN '1' ELSE '08' || {in_hex} END"
    shared = f"id, queue_id, batch_id, deadline, {rank}, CASE WHEN tags = '[]' THEN 0 ELSE 1 END, 0"
    began, ended = f"created_at + {60 * MINUTE}", f"created_at + {61 * MINUTE}"
    retries, retrying = (f"CASE WHEN {each} THEN 1 ELSE 0 END" for each in (WAS_RETRIED, IS_RETRYING))
    run(f"""
        INSERT INTO queues_finisheditem ({PROGRESS}, state, lane, attempts, retry_owed, updated_at, started_at,
            account_id, lease, reason, cause)
        SELECT {shared}, {retries}, 0, CASE WHEN {HAS_FAILED} THEN 'exception' ELSE 'completed' END, {retries},
            1 + {retries}, 0, {ended}, {began}, 2, CASE WHEN NOT {HAS_FAILED} THEN created_at END,
            CASE WHEN {HAS_FAILED} THEN 'No account' END, CASE WHEN {HAS_FAILED} THEN 305357458868564735 END
        FROM {items} WHERE {finished}
    """)
    run(f"""
        INSERT INTO queues_openitem ({PROGRESS}, state, lane, attempts, retry_owed, updated_at, started_at, until,
            account_id, reason, cause)
        SELECT {shared}, 0, 0, CASE WHEN {IS_RETRYING} THEN 'retrying' ELSE 'pending' END, {retrying}, {retrying},
            {retrying}, CASE WHEN {IS_RETRYING} THEN {ended} ELSE created_at END,
            CASE WHEN {IS_RETRYING} THEN {began} END, CASE WHEN {IS_RETRYING} THEN {ended} END,
            CASE WHEN {IS_RETRYING} THEN 2 END, CASE WHEN {IS_RETRYING} THEN 'Timed out' END,
            CASE WHEN {IS_RETRYING} THEN 278334836380661654 END
        FROM {items} WHERE {waiting}
    """)
    is_business = f"{finished} AND {HAS_FAILED}"
    run(f"""
        INSERT INTO queues_attempt (item_id, queue_id, number, lease, started_at, ended_at, outcome, account_id, kind,
            reason)
        SELECT id, queue_id, 1, created_at + 1, {began}, {ended}, 'exception', 2,
            CASE WHEN {is_business} THEN 'business' ELSE 'system' END,
            CASE WHEN {is_business} THEN 'No account' ELSE 'Timed out' END
        FROM {items} WHERE {IS_RETRYING} OR ({finished} AND ({HAS_FAILED} OR {WAS_RETRIED}))
    """)
    run(f"""
        INSERT INTO queues_tag (item_id, queue_id, name, lane, priority, rank)
        SELECT id, queue_id, 'uk', CASE WHEN {waiting} THEN 0 END, CASE WHEN {waiting} THEN 0 END,
            CASE WHEN {waiting} THEN {rank} END
        FROM {items} WHERE tags <> '[]'
    """)
    run(f"""
        INSERT INTO queues_auditevent (at, action, subject, "before", "after", account_id, item_id, queue_id)
        SELECT created_at, 'item.tagged', '{NAMES[LARGE]}', '{{"tags":[]}}', '{{"tags":["uk"]}}', 1, id, queue_id
        FROM {items} WHERE n % 20 = 2
    """)
    run(f"""
        INSERT INTO queues_batch (id, queue_id, name, created_at, closed_at, finished_at, removed, is_large, kept_at,
            revision, created_by_id)
        SELECT batch_id, {LARGE}, 'Batch ' || batch_id, min(created_at), max(created_at),
            CASE WHEN max(id) <= {FIRST + count // 2} THEN max({ended}) END, '{{}}', FALSE, 0, 0, 1
        FROM {items} WHERE batch_id IS NOT NULL GROUP BY batch_id
    """)
    joined = "group_concat" if connection.vendor == "sqlite" else "string_agg"
    run(f"""
        INSERT INTO queues_searchblock (queue_id, first_id, last_id, ticket, is_due, lines)
        SELECT queue_id, min(id), max(id), max(id), FALSE, {joined}(search, '\n') FROM {items}
        GROUP BY queue_id, n / CASE WHEN queue_id = {LARGE} THEN 1050 ELSE 20000 END
    """)


def add_keys(count: int) -> None:
    """Each item's, and a tenth as many of items that retention has removed."""
    from queues.db import whole_tables

    ((salt,),) = run(f"SELECT key_salt FROM queues_queue WHERE id = {LARGE}")
    keyed = hashlib.blake2b(key=salt.encode(), digest_size=16)

    def digest(key: str) -> str:
        (each := keyed.copy()).update(key.encode())
        return each.hexdigest()

    columns = ["queue_id", "digest", "item_id"]
    for start in range(1, count + 1, 100_000):
        some = range(start, min(start + 100_000, count + 1))
        keys = ((n, f"INV  {n}" if n % 10_000 == 1 else f"INV-{n}") for n in some)
        taken = [(LARGE if n % 20 else FOLLOW_UPS, digest(key), FIRST + n) for n, key in keys]
        whole_tables.insert("queues_takenkey", columns, taken)
        whole_tables.insert("queues_pastrow", columns, [(LARGE, digest(f"OLD-{n}"), FIRST) for n in some[::10]])
    run(f"INSERT INTO queues_takenkey SELECT * FROM queues_pastrow WHERE queue_id = {LARGE}")


def add_sums() -> None:
    completed, failed = (f"sum(CASE WHEN state = '{each}' THEN 1 ELSE 0 END)" for each in ("completed", "exception"))
    figures = ("completed", "exception", "cancelled", "attempts", "failed_attempts", "microseconds")
    insert = f"INSERT INTO queues_throughputsum (queue_id, start, account_id, length, {', '.join(figures)})"
    run(f"""
        {insert} SELECT queue_id, updated_at / {QUARTER} * {QUARTER}, 2, {QUARTER}, {completed}, {failed}, 0,
            sum(attempts), sum(retries) + {failed}, sum(attempts) * {MINUTE}
        FROM queues_finisheditem WHERE item_id > {FIRST} GROUP BY 1, 2
    """)
    sums = ", ".join(f"sum({each})" for each in figures)
    quarters = f"queues_throughputsum WHERE queue_id >= {LARGE} AND account_id = 2 AND length = {QUARTER} GROUP BY 1, 2"
    for account, size in [(account, each * QUARTER) for account, sizes in SUMS.items() for each in sizes][1:]:
        run(f"{insert} SELECT queue_id, start / {size} * {size}, {account}, {size}, {sums} FROM {quarters}")
    earlier = f"({numbers(DAY // QUARTER)} SELECT (n - 1) * {QUARTER} AS earlier FROM numbers) steps"
    run(f"{insert} SELECT queue_id, start - earlier, -1, {DAY}, {sums} FROM {earlier}, {quarters}")


def add_counts() -> None:
    for queue in NAMES:
        counts = dict.fromkeys(STATES, 0)
        for table in ("queues_openitem", "queues_finisheditem"):
            counts |= run(f"SELECT state, count(*) FROM {table} WHERE queue_id = {queue} GROUP BY state")
        values = ", ".join(map(str, counts.values()))
        run(f"INSERT INTO queues_tally (queue_id, slot, {', '.join(STATES)}) VALUES ({queue}, 0, {values})")


def drop_indexes() -> list[str]:
    """Returns the statements that make them again, which is quicker than to fill them row by row."""
    listed = "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL AND tbl_name"
    if connection.vendor == "postgresql":
        listed = "SELECT indexname, indexdef FROM pg_indexes WHERE indexname !~ '_pkey$' AND tablename"
    found = run(f"{listed} IN {tuple(f'queues_{each}' for each in FILLED)}")
    for name, _sql in found:
        run(f"DROP INDEX {name}")
    return [sql for _name, sql in found]


def main(count: int) -> None:
    from queues.db import whole_tables
    from tests.upgrade import stored

    Path(settings.KEY_FILE).write_text(stored.FACTS["encryption_keys"])
    stored.install()
    if connection.vendor == "sqlite":
        run("PRAGMA journal_mode = OFF")
        run("PRAGMA cache_size = -2000000")
    with whole_tables.rebuilding():
        indexes = drop_indexes()
        add_queues()
        add_members()
        add_items(count)
        add_progress(count)
        add_keys(count)
        for sql in indexes:
            run(sql)
        add_sums()
        add_counts()
        for table in ("queues_queue", "queues_item", "queues_batch"):
            whole_tables.set_last_id(table, "id", whole_tables.last_id(table, "id"))
    if connection.vendor == "sqlite":
        run("PRAGMA journal_mode = WAL")
    else:
        run("SET statement_timeout = 0")
        run("VACUUM ANALYZE")


if __name__ == "__main__":
    django.setup()
    main(int(sys.argv[1]))
