def test_the_command_corrects_a_file_and_names_its_changed_rows(server, installation, tmp_path):
    server.api().post("/queues", json={"name": "Q", "key_field": "Name"}).raise_for_status()
    file = tmp_path / "rows.csv"
    file.write_text("Who,Age\nKen,23\nYu,18\n")
    command = ["import", "Q", str(file), "--as", "admin"]
    assert "Import 1: 2 added" in installation.run(*command, "--columns", '{"Who": {"field": "Name"}}').stdout
    file.write_text("Who,Age\nKen,23\nYu,19\nAl,40\n")
    again = installation.run(*command, "--corrects", "1", "--duplicates", "skip")
    assert "1 added, 1 duplicates, 0 rejected, 1 changed" in again.stdout
    assert "Remembered from import 1" in again.stderr
    assert "Row 3 differs from item 2 in: Age" in again.stderr
