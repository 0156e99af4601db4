import psutil

from tests.live.processes import wait_for

ROWS = 30_000


def test_an_import_survives_a_kill_while_a_bot_keeps_claiming(server):
    api = server.api()
    api.post("/queues", json={"name": "Q", "key_field": "Id", "consumers": {"accounts": ["admin"]}}).raise_for_status()
    content = "Id,Note\n" + "".join(f"{number},text\n" for number in range(ROWS))
    path = f"/imports/{api.post('/queues/Q/imports', files={'file': ('rows.csv', content)}).json()['id']}"
    (first,) = wait_for(lambda: api.post("/queues/Q/claim").json()["items"])
    for process in [*psutil.Process(server.process.pid).children(recursive=True), server.process]:
        process.kill()
    server.restart()
    assert 0 < api.get(path).json()["added"] < ROWS
    wait_for(lambda: api.get(path).json()["state"] == "done")
    counts = api.get("/queues/Q").json()["counts"]
    assert (first["key"], counts["locked"], counts["pending"]) == ("0", 1, ROWS - 1)
    assert (api.get(path).json()["added"], api.get(path).json()["duplicates"]) == (ROWS, 0)
    assert api.get(f"/queues/Q/contains?key={ROWS - 1}").json()["found"]


def test_the_command_asks_before_it_adds_a_row_again(server, installation, tmp_path):
    server.api().post("/queues", json={"name": "Q", "key_field": "Name"}).raise_for_status()
    file = tmp_path / "rows.csv"
    file.write_text("Name,Age\nKen,23\nYu,18\n")
    command = ["import", "Q", str(file), "--as", "admin"]
    assert "2 added, 0 duplicates, 0 rejected" in installation.run(*command).stdout
    asked = installation.run(*command, check=False)
    assert asked.returncode == 3 and "2 rows are already in the queue" in asked.stderr
    assert "0 added, 2 duplicates" in installation.run(*command, "--duplicates", "skip").stdout


def test_the_command_shows_how_each_encoding_would_read(server, installation, tmp_path):
    api, file = server.api(), tmp_path / "rows.csv"
    api.post("/queues", json={"name": "Q", "key_field": "Name"}).raise_for_status()
    file.write_text("Name,Town\nPaweł Kędzierski,Białystok\n", encoding="cp1250")
    command = ["import", "Q", str(file), "--as", "admin"]
    asked = installation.run(*command, check=False)
    assert asked.returncode == 3
    assert "Paweł" in next(line for line in asked.stderr.splitlines() if line.startswith("--encoding cp1250"))
    assert "1 added" in installation.run(*command, "--encoding", "cp1250").stdout
    assert api.get("/queues/Q/contains", params={"key": "Paweł Kędzierski"}).json()["found"]


def test_the_command_shows_the_rows_that_do_not_look_like_items(server, installation, tmp_path):
    server.api().post("/queues", json={"name": "Q", "key_field": "Name"}).raise_for_status()
    file = tmp_path / "rows.csv"
    file.write_text("Name,Town,Net\nB-1,Bath,10\nB-2,Cork,20\nB-3,Oban\nTotal,,30\n")
    command = ["import", "Q", str(file), "--as", "admin"]
    asked = installation.run(*command, check=False)
    assert asked.returncode == 3 and "Row 5: Total |  | 30" in asked.stderr
    answered = installation.run(*command, "--doubtful-rows", "skip", "--item-rows", "[4]")
    assert "3 added, 0 duplicates, 0 rejected, 1 left out" in answered.stdout
