import os
import stat
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.live.installation import PASSWORD


@pytest.mark.any_database
def test_help_lists_the_products_commands_and_makes_no_folder(empty_installation):
    text = empty_installation.run("--help").stdout
    assert all(name in text for name in ("serve", "createadmin", "token"))
    assert "makemigrations" not in text
    assert not empty_installation.data_dir.exists()


def test_commands_that_start_together_prepare_one_private_installation(empty_installation):
    with ThreadPoolExecutor() as pool:
        list(pool.map(empty_installation.createadmin, ["ann", "bob"]))

    done = empty_installation.run("token", "ANN")
    assert len(done.stdout.split()) == 1
    assert done.stderr == f"Data folder: {empty_installation.data_dir}\n"
    assert len((empty_installation.data_dir / "secret-key").read_text()) >= 50
    if sys.platform != "win32":
        assert stat.S_IMODE(empty_installation.data_dir.stat().st_mode) == 0o700
        assert {stat.S_IMODE(file.stat().st_mode) for file in empty_installation.data_dir.iterdir()} == {0o600}


def test_token_does_not_start_a_new_installation(empty_installation):
    done = empty_installation.run("token", "admin", check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert "controlroom serve" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "env", "message"),
    [
        (["token", "nobody"], {}, "'nobody' was not found"),
        (["createadmin", "ann"], {}, "CONTROLROOM_ADMIN_PASSWORD"),
        (["createadmin", "ann"], {"CONTROLROOM_ADMIN_PASSWORD": "x"}, "too short"),
        (["createadmin", "Admin"], {"CONTROLROOM_ADMIN_PASSWORD": PASSWORD}, "already named"),
        (["serve", "--port", "70000"], {}, "from 1 to 65535"),
        (["token", "admin"], {"CONTROLROOM_DATABASE_URL": "mysql://db"}, "must start with postgresql://"),
        (["token", "admin"], {"CONTROLROOM_DATABASE_URL": "sqlite:///no/such/db"}, "database cannot be used"),
        (["serve"], {"CONTROLROOM_BROKER_URL": "reddis://broker"}, "BROKER_URL must be like"),
        (["serve"], {"CONTROLROOM_DATA_DIR": os.devnull}, "data folder cannot be used"),
    ],
)
@pytest.mark.any_database
def test_a_refusal_names_its_cause(installation, arguments, env, message):
    done = installation.run(*arguments, check=False, **env)
    assert done.returncode != 0
    assert message in done.stderr
    assert "Traceback" not in done.stderr
