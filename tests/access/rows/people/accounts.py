from queues.models import Account, Identity
from queues.operations.accounts import accounts, roles, tokens
from tests.access.table import ADMIN, API, SIGNED_IN, on_site
from tests.access.world import PASSWORD

NEW_PASSWORD = {"password": "blue kettle 42", "password_again": "blue kettle 42"}
ROLE = "/roles/{w.role.id}"


def founders_token(w):
    w.token = w.founder.account.tokens.get()


def a_role(w):
    w.role = roles.create(w.cast["admin"].actor, "Team")
    w.founder.account.roles.add(w.role)


def a_role_from_a_group(w):
    a_role(w)
    Identity.objects.create(account=w.founder.account, issuer="https://id.test", subject="1").given_roles.add(w.role)


def account_rows(folder, kind):
    one = f"/{folder}/{{w.account.id}}"

    def active(w):
        w.account = accounts.add(None, Account(name="someone", kind=kind), [])
        tokens.issue(None, w.account)
        w.token = w.account.tokens.get()

    def inactive(w):
        active(w)
        accounts.set_active(w.cast["admin"].actor, w.account, False)

    return [
        on_site("GET", f"/{folder}", ADMIN),
        on_site("GET", f"/{folder}/new", ADMIN),
        on_site("GET", one, ADMIN, given=active),
        on_site("POST", one, ADMIN, 302, given=active, body={"name": "renamed"}),
        on_site("POST", f"{one}/activate", ADMIN, 302, given=inactive),
        on_site("POST", f"{one}/deactivate", ADMIN, 302, given=active),
        on_site("POST", f"{one}/remove", ADMIN, 302, given=active),
        on_site("GET", f"{one}/tokens", ADMIN, given=active),
        on_site("POST", f"{one}/tokens", ADMIN, given=active),
        on_site("POST", one + "/tokens/{w.token.id}/revoke", ADMIN, 302, given=active),
    ]


ROWS = [
    on_site("POST", "/people/{w.founder.account.id}/roles/{w.role.id}/keep", ADMIN, 302, given=a_role_from_a_group),
    on_site("GET", "/account", SIGNED_IN),
    on_site("GET", "/account/password", SIGNED_IN),
    on_site("POST", "/account/password", SIGNED_IN, 302, body={"current_password": PASSWORD, **NEW_PASSWORD}),
    on_site("GET", "/account/tokens", SIGNED_IN),
    on_site("POST", "/account/tokens", SIGNED_IN),
    on_site("POST", "/account/tokens/{w.own_token.id}/revoke", SIGNED_IN, 302),
    on_site("POST", "/account/tokens/{w.token.id}/revoke", (), refusal=404, given=founders_token),
    *account_rows("people", Account.Kind.PERSON),
    on_site("POST", "/people/new", ADMIN, 302, body={"name": "someone", **NEW_PASSWORD}),
    on_site("GET", "/people/{w.founder.account.id}/password", ADMIN),
    on_site("POST", "/people/{w.founder.account.id}/password", ADMIN, 302, body=NEW_PASSWORD),
    *account_rows("bots", Account.Kind.BOT),
    on_site("POST", "/bots/new", ADMIN, body={"name": "bot-1"}),
    on_site("POST", f"{API}/bots", ADMIN, 201, body={"name": "bot-1"}),
    on_site("GET", "/roles", ADMIN),
    on_site("GET", "/roles/new", ADMIN),
    on_site("POST", "/roles/new", ADMIN, 302, body={"name": "Team"}),
    on_site("GET", ROLE, ADMIN, given=a_role),
    on_site("POST", ROLE, ADMIN, 302, given=a_role, body={"member": "outsider"}),
    on_site("GET", f"{ROLE}/edit", ADMIN, given=a_role),
    on_site("POST", f"{ROLE}/edit", ADMIN, 302, given=a_role, body={"name": "Crew"}),
    on_site("POST", f"{ROLE}/delete", ADMIN, 302, given=a_role),
    on_site("GET", f"{ROLE}/candidates", ADMIN, given=a_role),
    on_site("POST", ROLE + "/members/{w.founder.account.id}/remove", ADMIN, 302, given=a_role),
    on_site("GET", "/settings", ADMIN),
    on_site("POST", "/settings", ADMIN, 302, body={"time_zone": "Asia/Tokyo"}),
    on_site("GET", f"{API}/audit", ADMIN),
]
