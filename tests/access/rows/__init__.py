from importlib import import_module
from pkgutil import walk_packages

_AREAS = [each.name for each in walk_packages(__path__, f"{__name__}.") if not each.ispkg]
ALL_ROWS = [row for area in _AREAS for row in import_module(area).ROWS]
