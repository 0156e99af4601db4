"""`controlroom`, with faults that quote all they can. Each child of `serve` loads this file again."""

import os
import threading

from controlroom import cli, startup

set_up = startup.set_up


def add_faults():
    set_up()
    from django.http import StreamingHttpResponse

    from queues.api.core import inputs
    from queues.api.reports import monitoring
    from queues.engine.search_index import search_blocks
    from queues.models import Item
    from queues.operations.auth import sign_in

    receive, check, failed = inputs.receive, sign_in.check, []

    def failing_call(request, limit):
        if "X-Fail" in request.headers:
            raise ValueError(request.get_full_path(), dict(request.headers), request.body)
        return receive(request, limit)

    def failing_sign_in(name, password, source):
        if name == "fail":
            raise KeyError(password)
        return check(name, password, source)

    def failing_download(*_):
        yield b"begun"
        raise LookupError(f"{Item.objects.first().data}\n{Item.objects.first().data}")

    def failing_thread(data):
        raise ArithmeticError(data)

    def failing_task():
        if not failed and (item := Item.objects.first()):
            failed.append(item)
            threading.Thread(target=failing_thread, args=[item.data]).start()
            raise OSError(f"POST {os.environ['HOOK']} with {item.data}")

    inputs.receive, sign_in.check, search_blocks.pack_some = failing_call, failing_sign_in, failing_task
    monitoring.PrometheusMetrics.get = lambda *_: StreamingHttpResponse(failing_download())


startup.set_up = add_faults

if __name__ == "__main__":
    cli.main()
