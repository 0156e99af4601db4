"""What every process does first, whether a command, a web worker or a Celery worker."""

import gc
import os
import sys

import django
from django.core.exceptions import ImproperlyConfigured

from controlroom import data_folder


def set_up() -> None:
    # Not a default: the variable may be left over from another Django project.
    os.environ["DJANGO_SETTINGS_MODULE"] = "controlroom.settings"
    try:
        data_folder.prepare()
    except OSError as error:
        sys.exit(f"The data folder cannot be used: {error}. Set CONTROLROOM_DATA_DIR to another.")
    try:
        django.setup(set_prefix=False)
    except ImproperlyConfigured as error:
        sys.exit(str(error))


def settle_memory() -> None:
    """A large request or job makes many objects, and each full collection would walk all that start-up loaded."""
    gc.freeze()
    gc.set_threshold(20_000)
