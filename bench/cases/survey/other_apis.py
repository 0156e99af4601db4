"""The calls of a Robocorp task and of a UiPath robot."""

from base64 import b64encode
from typing import Any

import httpx
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from bench.cases.survey.coverage import filled
from bench.cases.survey.features import SECRET
from bench.cases.survey.figures import Figure, Figures
from bench.cases.survey.sample import PNG, WIDE, Site

# The first warms the server up.
_ROUNDS = 2


class _Calls:
    def __init__(self, site: Site, start: str) -> None:
        self._client, self._start = site.server.client(headers=site.bot.headers), start
        self.figures: Figures = {}

    def __call__(self, method: str, shape: str, *values: object, **options: Any) -> Any:
        shape = self._start + shape
        reply = self.timed(shape, self._client.request(method, filled(shape, values), **options))
        return reply.json() if reply.content else None

    def timed(self, shape: str, reply: httpx.Response) -> httpx.Response:
        assert reply.is_success, (shape, reply.text)
        self.figures[f"{reply.request.method} {shape}"] = Figure(reply.elapsed.total_seconds())
        return reply


def robocorp_calls(site: Site) -> Figures:
    call, anyone = _Calls(site, "/robocorp"), site.server.client()
    process, items = "/process-v1/workspaces/N/processes/N", "/json-v1/workspaces/N/workitems/N"
    run, task = f"{process}/runs/N/robotRuns/N", ("w", WIDE, "r", "survey")
    key = rsa.generate_private_key(65_537, 2_048).public_key()
    public = b64encode(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).decode()
    for _round in range(_ROUNDS):
        item = call("POST", f"{run}/reserve-next-work-item", *task)["workItemId"]
        call("PUT", f"{items}/data", "w", item, json=call("GET", f"{items}/data", "w", item))
        place = call("POST", f"{items}/files", "w", item, json={"fileName": "図.png", "fileSize": len(PNG)})
        call.timed("/robocorp/upload", anyone.post(place["url"], data=place["fields"], files={"file": ("図.png", PNG)}))
        file_id = call("GET", f"{items}/files", "w", item)[-1]["fileId"]
        call.timed("/robocorp/download", anyone.get(call("GET", f"{items}/files/N", "w", item, file_id)["url"]))
        vault = {"encryptionScheme": "robocloud-vault-transit-v2", "publicKey": public}
        call("GET", "/secrets-v1/workspaces/N/secrets/N", WIDE, SECRET, params=vault)
        call("POST", f"{process}/work-items/N/output", "w", WIDE, item, json={"payload": site.data()})
        call("POST", f"{run}/release-work-item", *task, json={"workItemId": item, "state": "COMPLETED"})
    return call.figures


def uipath_calls(site: Site) -> Figures:
    call = _Calls(site, "/uipath/default/orchestrator_/odata")
    queues, assets = "/Queues/UiPathODataSvc", "/Assets/UiPath.Server.Configuration.OData"

    def new() -> dict[str, Any]:
        return {"Reference": site.name(), "SpecificContent": {k: v for k, v in site.data().items() if k != "番号"}}

    # The bot has `SECRET` in several queues, and these calls name none.
    asset, adder = "Asset", site.api.headers
    site.api.put(f"/queues/{WIDE}/secrets/{asset}", json={"value": "合言葉-for-UiPath"}).raise_for_status()
    for _round in range(_ROUNDS):
        call("POST", f"{queues}.AddQueueItem", json={"itemData": {"Name": WIDE, **new()}}, headers=adder)
        many = {"queueName": WIDE, "commitType": "AllOrNothing", "queueItems": [new() for _item in range(100)]}
        call("POST", f"{queues}.BulkAddQueueItems", json=many, headers=adder)
        item = call("POST", f"{queues}.StartTransaction", json={"transactionData": {"Name": WIDE}})["Id"]
        call("POST", "/QueueItems(N)/UiPathODataSvc.SetTransactionProgress", item, json={"progress": "処理中"})
        result = {"transactionResult": {"IsSuccessful": True}}
        call("POST", "/Queues(N)/UiPathODataSvc.SetTransactionResult", item, json=result)
        call("GET", "/QueueItems", params={"$filter": f"QueueDefinitionId eq {site.queue_id}", "$top": 100})
        call("POST", f"{assets}.GetRobotAssetByNameForRobotKey", json={"assetName": asset})
        call("GET", f"{assets}.GetFiltered", params={"$filter": f"Name eq '{asset}'"})
    return call.figures
