"""Markers that follow from where a test is and from the fixtures that it uses. pyproject.toml describes them."""

import pytest

SLOW = (
    "tests/client/",
    "tests/engine/model/",
    "tests/faults/",
    "tests/live/",
    "tests/upgrade/",
)
ANY_DATABASE = (
    "tests/spreadsheets/",
    # These test pages, forms and protocols. The API's tests run the same statements on both databases, and the access
    # table opens every page on PostgreSQL.
    "tests/access/test_access.py::test_every_route",
    "tests/operations/accounts/test_people_and_bots.py",
    "tests/operations/accounts/test_roles.py",
    "tests/operations/accounts/test_setup.py",
    "tests/operations/accounts/test_tokens.py",
    "tests/operations/assignment/test_pages.py",
    "tests/operations/auth/",
    "tests/operations/calendars/",
    "tests/operations/folders/test_pages.py",
    "tests/operations/imports/test_doubtful_rows.py",
    "tests/operations/imports/test_history.py::test_a_column_that_looks_like",
    "tests/operations/imports/test_history.py::test_a_time_is_read",
    "tests/operations/imports/test_history.py::test_ordinary_data",
    "tests/operations/imports/test_notation",
    "tests/operations/imports/test_reading.py",
    "tests/operations/logs/test_pages.py",
    "tests/operations/mail/",
    "tests/operations/notifications/test_guard.py",
    "tests/operations/privacy/erasure/test_upload_rows.py",
    "tests/operations/privacy/test_quoted_values.py",
    "tests/operations/report_emails/test_pages.py",
    "tests/operations/schedules/test_rules.py",
    "tests/web/",
    # The fuzzer calls the same endpoints on PostgreSQL.
    *(f"tests/access/test_access.py::test_row[{method} /api/" for method in ("GET", "POST", "PUT", "PATCH", "DELETE")),
    # These test what a program sends, prints and how it ends. The work that it does is tested on both.
    "tests/client/",
    "tests/controlroom/test_certificate.py",
    "tests/controlroom/test_outgoing.py",
    "tests/controlroom/test_public_address.py",
    "tests/operations/notifications/test_proxy.py",
    "tests/docs/",
    "tests/live/browser/",
    "tests/live/front/",
    "tests/live/deployment/test_background.py::test_an_ordinary_worker_refuses",
    "tests/live/deployment/test_backups.py::test_a_machine_with_another_storage",
    "tests/live/deployment/test_backups.py::test_a_server_without_background_work",
    "tests/live/deployment/test_backups.py::test_nothing_is_migrated",
    "tests/live/commands/test_commands.py",
    "tests/live/commands/test_config_command.py",
    "tests/live/bots/test_downtime.py",
    "tests/live/commands/test_importing.py::test_the_command_shows",
    "tests/live/test_logs.py",
    "tests/live/bots/test_many_bots.py",
    "tests/live/commands/test_resending.py",
    "tests/live/deployment/test_serve.py",
)
# Too long to run twice, and PostgreSQL is the stricter database.
POSTGRESQL_IN_CI = (
    "tests/access/test_access.py",
    "tests/live/fuzzing/",
    "tests/live/deployment/test_background.py::test_inside_serve_with_a_broker",
    "tests/live/deployment/test_background.py::test_on_an_ordinary_worker",
    "tests/live/deployment/test_backups.py::test_a_backup_taken_while_bots_work",
    "tests/live/test_downloads.py",
    "tests/live/test_encrypting.py",
    "tests/live/commands/test_importing.py",
    "tests/live/test_notifications.py",
    "tests/live/bots/test_races_at_size.py",
    "tests/upgrade/test_erasure.py",
    # These test rules that are written once for both databases. On SQLite, the access table calls the same endpoints,
    # and the pages' tests run most of the same operations. What filters, sorts, searches or scrubs stays on both.
    "tests/api/accounts/test_people.py",
    "tests/api/test_attachments.py",
    "tests/api/test_basic_authentication.py",
    "tests/api/test_copy_queue.py",
    "tests/api/test_folder_views.py",
    "tests/api/test_forms.py",
    "tests/api/test_input.py",
    "tests/api/test_item_changes.py",
    "tests/api/test_queues.py",
    "tests/operations/accounts/test_working_owners.py",
    "tests/operations/approval/test_rule.py",
    "tests/operations/approval/test_setting.py",
    "tests/operations/assignment/",
    "tests/operations/definitions/",
    "tests/operations/folders/",
    "tests/operations/imports/test_flow.py",
    "tests/operations/imports/test_history.py",
    "tests/operations/imports/test_remembered.py",
    "tests/operations/logs/test_keeping.py",
    "tests/operations/logs/test_masking.py",
    "tests/operations/my_work/test_mails.py",
    "tests/operations/notifications/test_alerts.py",
    "tests/operations/notifications/test_approval_notices.py",
    "tests/operations/notifications/test_folder_alerts.py",
    "tests/operations/notifications/test_reviews.py",
    "tests/operations/notifications/test_run_alerts.py",
    "tests/operations/notifications/test_schedule_alerts.py",
    "tests/operations/notifications/test_sending.py",
    "tests/operations/privacy/erasure/test_sought.py",
    "tests/operations/privacy/test_confirmations.py",
    "tests/operations/report_emails/",
    "tests/operations/robocorp/",
    "tests/operations/runs/test_commands.py",
    "tests/operations/runs/test_starting.py",
    "tests/operations/schedules/test_data.py",
    "tests/operations/schedules/test_firing.py",
    "tests/operations/secrets/",
    "tests/operations/uipath/",
    "tests/processes/test_pages.py",
    "tests/queries/audit/test_audit_log.py",
    "tests/queries/forecast/",
    "tests/queries/items/export/test_corrections.py",
    "tests/queries/items/export/test_import_downloads.py",
    "tests/queries/items/export/test_items.py",
    "tests/queries/stats/test_histogram.py",
    "tests/queries/stats/test_periods.py",
)


def _restores_the_old_backup(item):
    """On PostgreSQL, the same tests follow an upgrade in place, and test_backups.py restores into a later release."""
    return hasattr(item, "callspec") and item.callspec.params.get("_migrated") == "restored"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.startswith(SLOW) or "template_installation" in item.fixturenames:
            item.add_marker(pytest.mark.slow)
        # What pages ask of a database is also tested without a browser.
        if item.nodeid.startswith(ANY_DATABASE) or "browser" in item.fixturenames or _restores_the_old_backup(item):
            item.add_marker(pytest.mark.any_database)
        # With both markers, a test would run on neither database.
        if item.get_closest_marker("any_database"):
            continue
        if item.nodeid.startswith(POSTGRESQL_IN_CI):
            item.add_marker(pytest.mark.postgresql_in_ci)
