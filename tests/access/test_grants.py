import random

import pytest

from queues.access import authorization, grants, role_members
from queues.access.authorization import Right
from queues.common.errors import NotFound
from queues.models import Account, Folder, Grant, Permission, Queue, Role

LISTS = {
    Right.SEE: authorization.visible_queues,
    Right.ADD: authorization.queues_to_add_to,
    Right.MANAGE: authorization.owned_queues,
}
PERMISSIONS = [Permission.USE_QUEUES, Permission.USE_QUEUES, Permission.ADMINISTER_QUEUES, Permission.REPAIR_ITEMS]


def rights_on_one(actor, queue_id):
    try:
        return authorization.queue_by_id(actor, queue_id).rights
    except NotFound:
        return frozenset()


@pytest.mark.parametrize("seed", range(3))
def test_every_way_of_reading_grants_agrees(make_queue, seed):
    chance = random.Random(seed)
    queue_ids = [make_queue(f"q{number}").id for number in range(4)]
    roles = [Role.objects.create(name=f"r{n}", name_key=f"r{n}", permissions=p) for n, p in enumerate(PERMISSIONS)]
    accounts = [Account.objects.create(name=f"a{n}", name_key=f"a{n}", kind=Account.Kind.BOT) for n in range(6)]
    for account in accounts:
        account.roles.set(chance.sample(roles[: chance.choice([2, 4])], chance.randint(0, 2)))
    Grant.objects.all().delete()
    folders = {
        Folder.objects.create(name=f"f{n}").id: held for n, held in enumerate([queue_ids[:2], [], queue_ids[2:3]])
    }
    for folder_id, held in folders.items():
        Queue.objects.filter(id__in=held).update(folder=folder_id)
    scopes = [
        *(({"queue_id": each}, [each]) for each in queue_ids),
        *(({"folder_id": f}, q) for f, q in folders.items()),
    ]
    expected = set()
    for _ in range(20):
        (scope, reached), kind = chance.choice(scopes), chance.choice(Grant.Kind.values)
        holder = chance.choice([*roles, *accounts])
        is_role = holder in roles
        Grant.objects.get_or_create(kind=kind, **scope, **{"role" if is_role else "account": holder})
        holders = holder.accounts.all() if is_role else [holder]
        expected |= {(queue_id, kind, each.id) for each in holders for queue_id in reached}

    for among in (queue_ids, queue_ids[1:]):
        rows = [grants.held(kind, among).values_list("on_queue", "kind", "holder") for kind in Grant.Kind.values]
        found = {row for some in rows for row in some if row[2]}
        assert found == {row for row in expected if row[0] in among}
    assert expected == {
        (queue_id, kind, account.id)
        for queue_id in queue_ids
        for kind in Grant.Kind.values
        for account in grants.holders([queue_id], kind)
    }
    assert expected == {
        (queue.id, kind, account.id)
        for account in accounts
        for kind in Grant.Kind.values
        for queue in Queue.objects.filter(grants.reach_queue(account.id, [kind]))
    }
    for account in accounts:
        own = Grant.objects.filter(role_members.names_any(Account.objects.filter(id=account.id)))
        assert {queue.id for queue in grants.queues_under(own)} == {row[0] for row in expected if row[2] == account.id}
    for actor in map(authorization.actor_for, accounts):
        rights = {queue_id: rights_on_one(actor, queue_id) for queue_id in queue_ids}
        assert authorization.rights_on(actor, queue_ids) == rights
        for right, listed in LISTS.items():
            assert {queue.id for queue in listed(actor)} == {each for each in rights if right in rights[each]}
