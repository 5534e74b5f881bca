"""Finds cities by name, in a table that `scripts/make_cities.py` abridges from GeoNames (CC BY 4.0)."""

import lzma
import re
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

TABLE = Path(__file__).with_name("cities.tsv.xz")
_UNACCENTED = str.maketrans({"ø": "o", "æ": "ae", "ł": "l", "đ": "d", "ı": "i"})


@dataclass(frozen=True)
class City:
    names: list[str]  # as spellings, its own first
    regions: list[str]  # its state and country, likewise
    label: str
    zone: str
    thousands: int  # of people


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


def cities_in(region: str) -> list[City]:
    return [city for city in _cities_holding(spelling(region)) if spelling(region) in city.regions]


def cities_beginning(typed: str) -> list[City]:
    start = spelling(typed.partition(",")[0])
    return [city for city in _cities_holding(start) if city.names[0].startswith(start)]


def _lies_in(city: City, region: str) -> bool:
    return region in city.regions or region == spelling(city.label.partition(",")[2])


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
