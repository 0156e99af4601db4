from tests.access.rows.people.accounts import NEW_PASSWORD, a_role, founders_token
from tests.access.rows.people.folders import API_BOT, a_bot
from tests.access.table import ADMIN, API, FOLDER_OWNERS, on_site

ROLE, PERSON = f"{API}/roles/Team", API + "/people/{w.founder.name}"


def a_person(w):
    w.cast["admin"].post("/people", {"name": "someone"})


ROWS = [
    on_site("GET", f"{API}/roles", ADMIN),
    on_site("POST", f"{API}/roles", ADMIN, 201, body={"name": "Team"}),
    on_site("GET", ROLE, ADMIN, given=a_role),
    on_site("PATCH", ROLE, ADMIN, given=a_role, body={"add_members": ["outsider"]}),
    on_site("DELETE", ROLE, ADMIN, 204, given=a_role),
    on_site("GET", f"{API}/people", ADMIN),
    on_site("POST", f"{API}/people", ADMIN, 201, body={"name": "someone"}),
    on_site("GET", PERSON, ADMIN),
    on_site("PATCH", PERSON, ADMIN, body={"name": "renamed"}),
    on_site("DELETE", f"{API}/people/someone", ADMIN, 204, given=a_person),
    on_site("POST", f"{PERSON}/password", ADMIN, 204, body={"password": NEW_PASSWORD["password"]}),
    on_site("POST", f"{PERSON}/reset-link", ADMIN, 201),
    on_site("GET", f"{PERSON}/tokens", ADMIN),
    on_site("DELETE", PERSON + "/tokens/{w.token.id}", ADMIN, 204, given=founders_token),
    on_site("GET", API_BOT, FOLDER_OWNERS, given=a_bot),
    on_site("PATCH", API_BOT, ADMIN, given=a_bot, body={"active": False}),
]
