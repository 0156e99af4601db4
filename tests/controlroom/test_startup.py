"""A library that one feature needs is imported where it is used, since every process would otherwise carry it."""

import subprocess
import sys
from pathlib import Path

from tests.live.installation import Installation

LOADS_EACH_KIND_OF_PROCESS = """
import sys
from controlroom import startup
startup.set_up()
import queues.tasks
print(*sys.modules)
import controlroom.wsgi
print(*sys.modules)
"""
FOR_ONE_FEATURE = {"cryptography", "drf_spectacular.plumbing", "holidays", "jwt", "numpy", "qrcode", "xlsxwriter"}
FOR_THE_WEB = {"requests", "rest_framework.views"}


def test_a_process_starts_without_the_libraries_that_it_may_never_need(tmp_path):
    env, root = Installation(tmp_path, postgresql="").env, Path(__file__).parents[2]
    printed = subprocess.check_output([sys.executable, "-c", LOADS_EACH_KIND_OF_PROCESS], env=env, cwd=root, text=True)
    background, web = (set(line.split()) for line in printed.splitlines())
    assert not background & (FOR_ONE_FEATURE | FOR_THE_WEB)
    assert web & (FOR_ONE_FEATURE | FOR_THE_WEB) == FOR_THE_WEB
