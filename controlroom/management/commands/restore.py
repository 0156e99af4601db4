from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from controlroom.backups import descriptions, restore
from controlroom.management.base import ProductCommand


class Command(ProductCommand):
    help = "Fill an empty installation, on either database, from a backup. Every queue comes back paused."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        manifest, stopped = restore.restore(file)
        self.stdout.write(
            f"Restored {file}. {descriptions.contents(manifest)}\n"
            "Bots may have worked since then, so check what they did before you resume a queue.\n"
            "- Every published queue is paused.\n"
            f"- Items that were locked, and are now unknown: {stopped.items:,}.\n"
            f"- Imports, bulk actions and erasures that were running, and are now stopped: {stopped.jobs:,}.\n"
            "- Alerts and webhooks are held until an admin releases or discards them.\n"
            "- Retention deletes nothing from a queue until it is resumed.\n"
            "What was taken away since the backup is BACK, and a pause does not keep anyone from reading items.\n"
            "Before others can reach the server, do again what you did since then to:\n"
            "- tokens, accounts, passwords, two-step sign-in and recovery codes;\n"
            "- roles, group mappings and the members of queues;\n"
            "- webhooks and alerts: their addresses, recipients and secrets;\n"
            "- items that were erased or cancelled, queues that were deleted or encrypted, and sensitive fields."
        )
        if any(stopped.lost):
            self.stdout.write(descriptions.lost_credentials(stopped.lost))
        if manifest.lost_files:
            self.stderr.write(descriptions.lost_files(manifest))
