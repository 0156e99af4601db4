"""The manual against itself and the code: its links lead somewhere, and it leaves no name out."""

import re
from pathlib import Path

from controlroom.cli import COMMANDS
from tests.docs.pages import CHECKOUT

PAGES = [CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *sorted((CHECKOUT / "docs").rglob("*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", (CHECKOUT / page).read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


def links(page):
    """Each relative link, as its file and anchor."""
    for target in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        file, _, anchor = target.partition("#")
        yield (page.parent / file).resolve() if file else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def source(*folders):
    return "\n".join(file.read_text("utf-8") for folder in folders for file in Path(CHECKOUT, folder).rglob("*.py"))


def test_every_link_and_anchor_resolves():
    broken = [
        f"{page.name} -> {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_leads_to_an_index_of_every_page():
    readme, *others = PAGES
    index = CHECKOUT / "docs/README.md"
    assert index in {file for file, _ in links(readme)}
    assert set(others) - {file for file, _ in links(index)} == {index}


def test_every_source_file_that_is_named_exists():
    folders = ("bench", "client", "controlroom", "queues", "tests")
    files = "".join(f"{file.as_posix()}\n" for folder in folders for file in Path(CHECKOUT, folder).rglob("*.py"))
    named = {name for page in PAGES for name in re.findall(r"`([\w/]+\.py)`", prose(page))}
    written_by_the_reader = {"add.py", "bot.py", "load.py", "post.py", "post_invoice.py"}
    assert {name for name in named if f"/{name}\n" not in files} <= written_by_the_reader


def test_configuration_lists_exactly_the_variables_in_the_code():
    code = source("controlroom", "queues", "client/controlroom_client")
    whole = re.findall(r"\bCONTROLROOM_(\w*[A-Z])\b", code)
    # The settings name theirs without the prefix: env.str("NAME") or number(env, "NAME").
    short = re.findall(r'env(?:\.\w+\(|, )"([A-Z0-9_]+)"', source("controlroom"))
    # So does the client.
    read_by_the_client = {"URL", "TOKEN", "WORKER", "CA_FILE"}
    documented = re.findall(r"`CONTROLROOM_(\w+)`", prose("docs/reference/configuration.md"))
    assert set(documented) == {*whole, *short, *read_by_the_client}


def test_install_lists_every_command():
    table = prose("docs/getting-started/install.md").partition("| Command | Does |")[2].partition("\n\n")[0]
    first_cells = "".join(re.findall(r"^\|([^|]+)", table, re.MULTILINE))
    assert set(re.findall(r"`(\w+)", first_cells)) == set(COMMANDS)


def test_the_api_page_lists_exactly_the_endpoints(client):
    listed = set()
    for calls, endings in re.findall(
        r"^\|(.+?)\|(.*?)\|", prose("docs/reference/api.md").split("## Every endpoint")[1], re.M
    ):
        for methods, path in re.findall(r"`([A-Z, ]+) (/\S+)`", calls):
            paths = {path.replace("…", ending) for ending in re.findall(r"`(\S+)`", endings)} or {path}
            listed |= {(method, f"/api/v1{each}") for method in methods.lower().split(", ") for each in paths}
    schema = client.get("/api/v1/schema").json()["paths"]
    outside_the_schema = {("get", "/api/v1/metrics")}
    assert listed == {(method, path) for path in schema for method in schema[path]} | outside_the_schema


def documented_error_codes():
    cells = "".join(re.findall(r"^\| \d{3} \|([^|]+)", prose("docs/reference/errors.md"), re.MULTILINE))
    return set(re.findall(r"`(\w+)`", cells))


def test_every_documented_error_code_exists():
    in_the_code = set(re.findall(r'"(\w+)"', source("queues")))
    assert documented_error_codes() - in_the_code == {"method_not_allowed"}  # This one is DRF's.


def test_every_error_code_of_the_api_is_documented():
    def raised_in(folder):
        return set(re.findall(r'\bcode ?= ?"(\w+)"', source(folder)))

    of_signing_in = raised_in("queues/operations/auth")
    of_other_pages = {"moved_on", "published_meanwhile", "queue_has_items", "setup_closed"}
    assert raised_in("queues") - of_signing_in - documented_error_codes() == of_other_pages
