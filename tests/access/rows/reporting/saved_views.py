from tests.access.table import API, OWNERS, VIEWERS, on_queue

QUEUE = "/queues/{w.queue.id}"
VIEWS = API + "/queues/{w.queue.name}/views"
VIEW = "/views/{w.view}"


def owners_view(shared):
    def given(w):
        w.view = w.cast["owner"].post(f"{w.queue.path}/views", {"name": "classified view", "shared": shared})["id"]

    return given


SHARED, PRIVATE = owners_view(True), owners_view(False)

ROWS = [
    on_queue("GET", f"{QUEUE}/columns", VIEWERS),
    on_queue("POST", f"{QUEUE}/columns", VIEWERS, 302, body={"own": "state"}, changes=False),
    on_queue("GET", f"{QUEUE}/data-filter", VIEWERS),
    on_queue("POST", f"{QUEUE}/data-filter", VIEWERS, 302, body={"field": "A", "test": "is empty"}, changes=False),
    on_queue("GET", f"{QUEUE}/views/new", VIEWERS),
    on_queue("POST", f"{QUEUE}/views/new", VIEWERS, 302, body={"name": "Mine"}),
    on_queue("GET", VIEW, OWNERS, given=SHARED),
    on_queue("POST", VIEW, OWNERS, 302, body={"name": "Renamed"}, given=SHARED),
    on_queue("POST", VIEW, ("owner",), 302, refusal=404, body={"delete": "1"}, given=PRIVATE),
    on_queue("GET", VIEWS, VIEWERS, given=SHARED),
    on_queue("POST", VIEWS, VIEWERS, 201, body={"name": "Mine"}),
    on_queue("POST", VIEWS, OWNERS, 201, body={"name": "Ours", "shared": True}),
    on_queue("GET", API + VIEW, VIEWERS, given=SHARED),
    on_queue("GET", API + VIEW, ("owner",), refusal=404, given=PRIVATE),
    on_queue("PATCH", API + VIEW, OWNERS, body={"name": "Renamed"}, given=SHARED),
    on_queue("DELETE", API + VIEW, OWNERS, 204, given=SHARED),
]
