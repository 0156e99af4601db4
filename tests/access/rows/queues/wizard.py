from bs4 import BeautifulSoup

from queues.web.wizard.steps import ORDER, TABS
from tests.access.situations import sensitive_field_removed
from tests.access.table import ADDERS, FOLDER_OWNERS, OWNERS, SIGNED_IN, on_queue, on_site

QUEUE, DRAFT, SHARED = (f"/queues/{{w.{name}.id}}" for name in ("queue", "draft", "shared"))
TYPED_ITEM = {"item": "row", "item.Name": "Ken"}


def general_step(w):
    """The form as a browser sends it when only the name has been typed."""
    form = BeautifulSoup(w.founder.browser().get("/queues/new").text, "html.parser").select_one("main form")
    entries = form.select("input:not([type=radio], [type=checkbox], template *), input[checked]:not(template *)")
    choices = {each["name"]: each.select_one("[selected]") or each.option for each in form.select("select[name]")}
    sent = {each["name"]: each for each in entries if each.get("name")} | choices
    return {name: each.get("value", "") for name, each in sent.items()} | {"name": "New", "folder": w.folder["id"]}


def outsider_ticked(w):
    return {"members": f"a{w.cast['outsider'].account.id}"}


ROWS = [
    on_site("GET", "/queues/new", FOLDER_OWNERS),
    on_site("POST", "/queues/new", FOLDER_OWNERS, 302, body=general_step),
    on_queue("GET", f"{DRAFT}/edit", OWNERS, 302),
    *(on_queue("GET", f"{DRAFT}/edit/{step}", OWNERS) for step in ORDER),
    *(on_queue("GET", f"{QUEUE}/edit/{step}", OWNERS) for step in TABS),
    *(on_site("GET", f"{SHARED}/edit/{step}", SIGNED_IN) for step in ("general", "structure")),
    on_queue("POST", f"{QUEUE}/edit/consumers", OWNERS, 302, body=outsider_ticked),
    on_queue("POST", f"{DRAFT}/edit/items", OWNERS, 302, body=TYPED_ITEM),
    on_queue("POST", f"{DRAFT}/edit/review", OWNERS, 302, body={"go": "publish"}),
    on_queue("POST", f"{DRAFT}/create-bot", FOLDER_OWNERS, body={"bot-name": "bot-1"}),
    on_queue("GET", f"{QUEUE}/add", ADDERS),
    on_queue("POST", f"{QUEUE}/add", ADDERS, 302, body=TYPED_ITEM),
    on_queue("GET", f"{QUEUE}/unmark?field=IBAN", OWNERS, given=sensitive_field_removed),
    on_queue("POST", f"{QUEUE}/unmark", OWNERS, 302, body={"field": "IBAN"}, given=sensitive_field_removed),
    on_queue("GET", f"{QUEUE}/delete", OWNERS),
    on_site("GET", f"{SHARED}/delete", SIGNED_IN),
    on_queue("POST", f"{DRAFT}/delete", OWNERS, 302),
]
