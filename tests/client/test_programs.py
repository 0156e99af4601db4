"""Starting, reading and ending a program, with no server."""

import random
import subprocess
import sys
from itertools import pairwise

import pytest

from controlroom_client.programs import encoding, process_tree, program
from controlroom_client.programs.secret_masks import Masks
from controlroom_client.programs.streams import Stream
from tests.client.runner_process import is_gone, posix_only, windows_only
from tests.live.processes import wait_for

# It starts a child that starts a grandchild and exits, so that the grandchild is an orphan.
LEAVES_AN_ORPHAN = """
import os, subprocess, sys, time
child = "import subprocess, sys; print(subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(99)']).pid, file=open('new', 'w'), flush=True)"
subprocess.run([sys.executable, "-c", child])
os.replace("new", "orphan")
"""  # noqa: E501


def run(script, reason_to_kill=lambda: None, **options):
    logged = []
    stdout = Stream(Masks(), logged.append)
    ended = program.run([sys.executable, "-c", script], program.inherited(), reason_to_kill, stdout=stdout, **options)
    return ended, "".join(logged)


@pytest.mark.slow
def test_a_kill_reaches_orphans(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    orphan = tmp_path / "orphan"
    ended, _ = run(LEAVES_AN_ORPHAN + "time.sleep(99)", lambda: "Too long" if orphan.exists() else None)
    assert ended.killed_for == "Too long"
    wait_for(lambda: is_gone(orphan))


@pytest.mark.slow
def test_exit_minus_one_is_a_failure_and_no_crash(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ended, _ = run(LEAVES_AN_ORPHAN + "sys.exit(-1)", kill_after_failure=True)
    assert ended == (-1 if sys.platform == "win32" else 255, None, None)
    wait_for(lambda: is_gone(tmp_path / "orphan"))


@pytest.mark.slow
def test_programs_die_with_a_parent_that_is_killed_outright(tmp_path):
    parent = f"""
from controlroom_client.programs import program, secret_masks, streams
import sys
command = [sys.executable, "-c", {LEAVES_AN_ORPHAN + "time.sleep(99)"!r}]
program.run(command, program.inherited(), lambda: None, stdout=streams.Stream(secret_masks.Masks(), print))
"""
    with subprocess.Popen([sys.executable, "-c", parent], cwd=tmp_path) as process:
        try:
            wait_for((tmp_path / "orphan").exists)
            assert not is_gone(tmp_path / "orphan")
        finally:
            process.kill()
    wait_for(lambda: is_gone(tmp_path / "orphan"))


@posix_only(reason="On Windows, a program has its own console from the start")
def test_each_program_runs_once_whenever_ctrl_c_comes(tmp_path):
    parent = """
import os, signal, subprocess, sys
from controlroom_client.programs.process_tree import ProcessTree
signal.signal(signal.SIGINT, lambda *_: None)
presses = f"import os, time\\nprint(flush=True)\\nwhile True: os.killpg({os.getpid()}, 2); time.sleep(0.0002)"
with subprocess.Popen([sys.executable, "-c", presses], stdout=subprocess.PIPE, start_new_session=True) as keyboard:
    try:
        keyboard.stdout.readline()
        for number in range(300):
            tree = ProcessTree(["sh", "-c", f"echo {number} >> ran"])
            assert tree.root.wait() == 0
            tree.release()
    finally:
        keyboard.kill()
"""
    subprocess.run([sys.executable, "-c", parent], cwd=tmp_path, start_new_session=True, check=True)
    assert (tmp_path / "ran").read_text().split() == [str(number) for number in range(300)]


@pytest.mark.parametrize(
    ("status", "code", "is_crash"),
    [(1, 1, False), (137, 137, False), (0xFFFFFFFF, -1, False), (0xFFFFFF9C, -100, False)]
    + [(status, status, True) for status in (0xC0000005, 0xC000013A, 0xE0434352)],
)
def test_only_a_windows_error_status_is_a_crash(status, code, is_crash):
    ended_with, crash = process_tree.windows_ending(status)
    assert (ended_with, bool(crash)) == (code, is_crash)


@pytest.mark.parametrize(("page", "words"), [("cp850", "Não há fornecedor"), ("cp932", "請求書がありません")])
def test_what_is_not_utf8_is_read_in_the_platforms_encoding(page, words, monkeypatch):
    monkeypatch.setattr(encoding, "PLATFORM", page)
    line = words + "\r\n"
    assert encoding.as_text(line.encode(page) + line.encode()) == line * 2


@windows_only(reason="It needs cmd.exe")
def test_a_batch_file_is_read_in_the_consoles_code_page_and_may_exit_with_minus_one(tmp_path):
    words = "Não há fornecedor".encode("oem", "ignore")
    (tmp_path / "bot.cmd").write_bytes(b"@echo " + words + b"\r\n@exit -1\r\n")
    stdout = Stream(Masks(), lambda _line: None)
    ended = program.run([str(tmp_path / "bot.cmd")], program.inherited(), lambda: None, stdout=stdout)
    assert (ended, stdout.last_line) == ((-1, None, None), words.decode("oem"))


def test_a_secret_is_masked_wherever_the_output_is_split():
    written = "é hunter2-päss, hunter2 and hunter2-pässhunter2-päss\nlast hunter2-p".encode()
    for seed in range(200):
        cuts = [0, *sorted(random.Random(seed).sample(range(len(written)), 12)), len(written)]
        logged = []
        stream = Stream(Masks(["hunter2-päss", "and"]), logged.append)
        for start, end in pairwise(cuts):
            stream.write(written[start:end])
        stream.close()
        assert "".join(logged) == stream.tail == "é [***], hunter2 and [***][***]\nlast hunter2-p"
