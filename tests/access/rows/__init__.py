from importlib import import_module
from pkgutil import iter_modules

ALL_ROWS = [row for area in iter_modules(__path__) for row in import_module(f"{__name__}.{area.name}").ROWS]
