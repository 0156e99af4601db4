"""Each module lists its own paths in `ROUTES`, beside their views."""

from django.urls import path

from queues.api import claims
from queues.api.accounts import bot_accounts, people, roles
from queues.api.core import reference
from queues.api.items import (
    approvals,
    attachments,
    attempts,
    batches,
    bulk_actions,
    exports,
    failures,
    history,
    imports,
    item_actions,
    items,
    my_work,
    saved_views,
)
from queues.api.notifications import notifications
from queues.api.privacy import erasure, text_erasure
from queues.api.queues import definitions, folders, queues, secrets
from queues.api.reports import monitoring, overview, period_reports, report_emails, reports
from queues.api.robocorp import runner_tasks
from queues.api.runs import bots, logs, runs
from queues.api.schedules import calendars, schedules

# Bots' calls come first, since patterns are tried in order.
urlpatterns = [
    *claims.ROUTES,
    *runs.ROUTES,
    *logs.ROUTES,
    *items.ROUTES,
    *secrets.ROUTES,
    *queues.ROUTES,
    *item_actions.ROUTES,
    *approvals.ROUTES,
    *failures.ROUTES,
    *history.ROUTES,
    *attempts.ROUTES,
    *reports.ROUTES,
    *bulk_actions.ROUTES,
    *batches.ROUTES,
    *imports.ROUTES,
    *erasure.ROUTES,
    *text_erasure.ROUTES,
    *attachments.ROUTES,
    *exports.ROUTES,
    *overview.ROUTES,
    *my_work.ROUTES,
    *notifications.ROUTES,
    *runner_tasks.ROUTES,
    *saved_views.ROUTES,
    *schedules.ROUTES,
    *period_reports.ROUTES,
    *report_emails.ROUTES,
    *bots.ROUTES,
    *bot_accounts.ROUTES,
    *people.ROUTES,
    *roles.ROUTES,
    *folders.ROUTES,
    *definitions.ROUTES,
    *calendars.ROUTES,
    *monitoring.ROUTES,
    path("schema", reference.schema),
    path("docs", reference.page),
]
