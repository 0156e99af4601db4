"""`controlroom X` and `python manage.py X`."""

import os
import sys
from contextlib import nullcontext

from django.core.management import execute_from_command_line

from controlroom import data_folder, startup
from controlroom.demo import throwaway

COMMANDS = {
    "serve": "Run the web server and the background work.",
    "demo": "Run a throwaway copy with sample queues and simulated bots.",
    "createadmin": "Make a Control Room Admin.",
    "token": "Print a new API token for an account.",
    "keys": "Add, rotate or list the encryption keys.",
    "compact": "Write the database anew, without traces of old values.",
    "backup": "Write everything but the encryption keys to one file, while bots work.",
    "restore": "Fill an empty installation from a backup.",
    "import": "Import a file into a queue.",
    "adopt": "Change the secret key, key file or file storage that all machines must have.",
}
NEED_AN_INSTALLATION = {"backup", "compact", "keys", "adopt", "token", "import"}


def usage() -> str:
    commands = "\n".join(f"  {name:<13}{summary}" for name, summary in COMMANDS.items())
    return (
        f"usage: controlroom COMMAND [options]\n\nCommands:\n{commands}\n\n"
        "`controlroom COMMAND --help` gives a command's options.\n"
        "Settings are CONTROLROOM_* environment variables: DATA_DIR, DATABASE_URL, BROKER_URL and more."
    )


def main() -> None:
    arguments = sys.argv[1:]
    if arguments in ([], ["help"], ["-h"], ["--help"]):
        print(usage())
        return
    if arguments == ["--version"]:
        from importlib.metadata import version

        print(version("controlroom"))
        return
    if arguments[0] == "help" or {"-h", "--help"} & set(arguments):
        startup.load_django()
        execute_from_command_line(["controlroom", *arguments])
        return
    with throwaway.data_folder() if arguments[0] == "demo" else nullcontext():
        _run(arguments)


def _run(arguments: list[str]) -> None:
    folder = data_folder.path()
    print(f"Data folder: {folder}", file=sys.stderr)
    has_database = folder.is_dir() or os.environ.get("CONTROLROOM_DATABASE_URL")
    if arguments[0] in NEED_AN_INSTALLATION and not has_database:
        sys.exit("There is no such folder. Check CONTROLROOM_DATA_DIR, or run `controlroom serve` first.")
    startup.set_up()
    execute_from_command_line(["controlroom", *arguments])
