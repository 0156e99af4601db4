from django.utils import timezone

from queues.models import Account, GroupMapping, Identity, Role
from queues.operations.accounts import accounts
from queues.operations.auth import password_reset, two_step
from tests.access.rows.people.accounts import NEW_PASSWORD
from tests.access.table import ADMIN, EVERYONE, SIGNED_IN, on_site
from tests.access.world import PASSWORD
from tests.operations.auth.authenticator import KEY, code_for

PERSON = "/people/{w.person.id}"
SETTINGS = "/sign-in-settings"


def a_person(w):
    w.person = accounts.add(None, accounts.new_person("someone", PASSWORD), [])


def with_two_step(w):
    a_person(w)
    two_step.turn_on(w.person, PASSWORD, KEY, code_for(KEY))


def a_link(w):
    a_person(w)
    w.link = password_reset.path_from_admin(w.cast["admin"].actor, w.person)


def a_mapping(w):
    w.mapping = GroupMapping.objects.create(group="staff", role=Role.objects.get(name=Role.BASIC))


def a_leaver(w):
    leaver = Account.objects.create(name="leaver", is_active=False, removed_at=timezone.now())
    w.identity = Identity.objects.create(account=leaver, issuer="issuer", subject="1")


ROWS = [
    # With no password given first, no provider and no mail server, these lead nowhere.
    on_site("GET", "/sign-in/code", EVERYONE, 302),
    on_site("POST", "/sign-in/code", EVERYONE, 302, body={"code": "123456"}, changes=False),
    on_site("GET", "/sign-in/oidc", EVERYONE, 404),
    on_site("GET", "/sign-in/oidc/callback", EVERYONE, 404),
    on_site("GET", "/reset", EVERYONE, 404),
    on_site("POST", "/reset", EVERYONE, 404, body={"email": "someone@example.com"}),
    on_site("GET", "{w.link}", EVERYONE, given=a_link),
    on_site("POST", "{w.link}", EVERYONE, 302, body=NEW_PASSWORD, given=a_link),
    on_site("POST", "/reset/{w.person.id}/guess", EVERYONE, 404, body=NEW_PASSWORD, given=a_person),
    on_site("GET", "/account/two-step", SIGNED_IN),
    on_site("POST", "/account/two-step", SIGNED_IN, body={"current_password": PASSWORD, "code": "1"}),
    on_site("GET", f"{PERSON}/reset-link", ADMIN, 302, given=a_person),
    on_site("POST", f"{PERSON}/reset-link", ADMIN, given=a_person),
    on_site("GET", f"{PERSON}/two-step", ADMIN, given=with_two_step),
    on_site("POST", f"{PERSON}/two-step", ADMIN, 302, given=with_two_step),
    on_site("GET", SETTINGS, ADMIN, given=a_mapping),
    on_site("POST", SETTINGS, ADMIN, 302, body={"group": "staff", "role": Role.BASIC}),
    on_site("POST", f"{SETTINGS}/two-step", ADMIN, 302, body={"required": "yes"}),
    on_site("POST", SETTINGS + "/groups/{w.mapping.id}/remove", ADMIN, 302, given=a_mapping),
    on_site("POST", SETTINGS + "/removed/{w.identity.id}/readmit", ADMIN, 302, given=a_leaver),
]
