"""What the `holidays` package knows. It is large, so it is imported only when a calendar needs it."""

from collections.abc import Mapping
from datetime import date
from functools import cache, lru_cache

# The package allows later years for these, but lacks the holidays that follow the moon.
_LAST_FULL_YEAR = {"IN": 2035}


@cache
def countries() -> Mapping[str, list[str]]:
    """The codes of each country's subdivisions, by its ISO 3166 code."""
    import holidays

    return holidays.list_supported_countries(include_aliases=False)


@cache
def subdivisions(country: str) -> Mapping[str, str]:
    """Names by code. One with no name has its code."""
    import holidays

    aliases = holidays.country_holidays(country).get_subdivision_aliases()
    return {code: max(aliases.get(code) or [code], key=len) for code in countries()[country]}


@cache
def years(country: str) -> range:
    import holidays

    known = holidays.country_holidays(country)
    return range(known.start_year, _LAST_FULL_YEAR.get(country, known.end_year) + 1)


@lru_cache(maxsize=1024)
def of_year(country: str, subdivision: str | None, year: int, language: str = "en_US") -> Mapping[date, str]:
    """Names by date, in English if the package lacks the language. Empty for a year with no data."""
    import holidays

    if year not in years(country):
        return {}
    if language not in holidays.country_holidays(country).supported_languages:
        language = "en_US"
    return dict(holidays.country_holidays(country, subdiv=subdivision, years=year, language=language))
