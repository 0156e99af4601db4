"""`make messages`: brings the catalogues in queues/locale up to date with the source, and compiles them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parent.parent
LOCALES = ("ja", "pt_BR")


def catalogue(locale):
    return ROOT / "queues" / "locale" / locale / "LC_MESSAGES" / "django.po"


def extract_template():
    """The text of a .pot file. Django writes beside the files that it reads, so it is given a copy."""
    with TemporaryDirectory() as folder:
        for part in ("controlroom", "queues", "templates"):
            shutil.copytree(ROOT / part, Path(folder, "source", part), ignore=shutil.ignore_patterns("locale"))
        Path(folder, "locale").mkdir()
        command = "makemessages --locale ja --keep-pot --no-location --no-wrap --extension html,py"
        subprocess.run([sys.executable, "-m", "django", *command.split()], cwd=folder, env=_plain_env(), check=True)
        return Path(folder, "locale", "django.pot").read_text("utf-8")


def _plain_env():
    return {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}


if __name__ == "__main__":
    template = extract_template().encode()
    for path in map(catalogue, LOCALES):
        merge = ["msgmerge", "--quiet", "--no-fuzzy-matching", "--no-wrap", path, "-"]
        merged = subprocess.run(merge, input=template, stdout=subprocess.PIPE, check=True).stdout
        subprocess.run(["msgattrib", "--no-obsolete", "--no-wrap", "--output-file", path], input=merged, check=True)
        subprocess.run(["msgfmt", "--check-format", "--statistics", "-o", path.with_suffix(".mo"), path], check=True)
