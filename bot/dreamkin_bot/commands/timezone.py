"""`/timezone`: the clock by which characters tell a person's time and date their memories."""

import re
from difflib import get_close_matches
from functools import cache
from unicodedata import normalize
from zoneinfo import ZoneInfo, available_timezones

from dreamkin_bot.commands.command import Answer, Button, Call, Command
from dreamkin_bot.platforms import Option, Signature
from dreamkin_memory.people import set_zone

_OFFSET = re.compile(r"(?:utc|gmt)?([+-])0?(\d{1,2})(?::?00)?")


def find_zones(typed: str) -> list[str]:
    """The zones that a name, a city in a zone's name, or a whole-hour offset can mean."""
    if offset := _OFFSET.fullmatch("".join(typed.lower().replace("−", "-").split())):
        name = f"Etc/GMT{'-' if offset[1] == '+' else '+'}{int(offset[2])}"  # these count westward
        return [name] if name in _zones() else []
    whole = [zone for zone in _zones() if _key(zone) == _key(typed)]
    return whole[:1] or [zone for zone in _zones() if _key(_city(zone)) == _key(typed.partition(",")[0])]


def _timezone(call: Call) -> str | Answer:
    now, typed = call.installation.clock(), call.arguments.get("city")
    if typed is None:
        zone = call.person.zone or call.installation.zone
        return (
            f"By my clock it is {now.astimezone(zone):%H:%M} for you ({zone}). To change that, add your city."
        )
    found = find_zones(typed)
    if len({now.astimezone(ZoneInfo(zone)).utcoffset() for zone in found}) == 1:
        with call.installation.store.writing() as db:
            set_zone(db, call.person.id, ZoneInfo(found[0]))
        return f"Your time zone is now {found[0]}, where it is {now.astimezone(ZoneInfo(found[0])):%H:%M}."
    cities = {_key(_city(zone)): zone for zone in _zones()}
    near = found or [cities[city] for city in get_close_matches(_key(typed), cities, n=3, cutoff=0.75)]
    return Answer(
        f"I can't tell which zone {typed} is in. Name your capital or nearest large city, or a zone such as "
        "Europe/Oslo.",
        [Button(zone, "timezone", {"city": zone}) for zone in near],
    )


@cache
def _zones() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def _city(zone: str) -> str:
    return zone.rpartition("/")[2]


def _key(name: str) -> str:
    return re.sub(r"[^\w+]|_", "", normalize("NFKD", name).casefold())


TIMEZONE = Command(
    Signature("timezone", "Set your time zone", (Option("city", "A city or a zone", suggested=True),)),
    _timezone,
    lambda call, _: [zone.replace("_", " ") for zone in _zones()],
)
