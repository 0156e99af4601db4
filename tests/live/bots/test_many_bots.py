from concurrent.futures import ThreadPoolExecutor

ITEMS = 20_000
BOTS = 32


def drain(api, count):
    """Work until the queue is empty, failing every tenth item. Returns the numbers of the items claimed."""
    claimed, results = [], []
    while True:
        reply = api.post("/queues/Q/claim", json={"count": count, "results": results}).raise_for_status().json()
        assert [result["ok"] for result in reply["results"]] == [True] * len(results)
        if not reply["items"]:
            return claimed
        claimed += [item["data"]["n"] for item in reply["items"]]
        results = [{"lease": item["lease"], **outcome(item["data"]["n"])} for item in reply["items"]]


def outcome(number):
    return {"outcome": "completed"} if number % 10 else {"outcome": "exception", "reason": "Unreadable"}


def test_32_bots_on_two_servers_get_each_of_20_000_items_once(server):
    api = server.api()
    names = [f"bot-{number}" for number in range(BOTS)]
    tokens = [api.post("/bots", json={"name": name}).json()["token"] for name in names]
    api.post("/queues", json={"name": "Q", "consumers": {"accounts": names}}).raise_for_status()
    for first in range(0, ITEMS, 10_000):
        items = [{"data": {"n": number}} for number in range(first, first + 10_000)]
        api.post("/queues/Q/items", json={"items": items}).raise_for_status()

    with server.another("--workers", "1") as other, ThreadPoolExecutor(BOTS) as bots:
        clients = [(server, other)[number % 2].api(token) for number, token in enumerate(tokens)]
        batch_sizes = [(1, 1, 2, 2, 5, 5, 20, 20)[number % 8] for number in range(BOTS)]
        claimed = list(bots.map(drain, clients, batch_sizes))

        assert sorted(number for some in claimed for number in some) == list(range(ITEMS))
        assert all(claimed), "A bot was starved"
        for each in (server, other):
            counts = each.api().get("/queues/Q").json()["counts"]
            assert counts == dict.fromkeys(counts, 0) | {"completed": 18_000, "exception": 2_000}
    assert "Traceback" not in other.log
