"""UiPath's calls, in process."""

from urllib.parse import urlencode

from queues.common import codec

ODATA = "/uipath/default/orchestrator_/odata"
QUEUES = "Queues/UiPathODataSvc"
ASSETS = "Assets/UiPath.Server.Configuration.OData"


class Orchestrator:
    def __init__(self, caller, queue="Invoices", **headers):
        self.caller, self.queue, self.headers = caller, queue, headers

    def send(self, method, path, body=None):
        content = b"" if body is None else codec.encode(body)
        url = path if path.startswith("http") else f"{ODATA}/{path}"
        return self.caller.http.generic(method, url, content, "application/json", headers=self.headers)

    def call(self, method, path, body=None, expect=None):
        response = self.send(method, path, body)
        assert response.status_code == expect if expect else response.status_code < 300, response.content
        return codec.loads(response.text) if response.content else None

    def add(self, reference=None, content=None, expect=None, **more):
        item = {"Name": self.queue, "Reference": reference, "SpecificContent": content, **more}
        return self.call("POST", f"{QUEUES}.AddQueueItem", {"itemData": item}, expect)

    def add_many(self, commit, *items, expect=None):
        rows = [{"Reference": item} if isinstance(item, str) else item for item in items]
        body = {"queueName": self.queue, "commitType": commit, "queueItems": rows}
        return self.call("POST", f"{QUEUES}.BulkAddQueueItems", body, expect)

    def claim(self, expect=None, **more):
        body = {"transactionData": {"Name": self.queue, **more}}
        return self.call("POST", f"{QUEUES}.StartTransaction", body, expect)

    def progress(self, item, progress, expect=None):
        path = f"QueueItems({item['Id']})/UiPathODataSvc.SetTransactionProgress"
        return self.call("POST", path, {"progress": progress}, expect)

    def finish(self, item, expect=None, **result):
        path = f"Queues({item['Id']})/UiPathODataSvc.SetTransactionResult"
        return self.call("POST", path, {"transactionResult": result or {"IsSuccessful": True}}, expect)

    def fail(self, item, kind="ApplicationException", expect=None):
        thrown = {"Reason": "No reply", "Details": "From the ERP", "Type": kind}
        return self.finish(item, expect, IsSuccessful=False, ProcessingException=thrown)

    def list(self, expect=None, **options):
        query = urlencode({f"${name}": value for name, value in options.items()})
        return self.call("GET", f"QueueItems?{query}", expect=expect)

    def references(self, **options):
        return [item["Reference"] for item in self.list(**options)["value"]]

    def asset(self, name, expect=None):
        return self.call("POST", f"{ASSETS}.GetRobotAssetByNameForRobotKey", {"assetName": name}, expect)
