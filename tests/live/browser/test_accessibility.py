"""axe-core on every kind of page that the demo links to, in both themes and at phone width."""

import os
import sqlite3
from contextlib import closing
from urllib.parse import urldefrag, urlsplit
from zlib import crc32

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from django.urls import resolve

from tests.live.demo import Demo
from tests.live.installation import PASSWORD

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 360, "height": 740}
WCAG_AA = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]}
COLOURS = ["color-contrast", "link-in-text-block"]
LAYOUT = ["target-size", "scrollable-region-focusable", "button-name", "link-name", "label"]
VIEWS = {
    "light": (DESKTOP, "light", WCAG_AA),
    "dark": (DESKTOP, "dark", {"runOnly": {"type": "rule", "values": COLOURS}}),
    "phone": (PHONE, "dark", {"runOnly": {"type": "rule", "values": LAYOUT}}),
}
# Live pages rest in a hidden tab, so nothing moves while axe measures it.
HOLD_STILL = "Object.defineProperty(document, 'hidden', {value: true});"
# The rows of a long table are alike, as is the frame of every page, and axe would spend most of its time on them.
LATER_ROWS = ["tbody tr:nth-child(n+6)", "option:nth-child(n+6)"]
FRAME = [".topbar", ".sidebar"]
AXE = """async ([exclude, options]) => {
  // Which control a floating bar half covers depends on the scroll position, so it is measured in its own place.
  for (const bar of document.querySelectorAll('.wizard-buttons')) bar.style.position = 'static';
  const {violations} = await axe.run({exclude}, {...options, resultTypes: ['violations'], preload: false});
  const found = violations.map(({id, nodes: [node]}) => `${id} at ${node.target}: ${node.failureSummary}`);
  for (const label of document.querySelectorAll('.field-label:not(.visually-hidden)')) {
    const spills = label.checkVisibility() && label.scrollWidth > label.clientWidth + 1;
    if (spills) found.push(`“${label.innerText}” is wider than its field`);
  }
  const {scrollWidth, clientWidth} = document.documentElement;
  return scrollWidth > clientWidth ? [...found, `${scrollWidth - clientWidth} px too wide`] : found;
}"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Demo(tmp_path_factory.mktemp("demo")) as demo:
        yield demo


@pytest.fixture
def page(new_page):
    page = new_page(reduced_motion="reduce")
    page.add_init_script(HOLD_STILL)
    return page


def faults(page, what="", *, with_frame=False, views=VIEWS):
    page.wait_for_function("() => !document.querySelector('.htmx-request')")
    page.evaluate(f"() => {{ {AXE_SCRIPT}\n }}")
    found = []
    for name, (size, scheme, options) in views.items():
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        for fault in page.evaluate(AXE, [LATER_ROWS if with_frame else LATER_ROWS + FRAME, options]):
            found.append(f"{what or urlsplit(page.url).path} ({name}): {fault}")
    page.set_viewport_size(DESKTOP)
    return found


def visit(page, url, status=200, views=VIEWS):
    response = page.goto(url)
    assert response.status == status, url
    assert "default-src 'none'" in response.headers["content-security-policy"]
    return faults(page, views=views)


def linked_pages(page, server):
    urls = page.locator("a[href]:not([download])").evaluate_all("links => links.map(link => link.href)")
    return [
        urldefrag(url).url for url in urls if url.startswith(server.url) and not urlsplit(url).path.startswith("/api/")
    ]


def kind_of(url):
    """Two queues' pages are of one kind, and two steps of the wizard are not."""
    match = resolve(urlsplit(url).path)
    return match.route, match.kwargs.get("step")


def views_of(kind):
    """With TEST_ONE_THEME, every rule is still checked, but in only one theme: always the same for a kind of page."""
    if not os.environ.get("TEST_ONE_THEME"):
        return VIEWS
    theme = ("light", "dark")[crc32(repr(kind).encode()) % 2]
    return {theme: (DESKTOP, theme, WCAG_AA), "phone": VIEWS["phone"]}


def test_every_kind_of_page(server, page):
    server.sign_in(page)
    waiting, seen, found = [page.url], set(), []
    while waiting:
        url = waiting.pop(0)
        if kind_of(url) in seen:
            continue
        seen.add(kind_of(url))
        is_export = urlsplit(url).path.endswith((".csv", ".xlsx"))
        if not is_export and page.request.get(url).headers["content-type"].startswith("text/html"):
            found += visit(page, url, views=views_of(kind_of(url)))
            waiting += linked_pages(page, server)
    assert not found, "\n".join(found)
    assert len(seen) > 25


def test_items_that_need_a_person(server, page):
    server.sign_in(page)
    with closing(sqlite3.connect(server.database)) as database:
        [(unknown,)] = database.execute("SELECT min(item_id) FROM queues_openitem WHERE state = 'unknown'")
        [(failed,)] = database.execute("SELECT min(item_id) FROM queues_attempt WHERE outcome = 'exception'")
    found = visit(page, f"/items/{unknown}") + visit(page, f"/items/{failed}")
    assert not found, "\n".join(found)


def test_the_wizard(server, page):
    server.sign_in(page)
    page.goto("/queues")
    page.get_by_role("link", name="Create queue").click()
    page.get_by_label("Name", exact=True).fill("Refunds")
    found = []
    for step in range(2, 8):
        page.get_by_role("button", name="Next", exact=True).click()
        page.locator(f".stepper li:nth-child({step})[aria-current]").wait_for()
        page.wait_for_load_state()
        found += faults(page)
    assert not found, "\n".join(found)


def test_search_the_menus_and_the_help(server, page):
    server.sign_in(page)
    page.locator("#site-search").fill("joao")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    found = faults(page, with_frame=True)
    page.locator(".topbar summary").click()
    found += faults(page, "The account menu", with_frame=True)
    page.get_by_role("button", name="Keyboard shortcuts").click()
    found += faults(page, "The shortcuts")
    assert not found, "\n".join(found)


def test_signing_in_and_being_refused(server, page):
    found = visit(page, "/") + visit(page, "/nowhere", 404)
    server.sign_in(page)
    found += visit(page, "/nowhere", 404)
    page.goto("/people/new")
    page.get_by_label("Name", exact=True).fill("visitor")
    for field in page.locator("input[type=password]").all():
        field.fill(PASSWORD)
    with page.expect_navigation():
        field.press("Enter")
    page.context.clear_cookies()
    server.sign_in(page, "visitor", PASSWORD)
    found += faults(page, "The start page with no queues") + visit(page, "/people", 403)
    assert not found, "\n".join(found)


# A table that is gone looks like an outage, and a time that is no time like a fault of the program.
@pytest.mark.parametrize(
    ("status", "damage", "repair"),
    [
        (503, "ALTER TABLE django_session RENAME TO mislaid", "ALTER TABLE mislaid RENAME TO django_session"),
        (500, "UPDATE django_session SET expire_date = '9999-99-99 00:00:00'", "DELETE FROM django_session"),
    ],
    ids=["outage", "fault"],
)
def test_the_pages_for_server_errors(server, browser, status, damage, repair):
    # Not `page`, for which the console's report of the 500 would be a failure.
    with browser.new_context(base_url=server.url) as context, closing(sqlite3.connect(server.database, 60)) as database:
        page = context.new_page()
        page.emulate_media(reduced_motion="reduce")
        server.sign_in(page)
        database.executescript(damage)
        try:
            found = visit(page, "/", status)
        finally:
            database.executescript(repair)
    assert not found, "\n".join(found)
