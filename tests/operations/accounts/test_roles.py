import pytest

from queues.common.errors import Conflict
from queues.models import Account, AuditEvent, Permission, Role
from queues.operations.accounts import accounts, roles
from tests.operations.accounts.helpers import audited, errors, last_toast, role_names, role_path


def test_a_role_gives_its_members_its_permissions(admin, bot):
    client = admin.browser()
    path = client.post("/roles/new", {"name": "Makers", "permissions": ["create_queues"]}).url
    assert "bot-1" in client.get(f"{path}/candidates", {"member": "BOT"}).text
    assert list(errors(client.post(path, {"member": "nobody"}))) == ["member"]
    client.post(path, {"member": "BOT-1"})
    assert "bot-1" not in client.get(f"{path}/candidates").text
    assert bot.actor.may(Permission.CREATE_QUEUES)

    client.post(f"{path}/edit", {"name": "Makers", "permissions": ["repair_items"]})
    assert bot.actor.permissions == {"use_queues", "view_activity", "repair_items"}
    change = ({"permissions": ["create_queues"]}, {"permissions": ["repair_items"]})
    assert audited("role.changed") == ("admin", "Makers", *change)

    client.post(f"{path}/members/{bot.account.id}/remove")
    assert role_names(bot.account) == {Role.BASIC}


def test_role_names_are_unique_ignoring_case(admin):
    assert list(errors(admin.browser().post("/roles/new", {"name": "BASIC"}))) == ["name"]


@pytest.mark.parametrize("name", [Role.BASIC, Role.QUEUE_ADMIN, Role.ADMIN])
def test_built_in_roles_are_fixed(admin, name):
    before = Role.objects.values().get(name=name)
    assert admin.browser().post(f"{role_path(name)}/edit", {"name": "Other"}).status_code == 409
    assert "built-in" in last_toast(admin.browser().post(f"{role_path(name)}/delete"))
    assert Role.objects.values().get(name=name) == before


def test_a_role_that_is_a_queues_only_owner_stays(admin, queue):
    roles.add_member(admin.actor, roles.create(admin.actor, "Team"), "admin")
    queue.change(owners={"accounts": [], "roles": ["Team"]})
    path = f"{role_path('Team')}/delete"
    assert "only owner of “Invoices”" in last_toast(admin.browser().post(path))
    assert queue.read()["owners"]["roles"] == ["Team"]
    queue.change(owners={"accounts": ["admin"]})
    admin.browser().post(path)
    assert queue.read()["owners"] == {"accounts": ["admin"], "roles": []}


WAYS_TO_STEP_DOWN = {
    "deactivate": lambda me, role: accounts.set_active(me.actor, me.account, False),
    "remove account": lambda me, role: accounts.remove(me.actor, me.account),
    "untick role": lambda me, role: accounts.update(me.actor, me.account, roles=[]),
    "leave role": lambda me, role: roles.remove_member(me.actor, role, me.account),
    "untick permission": lambda me, role: roles.update(me.actor, role, role.name, []),
    "delete role": lambda me, role: roles.delete(me.actor, role),
}


@pytest.mark.parametrize("step_down", WAYS_TO_STEP_DOWN.values(), ids=WAYS_TO_STEP_DOWN)
def test_the_last_manager_cannot_step_down(admin, make_caller, step_down):
    role = roles.create(admin.actor, "Help desk", ["manage_accounts"])
    last = make_caller("last", role.name)
    # Neither a bot nor a deactivated person can take over.
    accounts.create_bot(admin.actor, "admin-bot", [Role.ADMIN])
    accounts.set_active(last.actor, admin.account, False)
    with pytest.raises(Conflict) as refusal:
        step_down(last, role)
    assert refusal.value.code == "last_admin"
    assert last.browser().get("/people").status_code == 200

    accounts.set_active(last.actor, admin.account, True)
    step_down(last, role)
    assert last.browser().get("/people").status_code != 200


def test_stepping_down_leads_home(admin, make_caller):
    make_caller("successor", Role.ADMIN)
    assert admin.browser().post(f"/people/{admin.account.id}", {"name": "admin"}).url == "/"


def test_many_members_join_in_few_statements_and_each_is_audited(admin, django_assert_max_num_queries):
    names = [f"person-{number}" for number in range(200)]
    Account.objects.bulk_create(Account(name=name, name_key=name, kind=Account.Kind.PERSON) for name in names)
    with django_assert_max_num_queries(30):
        roles.create(admin.actor, "Clerks", members=names)
    assert AuditEvent.objects.filter(action="role.member_added", subject="Clerks").count() == 200
    assert audited("role.member_added") == ("admin", "Clerks", None, {"member": "person-99"})
