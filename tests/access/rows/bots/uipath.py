from queues.models import Account
from queues.operations.uipath import transactions
from tests.access.table import ADDERS, CONSUMER, SIGNED_IN, VIEWERS, on_queue, on_site
from tests.operations.secrets.helpers import put
from tests.operations.uipath.orchestrator import ASSETS, ODATA, QUEUES

PROGRESS = ODATA + "/QueueItems({w.transaction})/UiPathODataSvc.SetTransactionProgress"
RESULT = ODATA + "/Queues({w.transaction})/UiPathODataSvc.SetTransactionResult"
CREDENTIAL = f"{ODATA}/{ASSETS}.GetRobotAssetByNameForRobotKey"


def one(w):
    return {"itemData": {"Name": w.queue.name, "Reference": "New"}}


def many(w):
    return {"queueName": w.queue.name, "commitType": "AllOrNothing", "queueItems": [{"Reference": "New"}]}


def claim(w):
    return {"transactionData": {"Name": w.queue.name}}


def claimed(w):
    w.transaction = transactions.id_of(w.lease, 1)


def with_secret(w):
    put(w.queue, "SAP", "classified password", by=w.cast["owner"])


def as_bots(w):
    with_secret(w)
    Account.objects.filter(name__in=w.cast).update(kind=Account.Kind.BOT)


def to_a_person(row):
    return row._replace(statuses=row.statuses | {"consumer": 403})


ROWS = [
    on_queue("POST", f"{ODATA}/{QUEUES}.AddQueueItem", ADDERS, 201, body=one),
    on_queue("POST", f"{ODATA}/{QUEUES}.BulkAddQueueItems", ADDERS, body=many),
    on_queue("POST", f"{ODATA}/{QUEUES}.StartTransaction", CONSUMER, body=claim),
    on_site("POST", PROGRESS, CONSUMER, refusal=404, body={"progress": "Posting"}, given=claimed),
    on_site("POST", RESULT, CONSUMER, refusal=404, body={"transactionResult": {"IsSuccessful": True}}, given=claimed),
    on_site("GET", f"{ODATA}/QueueItems", SIGNED_IN),
    on_queue("GET", ODATA + "/QueueItems?$filter=QueueDefinitionId eq {w.queue.id}", VIEWERS),
    on_site("POST", CREDENTIAL, CONSUMER, refusal=404, body={"assetName": "SAP"}, given=as_bots),
    to_a_person(on_site("POST", CREDENTIAL, (), refusal=404, body={"assetName": "SAP"}, given=with_secret)),
    to_a_person(
        on_site("GET", f"{ODATA}/{ASSETS}.GetFiltered?$filter=Name eq 'SAP'", (), refusal=404, given=with_secret)
    ),
]
