import codecs
import io
import sys
from pathlib import Path

import pytest

from controlroom_client.config import documents, tree
from tests.client.config.files import save

TEXT = '{\n  "name": "請求",\n  "description": "a \\"{[,:\\\\"\n}\n'


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
    ],
    ids=["bom", "crlf", "utf-16", "utf-16-be"],
)
def test_a_file_is_read_however_it_was_saved(config, mock, saved):
    save("queues/any name.JSON", saved)
    for left_behind in (".DS_Store", "Thumbs.db", "README.md", "Q.json.orig", "Q.json~", "._Q.json"):
        save(f"queues/{left_behind}", b"\xff")
    assert config("apply", "site").code == 0
    assert mock.sent["definitions"] == {"format": 1, "queues": [{"name": "請求", "description": 'a "{[,:\\'}]}


BAD_FILES = {
    "queues/ansi.json": ('{\n"name": "Ação"}'.encode("cp1252"), ", line 2: This is not UTF-8"),
    "queues/no-bom.json": ('{"name": "a"}'.encode("utf-16-le"), ": This is not UTF-8"),
    "queues/empty.json": (b"\r\n", ": The file is empty"),
    "queues/comma.json": (b'{"name": "b"\n"x": 1}', ", line 2, column 1: This is not JSON"),
    "queues/merge.json": (b'{\r\n<<<<<<< HEAD\r\n"name": "c"\r\n=======\r\n', ", line 2: A merge conflict"),
    "queues/twice.json": (b'{"a": [{}, {"b": 1,\n"\\u0062": 2}]}', ', line 2: "b" is already set on line 1'),
    "queues/nan.json": (b'{\n"a": NaN}', ", line 2: JSON has no NaN"),
    "queues/long.json": (b'{"a": ' + b"9" * 5000 + b"}", ", line 1: This number is too large"),
    "queues/power.json": (b'{"a": 1e99999999999999999999}', ", line 1: This number is too large"),
    "queues/half.json": (b'{"name": "\\ud800"}', ", line 1: This text holds half"),
    "queues/deep.json": (b"[" * 70 + b"]" * 70, ", line 1: This is nested more"),
    "queues/list.json": (b"[]", ": The file must hold one JSON object"),
    "queues/nameless.json": (b'{"name": 1}', ': The file must give its queue\'s "name"'),
    "queues/z.json": (
        b'{"name": "E\\u0301 "}',
        ', line 1, name: The queue "E\u0301 " is also in site/queues/good.json',
    ),
    "queues/Q.json.txt": (b"{}", ": Only .json files belong in queues/"),
    "queues/hr/Q.json": (b"{}", ": Only .json files belong in queues/"),
    "queue/Q.json": (b"{}", ": Nothing reads this"),
    "Q.json": (b"{}", ": Nothing reads this"),
}


def test_every_bad_file_is_named_at_once_and_nothing_is_sent(config, mock):
    save("queues/good.json", {"name": "é"})
    for name, (content, _) in BAD_FILES.items():
        save(name, content)
    done = config("apply", "site", "--dry-run")
    assert (done.code, mock.sent, len(done.err.splitlines())) == (1, None, len(BAD_FILES))
    for name, (_, fault) in BAD_FILES.items():
        assert f"site/{name.removesuffix('/Q.json')}{fault}" in done.err


def test_a_wrong_directory_or_command_line_exits_with_1(config, mock):
    config("export", "site")
    save("queues/Q.json", {"name": "Q"})
    Path(".empty").mkdir()
    for arguments, fault in {
        ("missing",): "is not a directory",
        ("site/queues/Q.json",): "is not a directory",
        ("site/queues",): "is part of a tree",
        (".",): "site is a tree of its own",
        (".empty",): "has no definitions",
        ("",): "it is empty",
        ("site", "--env", ""): "it is empty",
        ("site", "--dry"): "unrecognized arguments",
        (): "required: DIR",
    }.items():
        done = config("apply", *arguments)
        assert (done.code, mock.sent) == (1, None) and fault in done.err
    save("controlroom.json", {"format": 2})
    assert "Upgrade controlroom-client" in config("apply", "site").err


def test_the_limits(config, monkeypatch):
    for name in "ab":
        save(f"queues/{name}.json", {"name": name})
    monkeypatch.setattr(documents, "MOST_BYTES", 20)
    assert "are larger than" in config("apply", "site").err
    monkeypatch.setattr(tree, "MOST_FILES", 1)
    assert "more than 1 definitions" in config("apply", "site").err


def test_a_dry_run_prints_each_change_as_text_and_exits_with_2(config, mock):
    save("queues/Q.json", {"name": "Q"})
    done = config("apply", "site", "--dry-run")
    assert (done.code, done.out) == (0, "Nothing to change.\n")

    days, queue = [f"2027-01-{day:02}" for day in range(1, 13)], {"kind": "queue", "name": "Q\x1b[2J\u202e"}
    settings = [
        {"setting": "retention_days", "before": None, "after": 30},
        {"setting": "days", "before": days, "after": days[1:]},
    ]
    mock.answers(
        changes=[
            {"action": "change", **queue, "parent": None, "settings": settings},
            {"action": "delete", "kind": "view", "name": "Late", "parent": queue, "settings": []},
        ],
        confirmations=[{"kind": "delete_data", "name": "Q", "setting": "retention_days", "detail": "It\ndeletes."}],
    )
    done = config("apply", "site", "--dry-run", "--confirm-unmask-data")
    assert (done.code, mock.sent["dry_run"], mock.sent["confirm"]) == (2, True, ["unmask_data"])
    assert done.out.splitlines() == [
        r'change queue "Q\u001b[2J\u202e"',
        "    retention_days: null -> 30",
        "    days:",
        "        [",
        '      -   "2027-01-01",',
        *(f'          "{day}",' for day in days[1:5]),
        r'delete view "Late" of queue "Q\u001b[2J\u202e"',
        r'Needs --confirm-delete-data: "Q", retention_days: It\ndeletes.',
        "Dry run: 0 to create, 1 to change, 1 to delete.",
    ]
    assert config("apply", "site", "--confirm-delete-data").code == 0


def test_a_pipe_in_a_windows_code_page_takes_any_name(config, mock, monkeypatch):
    mock.has(queues=[{"name": "é請"}])
    monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert config("export", "site").code == 0
    assert b"\xe9\\u8acb.json" in pipe.buffer.getvalue()
