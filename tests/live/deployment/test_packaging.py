"""Installed away from the checkout, the command serves its pages and static files."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.live.installation import Installation
from tests.live.server import Server

pytestmark = pytest.mark.packaging
CHECKOUT = Path(__file__).parents[3]


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """One new environment for both installs, since most of the time goes on the dependencies."""
    folder = tmp_path_factory.mktemp("environment")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    return folder / ("Scripts" if sys.platform == "win32" else "bin")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_serve_works_when_installed_from(source, programs, tmp_path):
    def pip(*arguments):
        subprocess.run([programs / "pip", "--quiet", *arguments], check=True, cwd=tmp_path)

    pip("uninstall", "--yes", "controlroom")
    if source == "wheel":
        pip("wheel", "--no-deps", CHECKOUT)
    requirement = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{CHECKOUT.as_uri()}"
    pip("install", "--constraint", CHECKOUT / "constraints.txt", requirement)

    with Installation(tmp_path, command=[programs / "controlroom"]) as installation:
        installation.env.pop("PYTHONPATH", None)
        with Server(installation) as server:
            client = server.client()
            page = client.get(server.setup_link).raise_for_status().text
            assets = re.findall(r'"(/static/[^"]+)"', page)
            assert any(".css" in asset for asset in assets)
            assert any(".js" in asset for asset in assets)
            for asset in assets:
                assert client.get(asset).raise_for_status().content
            installation.with_admin()
            assert server.api().post("/queues", json={"name": "Q"}).status_code == 201
    assert "Traceback" not in server.log


@pytest.mark.parametrize(
    "source", [CHECKOUT / "client", f"git+{CHECKOUT.as_uri()}#subdirectory=client"], ids=["path", "git"]
)
def test_the_client_installs_by_itself_with_its_types_and_command(source, tmp_path):
    install = ["install", "--quiet", "--constraint", CHECKOUT / "constraints.txt", "--target", tmp_path, source]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    assert (tmp_path / "controlroom_client" / "py.typed").exists()
    assert not (tmp_path / "django").exists()
    # -S leaves out this environment's own packages.
    command = [sys.executable, "-S", "-m", "controlroom_client", "--help"]
    assert "controlroom-bot" in subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout
