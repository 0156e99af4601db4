"""The short cuts that keep the upgrade of a large database short change nothing in its result."""

import itertools
from importlib import import_module

import pytest
from django.apps import apps
from django.db import IntegrityError, connection, transaction

from queues.db import whole_tables
from queues.domain import key_forms
from queues.migrations import _operations
from queues.models import Item, OpenItem
from tests.upgrade.stored import FACTS


def test_the_schema_is_that_of_a_new_installation(site):
    assert site.schema == site.new_schema


def test_the_checks_on_open_items_are_in_force(site):
    item = OpenItem.objects.filter(item=FACTS["items"]["pending"])
    for refused in ({"needs_approval": 1}, {"state": "awaiting_approval"}, {"state": "completed"}):
        with pytest.raises(IntegrityError), transaction.atomic():
            item.update(**refused)
    assert item.update(state="awaiting_approval", needs_approval=1) == 1


def test_every_key_that_has_another_form_is_found(site, monkeypatch):
    migration = import_module("queues.migrations.0003_data")
    monkeypatch.setattr(migration, "CHUNK", 700)
    parts = ["", "0", "1", "-", ".", "e", "E+", " ", "A"]
    keys = {"".join(each) for each in itertools.product(parts, repeat=4)} - {""}
    keys |= {f"A{each}{each}B" for each in ("\t", "\n", "\x1f", "\x7f", "\x85", "\xa0", "\u200b", "\u3000", "ü")}
    keys |= {"-1.50", "-0.0", "1.5e-3", "1.50E+10"}
    columns = ["queue_id", "key", "created_at", "status", "search", "tags", "data"]
    whole_tables.insert("queues_item", columns, [(4, key, 1, "", "", "[]", "{}") for key in keys])
    migration.fold_keys(apps, connection)
    found = dict(Item.objects.filter(queue=4, created_at=1).values_list("key", "folded_key"))
    assert found == {key: key_forms.folded_if_other(key) for key in keys}


@pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite's definitions are edited")
def test_a_table_that_is_defined_in_other_words_is_left_to_be_copied(site):
    assert not _operations._edit_definition(connection, "queues_openitem", "CHECK (other words)", "CHECK (FALSE)")
    with connection.cursor() as cursor:
        assert cursor.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert cursor.execute("PRAGMA writable_schema").fetchall() == [(0,)]
