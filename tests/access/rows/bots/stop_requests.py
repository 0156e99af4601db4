from queues.common import clock
from queues.models import Account, KnownWorker
from tests.access.table import API, OWNERS, on_queue


def bot_of_one_queue(w):
    bot = Account.objects.create(name="classified-bot", kind=Account.Kind.BOT)
    w.queue.change(consumers={"accounts": ["consumer", bot.name]})
    w.bot = bot.id


def stopped(w):
    bot_of_one_queue(w)
    w.founder.post(f"/bots/{w.bot}/stop")


def worked(w):
    bot_of_one_queue(w)
    KnownWorker.objects.create(
        queue_id=w.queue.id, account_id=w.bot, worker="", first_worked_at=clock.now(), worked_at=clock.now()
    )


def retired(w):
    return {**ticked(w), "works": "retired"}


def ticked(w):
    return {"queues": [w.queue.id]}


ROWS = [
    on_queue("GET", "/bot-status/{w.bot}/stop", OWNERS, given=bot_of_one_queue),
    on_queue("POST", "/bot-status/{w.bot}/stop", OWNERS, 302, body=ticked, given=bot_of_one_queue),
    on_queue("GET", "/bot-status/{w.bot}/resume", OWNERS, given=stopped),
    on_queue("POST", "/bot-status/{w.bot}/resume", OWNERS, 302, body=ticked, given=stopped),
    on_queue("POST", API + "/bots/{w.bot}/stop", OWNERS, given=bot_of_one_queue),
    on_queue("POST", API + "/bots/{w.bot}/resume", OWNERS, given=stopped),
    on_queue("GET", "/bot-status/{w.bot}/expect", OWNERS, given=worked),
    on_queue("POST", "/bot-status/{w.bot}/expect", OWNERS, 302, body=retired, given=worked),
    on_queue("POST", API + "/bots/{w.bot}/expect", OWNERS, body={"works": "retired"}, given=worked),
]
