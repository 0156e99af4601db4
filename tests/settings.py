import atexit
import os
import shutil
import tempfile

os.environ["CONTROLROOM_DATA_DIR"] = tempfile.mkdtemp(prefix="controlroom-tests-")
atexit.register(shutil.rmtree, os.environ["CONTROLROOM_DATA_DIR"], ignore_errors=True)
# A developer's own database is never the one under test.
os.environ["CONTROLROOM_DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
os.environ["CONTROLROOM_BROKER_URL"] = ""

from controlroom.settings import *  # noqa: F403
from controlroom.settings import DATA_DIR, DATABASES

SECRET_KEY = "only for tests"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]

_on_postgresql = "postgresql" in DATABASES["default"]["ENGINE"]
DATABASES["default"]["TEST"] = {"NAME": f"test_{os.getpid()}" if _on_postgresql else str(DATA_DIR / "test.sqlite3")}
