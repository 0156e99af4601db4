"""What a member's rights cost grows with the site, and never with its queues times its roles or its people."""

from functools import partial

from django.db import connection

from queues.access import authentication, authorization, folders
from queues.models import Account, Approver, Folder, Grant, PoolMember, Queue, Role, Token
from queues.queries import my_work
from queues.queries.health import ownership
from tests.statements import recorded_statements, steps_of

Membership = Account.roles.through


def create(model, numbers, **fields):
    names = [f"{model.__name__.lower()}{number}" for number in numbers]
    return model.objects.bulk_create(model(name=name, name_key=name, **fields) for name in names)


def grow(numbers, owner, member, everyone):
    """For each number a person, a team, a folder and a queue. The member is in every team, and owns nothing."""
    people = create(Account, numbers, kind=Account.Kind.PERSON)
    teams = create(Role, numbers, permissions="use_queues")
    owners = Role.objects.get_or_create(name="owners", name_key="owners", permissions="use_queues")[0]
    Membership.objects.bulk_create(
        [
            *(Membership(account=person, role=role) for person in people for role in (everyone, owners)),
            *(Membership(account=member, role=team) for team in teams),
        ]
    )
    places = create(Folder, numbers)
    queues = Queue.objects.bulk_create(Queue(name=f.name, name_key=f.name, folder=f) for f in places)
    Grant.objects.bulk_create(
        grant
        for queue, team in zip(queues, teams, strict=True)
        for grant in (
            Grant(queue=queue, kind=Grant.Kind.OWNER, account=owner),
            Grant(folder=queue.folder, kind=Grant.Kind.OWNER, role=owners),
            Grant(folder=queue.folder, kind=Grant.Kind.PARTICIPANT, role=team),
            Grant(folder=queue.folder, kind=Grant.Kind.VIEWER, role=everyone),
        )
    )
    for model in (Approver, PoolMember):
        model.objects.bulk_create(model(queue=queue, role=everyone) for queue in queues)


def test_steps_grow_no_faster_than_the_site(admin, make_caller):
    member = make_caller("member")
    everyone = member.account.roles.create(name="everyone", name_key="everyone")
    actor, browser = member.actor, member.browser()

    def visit(path):
        assert browser.get(path).status_code == 200

    reads = {
        "visible queues": lambda: list(authorization.visible_queues(actor)),
        "owned queues": lambda: authorization.owned_queues(actor).exists(),
        "rights": lambda: authorization.rights_on(actor, Queue.objects.values_list("id", flat=True)),
        "token": lambda: authentication.actor_for_token(member.token, "folder0"),
        "visible folders": lambda: list(folders.visible(actor)),
    }
    # Without statistics, PostgreSQL's plans for the joins of a whole page say nothing of those on a real site.
    if connection.vendor == "sqlite":
        reads |= {path: partial(visit, path) for path in ("/overview", "/queues", "/search?q=a", "/folders")}
        reads |= {
            "/api/v1/queues": partial(member.get, "/queues"),
            "may have work": lambda: my_work.people().filter(id=admin.account.id).exists(),
            "no owner": lambda: list(ownership.without_working_owner()),
            "folders with no owner": lambda: list(ownership.folders_without_working_owner()),
            "approvers": lambda: ownership.with_working_approver(list(Queue.objects.values_list("id", flat=True))),
        }
    else:
        # Those of a tiny site mislead most. The lock keeps autovacuum from mending the statistics meanwhile.
        with connection.cursor() as cursor:
            tables = (Account, Membership, Role, Folder, Queue, Grant, Token)
            cursor.execute(f"ANALYZE {', '.join(each._meta.db_table for each in tables)}")
    steps = []
    # Even the smaller site fills a page of the list of queues.
    for numbers in (range(50), range(50, 200)):
        grow(numbers, admin.account, member.account, everyone)
        assert authorization.visible_queues(actor).count() == numbers.stop
        steps.append({name: steps_of(read) for name, read in reads.items()})

    small, large = steps
    # PostgreSQL may change to another plan, so its bound is by the size: a square would be 200 steps for each queue.
    most = {name: 6 * small[name] if connection.vendor == "sqlite" else 50 * 200 for name in reads}
    assert {name: (small[name], large[name]) for name in reads if large[name] > most[name]} == {}


def test_masking_approval_rules_takes_no_statement_for_each_queue(make_queue, bot):
    rule = {"when": "Card = 1", "approvers": {"accounts": ["admin"]}}
    counts = []
    for number in range(3):
        make_queue(f"q{number}", fields=[{"name": "Card", "type": "number", "sensitive": True}], approval=rule)
        with recorded_statements() as statements:
            listed = bot.get("/queues")["results"]
        counts.append(len(statements))
    assert counts[1] == counts[2]
    assert ["1" in each["approval"]["when"] for each in listed] == [False] * 3
