"""Tags, and filters on them such as `+uk; -vip; card:*`."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from django.utils.translation import gettext as _

from queues.common import limits, text
from queues.common.errors import Invalid


def clean_tags(tags: Iterable[str]) -> dict[str, str]:
    """Each tag as written, under its folded name."""
    cleaned: dict[str, str] = {}
    for position, written in enumerate(tags):
        try:
            tag = text.clean_label(written)
            if ";" in tag or tag[0] in "+-":
                raise Invalid(_("A tag cannot contain “;” or begin with “+” or “-”."))
        except Invalid as problem:
            raise problem.under(position) from None
        cleaned.setdefault(text.caseless(tag), tag)
    if len(cleaned) > limits.TAGS_PER_ITEM:
        raise Invalid(_("An item can have at most %(limit)d tags.") % {"limit": limits.TAGS_PER_ITEM})
    return cleaned


class Term(NamedTuple):
    pattern: str
    required: bool

    @property
    def is_exact(self) -> bool:
        return "*" not in self.pattern and "?" not in self.pattern


def parse(tag_filter: str) -> list[Term]:
    terms = []
    for part in filter(None, map(str.strip, tag_filter.split(";"))):
        pattern = text.caseless(part[1:] if part[0] in "+-" else part)
        if not pattern or len(pattern) > 2 * limits.NAME_LENGTH:
            raise Invalid(_("“%(term)s” does not name a tag.") % {"term": text.shortened(part, 60)})
        terms.append(Term(pattern, required=part[0] != "-"))
    if len(terms) > limits.TAG_FILTER_TERMS:
        raise Invalid(_("A tag filter can have at most %(limit)d terms.") % {"limit": limits.TAG_FILTER_TERMS})
    return terms


_TO_LIKE = str.maketrans({"*": "%", "?": "_", "%": "!%", "_": "!_", "!": "!!"})


def condition(
    terms: Iterable[Term], item_id_column: str, bind: Callable[[str], str], *, but_masked: bool = False
) -> str:
    """SQL that holds for the items which pass every term. `bind` takes a value and gives its placeholder."""
    parts = []
    for term in terms:
        if term.is_exact:
            test = f"= {bind(term.pattern)}"
        else:
            test = f"LIKE {bind(term.pattern.translate(_TO_LIKE))} ESCAPE '!'"
        if but_masked:
            test += " AND tag.is_masked IS NOT TRUE"
        found = f"SELECT 1 FROM queues_tag tag WHERE tag.item_id = {item_id_column} AND tag.name {test} LIMIT 1"
        # A scalar subquery, because the planner may turn EXISTS into a scan of every tag.
        parts.append(f"({found}) IS {'NOT NULL' if term.required else 'NULL'}")
    return " AND ".join(parts)
