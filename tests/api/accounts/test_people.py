from queues.models import Account, AuditEvent, Authenticator, Role
from queues.operations.auth import two_step
from tests.operations.accounts.helpers import NEW_PASSWORD, api_status, is_signed_in, sign_in, visitor

PASSWORD = {"password": NEW_PASSWORD["password"]}


def can_sign_in(name, password):
    browser = visitor()
    sign_in(browser, name, password)
    return is_signed_in(browser)


def test_a_person_from_creation_to_removal(admin, bot):
    made = admin.post("/people", {"name": "Ana", "email": "ana@example.com", "roles": [Role.QUEUE_ADMIN], **PASSWORD})
    assert made == {
        "id": made["id"],
        "name": "Ana",
        "email": "ana@example.com",
        "active": True,
        "roles": [Role.QUEUE_ADMIN, Role.BASIC],
        "roles_from_groups": [],
        "has_password": True,
        "single_sign_on": False,
        "two_step": False,
        "created_at": made["created_at"],
        "last_sign_in_at": None,
    }
    assert admin.get("/people")["results"] == [admin.get("/people/admin"), made]
    assert can_sign_in("ana", PASSWORD["password"])
    admin.post("/people/ana/password", {"password": "green teapot 7"}, expect=204)
    assert can_sign_in("ana", "green teapot 7")

    change = {"name": "Anna", "email": "", "active": False, "roles": []}
    assert admin.patch("/people/ANA", change).items() >= change.items()
    assert not can_sign_in("anna", "green teapot 7")
    admin.delete("/people/Anna", expect=204)
    for name in ("Anna", "bot-1"):
        assert admin.get(f"/people/{name}", expect=404)["code"] == "account_not_found"


def test_an_invited_admin_counts_once_they_have_a_password(admin):
    assert not admin.post("/people", {"name": "ana", "roles": [Role.ADMIN]})["has_password"]
    assert admin.delete("/people/admin", expect=409)["code"] == "last_admin"
    link = admin.post("/people/ana/reset-link")["url"]
    assert visitor().post(link, NEW_PASSWORD).status_code == 302
    assert can_sign_in("ana", PASSWORD["password"])
    assert not admin.patch("/people/admin", {"roles": [], "active": False})["active"]


def test_a_refused_change_leaves_nothing(admin, bot):
    before, events = admin.get("/people"), AuditEvent.objects.count()
    for body, status, code in [
        ({"active": False}, 409, "last_admin"),
        ({"remove_roles": [Role.ADMIN]}, 409, "last_admin"),
        ({"name": "BOT-1"}, 409, "name_taken"),
        ({"email": "no address"}, 400, "invalid"),
        ({"add_roles": ["Nobody's"]}, 400, "invalid"),
        (PASSWORD, 400, "invalid"),
    ]:
        assert admin.patch("/people/admin", {"name": "boss"} | body, expect=status)["code"] == code
    assert admin.post("/people", {"name": "ana", "password": ""}, expect=400)["errors"][0]["pointer"] == "/password"
    assert admin.post("/people/admin/password", PASSWORD, expect=409)["code"] == "own_account"
    assert admin.post("/people/admin/reset-link", expect=409)["code"] == "own_account"
    assert (admin.get("/people"), AuditEvent.objects.count()) == (before, events)


def test_a_bot_manages_roles_and_people_but_not_how_they_sign_in(admin, make_caller):
    admin.post("/roles", {"name": "Pipeline", "permissions": ["manage_accounts"]})
    pipeline = make_caller("pipeline", "Pipeline", kind=Account.Kind.BOT)
    pipeline.post("/people", {"name": "ana", "email": "ana@example.com"})
    pipeline.post("/roles", {"name": "Team", "members": ["ana"]})
    assert pipeline.patch("/people/ana", {"email": "ana@example.com", "active": False})["roles"] == ["Basic", "Team"]
    for method, path, body in [
        ("POST", "/people", {"name": "bo", **PASSWORD}),
        ("POST", "/people/admin/password", PASSWORD),
        ("POST", "/people/admin/reset-link", None),
        ("PATCH", "/people/admin", {"email": "other@example.com"}),
    ]:
        assert pipeline.call(method, path, body, expect=403)["code"] == "person_required"


def _assert_definitions_have_no_roles(caller):
    exported = caller.get("/definitions")
    assert exported["roles"] == [] and "roles" not in exported["complete"] and "Roles" in exported["left_out"][0]
    for role in ({"name": "Clerks"}, {"name": "New"}, {"name": Role.ADMIN, "members": ["admin", "bot-1"]}):
        caller.post("/definitions/apply", {"definitions": {"roles": [role]}}, expect=403)


def test_definitions_are_no_way_round_the_guards_on_roles(admin, bot, queue):
    admin.post("/roles", {"name": "Clerks"})
    admin.patch(f"/bots/{bot.account.id}", {"add_roles": [Role.ADMIN]})
    queue.add("Ada")
    assert bot.get("/definitions")["roles"]
    token = bot.post(f"{queue.path}/runs", {"worker": "vm-1"})["token"]
    bot.http.defaults["HTTP_AUTHORIZATION"] = f"Bearer {token}"
    _assert_definitions_have_no_roles(bot)
    two_step.require(admin.actor, True)
    _assert_definitions_have_no_roles(admin)


def test_a_token_is_no_way_round_required_two_step_sign_in(admin, make_caller):
    pipeline = make_caller("pipeline", Role.ADMIN, kind=Account.Kind.BOT)
    one = f"/bots/{pipeline.account.id}"
    two_step.require(admin.actor, True)
    calls = [("POST", path, {"name": "new"}) for path in ("/roles", "/people", "/bots")]
    calls += [("PATCH", one, {}), ("POST", f"{one}/tokens", {}), ("GET", f"{one}/tokens"), ("GET", one)]
    for call in (*calls, ("DELETE", f"{one}/tokens/{pipeline.account.tokens.get().id}"), ("DELETE", one)):
        assert admin.call(*call, expect=403)["code"] == "two_step_required"
    admin.get("/queues")
    pipeline.get("/roles")
    Authenticator.objects.create(account=admin.account, type=Authenticator.Type.TOTP, data={})
    assert admin.get("/people/admin")["two_step"]


def test_a_runs_token_manages_nothing(admin, bot, queue):
    admin.patch(f"/bots/{bot.account.id}", {"add_roles": [Role.ADMIN]})
    queue.add("Ada")
    headers = {"Authorization": f"Bearer {bot.post(f'{queue.path}/runs', {'worker': 'vm-1'})['token']}"}
    refusal = visitor().post("/api/v1/roles", {"name": "Team"}, "application/json", headers=headers)
    assert refusal.json()["code"] == "run_token"
    assert visitor().delete(f"/api/v1/bots/{bot.account.id}", headers=headers).json()["code"] == "run_token"


def test_revoking_a_persons_token(admin, make_caller):
    ana = make_caller("ana")
    (token,) = admin.get("/people/ana/tokens")["results"]
    admin.delete(f"/people/admin/tokens/{token['id']}", expect=404)
    admin.delete(f"/people/ana/tokens/{token['id']}", expect=204)
    assert api_status(ana.token) == 401


def test_changing_a_bot(admin, bot):
    one = f"/bots/{bot.account.id}"
    change = {"name": "loader", "active": False, "roles": [Role.QUEUE_ADMIN]}
    assert admin.patch(one, change) == admin.get(one) == {"id": bot.account.id, "folder": None, **change}
    assert api_status(bot.token) == 401
    admin.post("/folders", {"name": "Finance"})
    inside = admin.post("/bots", {"name": "inside", "folder": "Finance"})["id"]
    assert admin.patch(f"/bots/{inside}", {"add_roles": [Role.ADMIN]}, expect=400)["code"] == "folder_bot"
    admin.patch(f"/bots/{admin.account.id}", {}, expect=404)
