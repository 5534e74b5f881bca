"""Finds cities by name, in a table that `scripts/make_cities.py` abridges from GeoNames (CC BY 4.0)."""

import lzma
import re
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from unicodedata import normalize

from babel import Locale
from babel.core import get_global

from dreamkin_bot.locales.catalogue import LANGUAGES, current_locale

TABLE = Path(__file__).with_name("cities.tsv.xz")
_UNACCENTED = str.maketrans({"ø": "o", "æ": "ae", "ł": "l", "đ": "d", "ı": "i"})
_EVERYDAY_NAMES = {  # of countries, beside CLDR's
    "US": "США, Америка, EEUU, EUA, アメリカ",
    "GB": "Англия, Inglaterra, Angleterre, Großbritannien",
    "KR": "Корея, Южная Корея, Corea",
    "NL": "Голландия, Holanda, Holland",
}


@dataclass(frozen=True)
class City:
    names: list[str]  # as spellings, its own first
    regions: list[str]  # its state and country, likewise
    label: str
    zone: str
    thousands: int  # of people

    @property
    def country(self) -> str:
        """Its two-letter code, which the table has just before the three-letter one."""
        return next(
            a for a, b in pairwise(self.regions) if (len(a), len(b)) == (2, 3) and a.isalpha()
        ).upper()

    def local_label(self, typed: str) -> str:
        """Label it in the reader's language, as an answer to what they typed.

        CLDR names only the city of each zone. That stands for a country's other cities, unless one was named.
        """
        if (locale := current_locale()).language == "en":
            return self.label
        name, *state = self.label.split(", ")[: 2 if self.country == "US" else 1]
        if spelling(typed := typed.partition(",")[0].strip()) in self.names[1:]:
            name = typed.title()
        zone = get_global("zone_aliases").get(self.zone, self.zone)
        stands_in = (
            _countries().get(spelling(typed)) == get_global("zone_territories").get(zone) == self.country
        )
        exemplar = locale.time_zones.get(zone, {}).get("city")
        if exemplar and (stands_in or spelling(self.zone.rpartition("/")[2]) in self.names):
            name, state = exemplar, []
        return ", ".join([name, *state, locale.territories.get(self.country, self.country)])


def spelling(name: str) -> str:
    """Reduce a name to a key that is the same however it is capitalised, accented or punctuated."""
    plain = re.sub(r"^saint\b", "st", normalize("NFKD", name).casefold().strip())
    return re.sub(r"[^\w+]|_", "", plain.translate(_UNACCENTED))


def cities_called(typed: str) -> list[City]:
    """Find the cities of a name, largest first. A state or country after the name narrows them."""
    words = re.findall(r"[^\s,]+", typed)[:8]
    readings = [
        (spelling(" ".join(words[:cut])), spelling("".join(words[cut:]))) for cut in range(len(words), 0, -1)
    ]
    candidates = _cities_holding(readings[-1][0]) if readings else []
    for name, region in readings:
        named = [city for city in candidates if name in city.names]
        if fitting := [city for city in named if not region or _lies_in(city, region)]:
            return fitting
    return []


def cities_meant(typed: str) -> list[City]:
    """Find the cities of a name and those in a country of that name, or else in a state. Largest first."""
    name, cities = spelling(typed), cities_called(typed)
    if code := _countries().get(name):
        cities += [city for city in _cities_holding(code.lower()) if city.country == code]
    if code or not cities:
        cities += [city for city in _cities_holding(name) if name in city.regions]
    return sorted(cities, key=lambda city: -city.thousands)


def cities_beginning(typed: str) -> list[City]:
    start = spelling(typed.partition(",")[0])
    return [city for city in _cities_holding(start) if city.names[0].startswith(start)]


def _lies_in(city: City, region: str) -> bool:
    return (
        region in city.regions
        or region == spelling(city.label.partition(",")[2])
        or _countries().get(region) == city.country
    )


@cache
def _countries() -> dict[str, str]:
    """The code of each country, by the spelling of its name in any of our languages."""
    named = [pair for language in LANGUAGES for pair in Locale(language).territories.items()]
    named += [(code, name) for code, names in _EVERYDAY_NAMES.items() for name in names.split(",")]
    return {spelling(name): code for code, name in named if code.isalpha()}


def _cities_holding(letters: str) -> list[City]:
    """Find the rows of the table that hold some letters.

    The table is read afresh: it is seldom needed, and too large to keep.
    """
    if len(letters) < 2:
        return []
    _credit, *lines = lzma.decompress(TABLE.read_bytes()).decode().split("\n")
    rows = (line.split("\t") for line in lines if letters in line)
    return [
        City(names.split(), regions.split(), label, zone, int(size))
        for names, regions, label, zone, size in rows
    ]
