"""Routes as the figures name them, and those that have no figure."""

import re

from bench.cases.survey.figures import Figures

PARAMETER = re.compile(r"<\w+:(\w+)>")


def shape(route: str) -> str:
    """As it stands in a figure's name."""
    return PARAMETER.sub("N", route)


def filled(path: str, target: object) -> str:
    """A shape, with the value for each parameter. Several are given as a tuple."""
    return re.sub(r"\bN\b", "{}", path).format(*(target if isinstance(target, tuple) else [target]))


def untimed(routes: list[str], figures: Figures) -> list[str]:
    timed = {found[1] for name in figures if (found := re.match(r"[A-Z]+ (/[^?,]*)", name))}
    return [shape(route) for route in routes if shape(route) not in timed]
