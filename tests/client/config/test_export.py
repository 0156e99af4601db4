import re
import unicodedata
from decimal import Decimal
from pathlib import Path

import pytest

from controlroom_client.config import names
from tests.client.config.files import contents, load, save


def named(*each):
    return [{"name": name} for name in each]


def test_a_file_is_indented_json_with_every_digit(config, mock):
    mock.has(queues=[{"name": "請求", "data": [Decimal("0.10000000000000000000010"), 10**30]}])
    assert config("export", "site").out.splitlines() == [
        "add site/queues/請求.json",
        "Exported 0 roles, 0 calendars, 0 folders, 1 queue. 1 file changed.",
    ]
    text = f'{{\n  "name": "請求",\n  "data": [\n    0.10000000000000000000010,\n    {10**30}\n  ]\n}}\n'
    assert contents()["queues/請求.json"] == text.encode()
    config("apply", "site")
    assert repr(mock.sent["definitions"]["queues"]) == repr(mock.exported["queues"])


def test_any_name_gets_a_file_of_its_own_that_every_system_allows(config, mock):
    odd = [
        "../up",
        "..",
        ".",
        "a/b",
        "a\\b",
        "a_b",
        "CON",
        "nul.txt",
        "COM¹",
        "con .x",
        "dot.",
        ".git",
        "-rf",
        "#1",
        "~",
    ]
    odd += ['<>:"|?*', "\x1b[2J\n", "i", "\u0131", "\uff21", "A", "e\u0301", "ガ" * 255, "ガ" * 254, "한" * 255, "x.md"]
    mock.has(queues=named(*odd))
    assert config("export", "site").code == 0
    files = [path.name for path in Path("site/queues").iterdir()]
    assert len({unicodedata.normalize("NFKD", name).upper() for name in files}) == len(odd)
    for name in files:
        assert not re.search(r'[<>:"/\\|?*\x00-\x1f]|^[-. ]|^(con|nul|com¹) *\.', name, re.IGNORECASE)
        assert len(unicodedata.normalize("NFD", name).encode()) <= 255
    assert config("export", "site").out.endswith(" 0 files changed.\n")
    config("apply", "site")
    assert sorted(each["name"] for each in mock.sent["definitions"]["queues"]) == sorted(odd)
    # Trees in git rely on this.
    assert names.file_name("a/b", ()) == "a_b-c14cddc0.json"


def test_a_second_export_removes_only_its_own_files_of_what_is_gone(config, mock):
    mock.has(queues=named("Gone", "Moved", "Reused", "Windows"))
    config("export", "site")
    Path("site/queues/Moved.json").rename("site/queues/mine.json")
    save("queues/Reused.json", {"name": "Not applied yet"})
    save("queues/Windows.json", b'\xef\xbb\xbf{\r\n  "name": "Windows"\r\n}\r\n')
    for other in ("queues/README.md", "environments/production.json", "pipeline.yml"):
        save(other, b"{}")
    before = contents()
    mock.has(queues=[{"name": "MOVED", "max_retries": 1}, *named("Reused", "Windows")])
    assert "Reused.json stays. The server has no such queue yet." in config("export", "site").out
    after = contents()
    changed = {name for name in before | after if before.get(name) != after.get(name)}
    new = f"queues/{names.file_name('Reused', ['reused.json'])}"
    assert changed == {"queues/Gone.json", "queues/mine.json", new, "controlroom.json"}
    assert "queues/Gone.json" not in after


def test_what_an_account_cannot_see_stays_until_one_that_can_finds_it_gone(config, mock):
    mock.has(queues=[{"name": "Mine", "max_retries": 1, "next_queue": "Theirs", "draft": True}, *named("Theirs")])
    config("export", "site")
    mock.has(queues=[{"name": "Mine", "max_retries": 2}], left_out=["Roles are left out."], complete=["calendars"])
    assert "Note: Roles are left out." in config("export", "site").out
    assert load("queues/Mine.json") == {"name": "Mine", "max_retries": 2, "next_queue": "Theirs"}
    assert load("queues/Theirs.json")
    mock.has(queues=named("Mine"))
    assert "remove site/queues/Theirs.json" in config("export", "site").out


@pytest.mark.parametrize("step", ["write_bytes", "replace"])
@pytest.mark.parametrize("failing", range(3))
def test_a_failed_export_changes_nothing(config, mock, monkeypatch, step, failing):
    mock.has(roles=named("Gone"), queues=named("Changed"))
    config("export", "site")
    before, calls, real = contents(), iter(range(100)), getattr(Path, step)

    def fail_once(*arguments):
        if next(calls) == failing:
            raise OSError(28, "No space left on device")
        return real(*arguments)

    monkeypatch.setattr(Path, step, fail_once)
    mock.has(folders=named("New"), queues=[{"name": "Changed", "max_retries": 1}])
    done = config("export", "site")
    assert (done.code, done.out, contents()) == (1, "", before)
    assert "No space left" in done.err


def test_a_tree_that_cannot_be_read_is_not_written_over(config, mock):
    mock.has(queues=named("Q"))
    save("queues/Q.json", b'{\n<<<<<<< HEAD\n"name": "Q"}')
    before = contents()
    assert (config("export", "site").code, contents()) == (1, before)
    mock.has(format=2)
    assert "format 2" in config("export", "new").err and not Path("new").exists()
