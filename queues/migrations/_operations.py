"""Operations that keep a first start and the upgrade of a large database short."""

from contextlib import suppress
from typing import Any

from django.db import OperationalError, migrations
from django.db.migrations.operations.base import Operation
from django.db.models import CheckConstraint


class InOneStep(Operation):
    """Operations whose SQL depends only on the states before and after all of them, such as new tables and columns.

    Django builds the related model classes anew after each operation, which adds seconds to a first start.
    """

    reversible = False

    def __init__(self, *operations: Operation) -> None:
        self.operations = operations

    def state_forwards(self, app_label: str, state: Any) -> None:
        # A cached property, which is built again at its next use.
        with suppress(AttributeError):
            del state.apps
        for operation in self.operations:
            operation.state_forwards(app_label, state)

    def database_forwards(self, app_label: str, schema_editor: Any, from_state: Any, to_state: Any) -> None:
        for operation in self.operations:
            operation.database_forwards(app_label, schema_editor, from_state, to_state)


class AddColumn(migrations.AddField):
    """For a plain field with a default, for which Django would copy SQLite's table. There, the default stays."""

    def database_forwards(self, app_label: str, schema_editor: Any, from_state: Any, to_state: Any) -> None:
        model = to_state.apps.get_model(app_label, self.model_name)
        field = model._meta.get_field(self.name)
        if schema_editor.connection.vendor != "sqlite":
            schema_editor.add_field(model, field)
            return
        definition, _no_params = schema_editor.column_sql(model, field, include_default=True)
        if check := field.db_check(schema_editor.connection):
            definition += f" CHECK ({check})"
        schema_editor.execute(f'ALTER TABLE "{model._meta.db_table}" ADD COLUMN "{field.column}" {definition}', None)


class SetChecks(Operation):
    """Replaces a check constraint, and adds others. SQLite tests no row, so every row must be known to meet them."""

    reversible = False

    def __init__(self, model_name: str, replacement: CheckConstraint, *added: CheckConstraint) -> None:
        self.model_name, self.replaced, self.checks = model_name, replacement.name, (replacement, *added)

    def state_forwards(self, app_label: str, state: Any) -> None:
        state.remove_constraint(app_label, self.model_name, self.replaced)
        for check in self.checks:
            state.add_constraint(app_label, self.model_name, check)

    def database_forwards(self, app_label: str, schema_editor: Any, from_state: Any, to_state: Any) -> None:
        model = to_state.apps.get_model(app_label, self.model_name)
        old = from_state.models[app_label, self.model_name].get_constraint_by_name(self.replaced)
        if schema_editor.connection.vendor == "sqlite":
            before = old.constraint_sql(model, schema_editor)
            after = ", ".join(str(check.constraint_sql(model, schema_editor)) for check in self.checks)
            if _edit_definition(schema_editor.connection, model._meta.db_table, before, after):
                return
        schema_editor.remove_constraint(model, old)
        for check in self.checks:
            schema_editor.add_constraint(model, check)


def _edit_definition(connection: Any, table: str, before: str, after: str) -> bool:
    """SQLite's way for a change that leaves the rows as they are: https://sqlite.org/lang_altertable.html#otheralter

    Returns False if the table has to be copied: another Django wrote it in other words, or SQLite forbids the edit.
    """
    with connection.cursor() as cursor:
        (version,) = cursor.execute("PRAGMA schema_version").fetchone()
        cursor.execute("PRAGMA writable_schema = ON")
        try:
            cursor.execute(
                "UPDATE sqlite_master SET sql = replace(sql, %s, %s) WHERE name = %s AND instr(sql, %s)",
                [before, after, table, before],
            )
            is_edited = cursor.rowcount == 1
            cursor.execute(f"PRAGMA schema_version = {version + 1}")
        except OperationalError:
            return False
        finally:
            # Turns it off, and has this connection read the schema again.
            cursor.execute("PRAGMA writable_schema = RESET")
    return bool(is_edited)
