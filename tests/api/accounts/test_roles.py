from functools import partial

import pytest

from queues.models import Account, AuditEvent, GroupMapping, Identity, Role
from tests.operations.accounts.helpers import audited
from tests.operations.accounts.test_races import together

ADMINS = f"/roles/{Role.ADMIN}"


def test_a_role_from_creation_to_deletion(admin, bot, make_caller):
    make_caller("Ana")
    made = admin.post("/roles", {"name": "Team", "permissions": ["monitor"], "members": ["BOT-1", "ana", "Ana"]})
    assert made == admin.get("/roles/team")
    assert (made["built_in"], made["permissions"], made["members"]) == (False, ["monitor"], ["Ana", "bot-1"])
    bot.get("/status")

    change = {"name": "Crew", "permissions": ["monitor", "use_queues"], "members": ["admin", "Ana"]}
    changed = admin.patch("/roles/Team", change)
    assert changed == made | change | {"permissions": ["use_queues", "monitor"]}
    assert audited("role.member_removed") == ("admin", "Crew", {"member": "bot-1"}, None)
    bot.get("/status", expect=403)
    events = AuditEvent.objects.count()
    assert admin.patch("/roles/Crew", change) == changed
    assert AuditEvent.objects.count() == events

    first = admin.get("/roles?limit=3")
    assert admin.get(first["next"].partition("/api/v1")[2]) == {"results": [changed], "next": None}
    admin.delete("/roles/Crew", expect=204)
    assert admin.get("/roles/Crew", expect=404)["code"] == "role_not_found"


def test_a_refused_change_leaves_nothing(admin, bot):
    admin.post("/folders", {"name": "Finance"})
    admin.post("/bots", {"name": "inside", "folder": "Finance"})
    admin.post("/roles", {"name": "Team", "members": ["admin"]})
    before, events = admin.get("/roles"), AuditEvent.objects.count()
    for body, status, at in [
        ({"members": ["bot-1", "nobody\0"]}, 400, "/members/1"),
        ({"add_members": ["bot-1", "inside"]}, 400, "/add_members/1"),
        ({"remove_members": ["admin", "nobody"]}, 400, "/remove_members/1"),
        ({"add_members": ["bot-1"], "remove_members": ["BOT-1"]}, 400, "/remove_members/0"),
        ({"members": [], "add_members": ["bot-1"]}, 400, "/members"),
        ({"permissions": ["fly"]}, 400, "/permissions/0"),
        ({"name": "basic"}, 409, "/name"),
    ]:
        assert admin.patch("/roles/Team", {"name": "Crew"} | body, expect=status)["errors"][0]["pointer"] == at
    assert admin.post("/roles", {"name": "Crew", "members": ["inside"]}, expect=400)["code"] == "folder_bot"
    assert admin.patch(ADMINS, {"permissions": [], "add_members": ["bot-1"]}, expect=409)["code"] == "built_in_role"
    assert admin.delete(ADMINS, expect=409)["code"] == "built_in_role"
    assert admin.patch(ADMINS, {"members": ["bot-1"]}, expect=409)["code"] == "last_admin"
    assert (admin.get("/roles"), AuditEvent.objects.count()) == (before, events)


def test_one_admin_takes_anothers_place_in_one_change(admin, make_caller):
    ana = make_caller("ana")
    same = {key: admin.get(ADMINS)[key] for key in ("name", "permissions")}
    assert admin.patch(ADMINS, same | {"members": ["ana"]})["members"] == ["ana"]
    assert ana.get(ADMINS)["members"] == ["ana"]
    admin.get("/roles/unheard-of", expect=403)


def test_members_from_sign_in_groups(admin, make_caller):
    team = Role.objects.get(id=admin.post("/roles", {"name": "Team"})["id"])
    GroupMapping.objects.create(group="team", role=team)
    for name in ("ana", "bo", "cy"):
        identity = Identity.objects.create(account=make_caller(name, "Team").account, issuer="i", subject=name)
        identity.given_roles.set(identity.account.roles.all())

    def members(**change):
        role = admin.patch("/roles/Team", change)
        return role["members"], role["members_from_groups"]

    assert members(members=[]) == ([], ["ana", "bo", "cy"])
    person = admin.patch("/people/ana", {"roles": ["Basic"]})
    assert (person["roles"], person["roles_from_groups"]) == (["Basic"], ["Team"])
    assert members(add_members=["ana"], remove_members=["bo"]) == (["ana"], ["cy"])
    assert admin.patch("/people/cy", {"add_roles": ["Team"]})["roles"] == ["Basic", "Team"]
    assert not Identity.objects.filter(given_roles=team).exists()
    assert admin.delete("/roles/Team", expect=409)["code"] == "role_mapped"


@pytest.mark.usefixtures("transactional_db")
def test_changes_at_the_same_time_lose_no_member(make_caller):
    admins = [make_caller(f"admin-{n}", Role.ADMIN) for n in range(4)]
    make_caller("leaver", kind=Account.Kind.BOT)
    admins[0].post("/roles", {"name": "Team", "members": ["leaver"]})
    changes = [
        ("/roles/Team", {"add_members": ["admin-0"]}),
        ("/roles/Team", {"add_members": ["admin-1"], "remove_members": ["leaver"]}),
        ("/people/admin-2", {"add_roles": ["Team"]}),
        ("/roles/Team", {"permissions": ["monitor"]}),
    ]
    together(*(partial(admin.patch, *change) for admin, change in zip(admins, changes, strict=True)))
    role = admins[0].get("/roles/Team")
    assert (role["members"], role["permissions"]) == (["admin-0", "admin-1", "admin-2"], ["monitor"])
