from importlib import import_module

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler

from controlroom import startup
from controlroom.server.bodies import within_limit

startup.set_up()
# Now rather than at the first request, so that a worker which answers is ready.
import_module(settings.ROOT_URLCONF)

application = within_limit(WSGIHandler())
