import sys

import httpx
import pytest
import trustme

from queues.common import limits
from tests.live.installation import ADMIN, PASSWORD, Installation
from tests.live.server import Server
from tests.live.tls import send_sign_in, tls_proxy, trusting

pytestmark = pytest.mark.any_database

NAME = "rpa.example.test"
AUTHORITY = trustme.CA()


@pytest.fixture(scope="module")
def site(tmp_path_factory, template_installation):
    with (
        Installation(tmp_path_factory.mktemp("proxied"), template=template_installation) as installation,
        tls_proxy(AUTHORITY.issue_cert(NAME, "127.0.0.1")) as proxy,
    ):
        public_url = f"https://{NAME}:{proxy.server_port}"
        with Server(installation, "--workers", "1", "--no-background", CONTROLROOM_PUBLIC_URL=public_url) as server:
            proxy.upstream, server.public_url, server.proxy_port = server.port, public_url, proxy.server_port
            yield server
    assert "Traceback" not in server.log, server.log


def visitor(site, address="127.0.0.1"):
    """It connects to the proxy's address and asks for the public name, so that no name has to be resolved."""
    transport = httpx.HTTPTransport(verify=trusting(AUTHORITY), local_address=address)
    headers = {"Host": f"{NAME}:{site.proxy_port}"}
    client = httpx.Client(
        base_url=f"https://127.0.0.1:{site.proxy_port}", transport=transport, headers=headers, timeout=60
    )
    site.clients.append(client)
    return client


def test_one_setting_makes_cookies_csrf_hsts_and_links_right(site):
    browser = visitor(site)
    assert send_sign_in(browser, "https://stranger.example", ADMIN, PASSWORD).status_code == 403
    onward = f"{site.public_url}/queues"
    signed_in = send_sign_in(browser, site.public_url, ADMIN, PASSWORD, f"/sign-in?next={onward}")
    assert (signed_in.status_code, signed_in.headers["Location"]) == (302, onward)
    assert {cookie.name: cookie.secure for cookie in browser.cookies.jar} == dict.fromkeys(
        ["csrftoken", "sessionid", "known_browser"], True
    )
    assert signed_in.headers["Strict-Transport-Security"].startswith(f"max-age={limits.YEAR_SECONDS}")

    api = site.api()
    first, _second = (api.post("/queues", json={"name": name}).json() for name in "AB")
    assert api.get("/queues?limit=1").json()["next"].startswith(f"{site.public_url}/api/v1/queues?")
    assert f"{site.public_url}/api/v1/queues/A/items" in browser.get(f"/queues/{first['id']}").text


def test_plain_http_gets_health_checks_and_no_page(site):
    plain = site.client()
    assert [plain.get(path).text for path in ("/healthz", "/readyz")] == ["ok\n", "ready\n"]
    for headers in ({}, {"X-Forwarded-Proto": "http", "X-Forwarded-For": "192.0.2.1"}):
        assert plain.get("/sign-in", headers=headers).headers["Location"] == f"{site.public_url}/sign-in"


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS has one loopback address")
def test_guesses_are_counted_by_the_real_address_whatever_the_client_claims(site):
    def guess(client, password, claim):
        return send_sign_in(client, site.public_url, ADMIN, password, **{"X-Forwarded-For": claim}).status_code

    guesser = visitor(site, "127.0.0.2")
    for number in range(limits.GUESSES_PER_NAME_AND_SOURCE):
        assert guess(guesser, "wrong", f"192.0.2.{number}") == 200
    assert guess(guesser, PASSWORD, "192.0.2.99") == 429
    assert guess(visitor(site, "127.0.0.3"), PASSWORD, "127.0.0.2") == 302


def test_the_deployment_check_is_clean(site):
    done = site.installation.run("check", "--deploy", "--fail-level", "WARNING", CONTROLROOM_PUBLIC_URL=site.public_url)
    assert "no issues" in done.stdout
