from typing import Any

from django.core.management import CommandError, CommandParser

from controlroom import schema
from controlroom.management.base import ProductCommand
from queues.models import Account
from queues.operations import tokens
from queues.text import caseless


class Command(ProductCommand):
    help = "Print a new API token for an account. It is not shown again."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME", help="a person or a bot")
        parser.add_argument("--label", default="Command line", help="what the list of tokens calls it")

    def handle(self, *args: Any, name: str, label: str, **options: Any) -> None:
        if not schema.is_current():
            raise CommandError("The database is empty or out of date. Run `controlroom serve` first.")
        account = Account.objects.filter(name_key=caseless(name)).first()
        if not account:
            raise CommandError(f"The account with name '{name}' was not found.")
        self.stdout.write(tokens.issue(None, account, label=label))
