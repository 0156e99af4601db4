"""Freeing space, and keeping statistics current."""

from django.db import connection

from queues.db.postgresql.queries import query


def maintain() -> None:
    """Do at once what autovacuum, which looks once a minute, does too late for a busy queue.

    Claims step over dead index entries until a vacuum, and plans go by a table's last known size. A vacuum
    reads every index whole, so a large table rests between them.
    """
    # VACUUM cannot run inside a transaction.
    if connection.in_atomic_block:
        return
    tables = query("""
        SELECT stat.relname::text,
            stat.relname IN ('queues_openitem', 'queues_tag') AND n_dead_tup > 10000 + n_live_tup / 50
                AND coalesce(last_vacuum < now() - n_live_tup / 200000 * interval '1 second', TRUE),
            n_live_tup > 5000 + 2 * reltuples
        FROM pg_stat_user_tables stat JOIN pg_class ON pg_class.oid = relid
        WHERE starts_with(stat.relname, 'queues_') AND schemaname = current_schema()
    """)
    with connection.cursor() as cursor:
        for table, worn, grown in tables:
            if grown:
                # A fifth of the usual sample, which autovacuum takes later.
                cursor.execute(f"SET LOCAL default_statistics_target = 20; ANALYZE (SKIP_LOCKED) {table}")
            if worn:
                cursor.execute(f"VACUUM (INDEX_CLEANUP ON, TRUNCATE OFF, PARALLEL 0, SKIP_LOCKED) {table}")


def scrub(*tables: str, whatever_it_takes: bool = False) -> None:
    """Free the space of old copies of rows, by default in the tables with items' values.

    Only a full vacuum, which stops all work, removes their bytes at once.
    """
    if not connection.in_atomic_block:
        with connection.cursor() as cursor:
            with_values = "queues_item, queues_searchblock, queues_searchslice, queues_auditevent, queues_importpart"
            with_values += ", queues_attempt, queues_finisheditem, queues_import, queues_erasure, queues_logpart"
            named = ", ".join(tables) or with_values
            cursor.execute("VACUUM FULL" if whatever_it_takes else f"VACUUM (SKIP_LOCKED) {named}")
