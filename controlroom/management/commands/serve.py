import os
from argparse import ArgumentTypeError
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser
from django.db import connection

from controlroom.background import child as background
from controlroom.backups import upgrade, upgrade_backup
from controlroom.database import installation_check
from controlroom.environment import public_address
from controlroom.management.base import ProductCommand
from controlroom.server import web
from controlroom.server.address import Address
from controlroom.server.certificate import Certificate
from controlroom.server.children import Supervised
from queues.db import wait_for_database
from queues.operations import credentials
from queues.operations.accounts.setup import setup_path


def _between(lowest: int, highest: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not lowest <= int(text) <= highest:
            raise ArgumentTypeError(f"must be from {lowest} to {highest}")
        return int(text)

    return number


def add_address_arguments(parser: CommandParser) -> None:
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="the address to listen on; 0.0.0.0 lets other machines in (default: %(default)s)",
    )
    parser.add_argument("--port", type=_between(1, 65535), default=8000, help="(default: %(default)s)")


def _certificate(file: str | None, key_file: str | None) -> Certificate | None:
    if not file:
        if key_file:
            raise CommandError("A key needs its certificate. Give that with --certificate.")
        return None
    if settings.PUBLIC_URL.startswith("http:"):
        raise CommandError("With a certificate, CONTROLROOM_PUBLIC_URL must start with https://.")
    return Certificate.load(Path(file).expanduser(), Path(key_file).expanduser() if key_file else None)


class Command(ProductCommand):
    help = "Run the web server and the background work. With no admin yet, print a set-up link."

    def add_arguments(self, parser: CommandParser) -> None:
        add_address_arguments(parser)
        parser.add_argument(
            "--workers",
            type=_between(1, 64),
            default=web.default_workers(),
            metavar="N",
            help="web processes (default here: %(default)s)",
        )
        parser.add_argument("--no-background", action="store_true", help="leave background work to other processes")
        parser.add_argument("--no-upgrade-backup", action="store_true", help="migrate without a backup")
        parser.add_argument(
            "--certificate",
            default=settings.TLS_CERTIFICATE,
            metavar="FILE",
            help="serve HTTPS with this PEM certificate, followed by those of its issuers",
        )
        parser.add_argument(
            "--key",
            default=os.environ.get("CONTROLROOM_TLS_KEY"),
            metavar="FILE",
            help="its private key, unless that is in the same file",
        )

    def handle(self, *args: Any, host: str, port: int, workers: int, no_background: bool, **options: Any) -> None:
        certificate = _certificate(options.get("certificate"), options.get("key"))
        try:
            address = Address.free(host, port, certificate)
        except OSError as error:
            raise CommandError(
                f"Cannot listen on {host} port {port}: {error.strerror}. Choose another --port or --host."
            ) from error
        # The web workers are new processes, which read their settings from the environment.
        os.environ["CONTROLROOM_ALLOWED_HOSTS"] = ",".join([*settings.ALLOWED_HOSTS, *address.names()])
        os.environ["CONTROLROOM_TLS_CERTIFICATE"] = str(certificate.file) if certificate else ""
        try:
            wait_for_database.for_database(self.stderr.write)
        except KeyboardInterrupt:
            return
        upgrade.migrate(self.stderr.write, back_up=not options.get("no_upgrade_backup"))
        installation_check.check()
        credentials.encrypt_plain()
        upgrade_backup.start_upkeep()
        companions = self.prepare(address)
        self.announce(address)
        connection.close()
        if not no_background:
            companions.append(Supervised("background work", background.run))
        web.serve(address, workers, companions)

    def prepare(self, address: Address) -> list[Supervised]:
        """Runs once the database is ready. Returns more processes to run beside the web server."""
        return []

    def announce(self, address: Address) -> None:
        url = settings.PUBLIC_URL or address.url
        self.stdout.write(f"Control Room is starting at {url}. Stop it with Ctrl+C.")
        if url != address.url:
            self.stdout.write(f"It listens on {address.ip} port {address.port}.")
        if settings.LOG_FILE:
            self.stdout.write(f"Errors are logged in {settings.LOG_FILE}.")
        if address.certificate:
            for warning in address.certificate.warnings(public_address.host_name(url)):
                self.stdout.write(warning)
        elif not address.is_loopback:
            self.stdout.write("Other machines can reach it over plain HTTP, which is not encrypted.")
        if path := setup_path():
            self.stdout.write(f"Make the first admin with this one-time link:\n\n  {url}{path}\n")
        self.stdout.flush()
