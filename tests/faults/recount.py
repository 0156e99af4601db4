"""What the product says at the end, read through the API."""

from tests.faults import work

HISTORIES = 500


class Recount:
    def __init__(self, caller, chance, features):
        # By feature: what its `read` gave.
        self.features = {feature.name: feature.read(caller) for feature in features}
        self.items = {item["id"]: item for queue in work.QUEUES for item in caller.rows(f"/queues/{queue}/items")}
        self.counts = {queue: caller.call(f"/queues/{queue}")["counts"] for queue in work.QUEUES}
        self.totals = {queue: caller.call(f"/reports?queue={queue}")["total"] for queue in work.QUEUES}
        self.jobs = sum(
            len(caller.call(f"/queues/{work.INVOICES}/{kind}?limit=1000")["results"])
            for kind in ("imports", "bulk-actions")
        )
        # A history takes a request, so only some are read: the most attempted items', and as many at random.
        size = min(HISTORIES, len(self.items) // 50)
        most_tried = sorted(self.items, key=lambda item_id: -self.items[item_id]["attempts"])[:size]
        sample = {*most_tried, *chance.sample(list(self.items), size)}
        self.histories = {item_id: caller.call(f"/items/{item_id}/history") for item_id in sample}
