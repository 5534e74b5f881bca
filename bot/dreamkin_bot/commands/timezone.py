"""`/timezone`: the clock by which characters tell a person's time and date their memories."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from difflib import get_close_matches
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from dreamkin_bot.chat.reminders import move_reminders
from dreamkin_bot.commands.command import Answer, Button, Call, Command
from dreamkin_bot.locales.catalogue import N_, _, clock_time
from dreamkin_bot.locales.cities import City, cities_beginning, cities_called, cities_meant, spelling
from dreamkin_bot.platforms.signatures import Option, Signature
from dreamkin_memory import set_zone

_OFFSET = re.compile(r"(?:utc|gmt)?([+-])0?(\d{1,2})(?::?00)?")
_DWARFS = 10  # a city so many times the size of its namesakes is taken to be the one that is meant
_BUTTONS = 8


def _timezone(call: Call) -> str | Answer:
    now, typed = call.clock(), call.arguments.get("where")
    if typed is None:
        zone = call.person.zone or call.default_zone
        return _(
            "By my clock it is {time} for you ({zone}). To change that, add your city.",
            time=clock_time(now.astimezone(zone)),
            zone=zone,
        )
    if named := _zone_named(typed):
        return _set(call, named)
    cities = _one_for_each_clock(cities_meant(typed), now)
    if not cities:
        return _not_found(typed, now)
    largest, *others = cities
    if others and largest.thousands < _DWARFS * others[0].thousands:
        return Answer(
            _("There is more than one clock for {typed}. Which is yours?", typed=typed),
            _offers(cities, typed),
        )
    unless = (" " + _("If you meant another, choose it.")) if others else ""
    return Answer(
        _(
            "{set} I went by {label}.{unless}",
            set=_set(call, largest.zone),
            label=largest.local_label(typed),
            unless=unless,
        ),
        _offers(others, typed),
    )


def _set(call: Call, zone: str) -> str:
    new, now = ZoneInfo(zone), call.clock()
    with call.store.writing() as db:
        set_zone(db, call.person.id, new)
        has_reminders = move_reminders(db, call.person.id, call.person.zone or call.default_zone, new, now)
    told = _(
        "Your time zone is now {zone}, where it is {time}.", zone=zone, time=clock_time(now.astimezone(new))
    )
    if has_reminders:
        told += " " + _(
            "Reminders that repeat on certain days keep their hour. Others have not moved: see /reminders."
        )
    return told


def _not_found(typed: str, now: datetime) -> Answer:
    name = typed.partition(",")[0]
    ends = {spelling(zone.rpartition("/")[2]): zone for zone in _zones()}
    near = [ends[end] for end in get_close_matches(spelling(name), ends, n=3, cutoff=0.75)]
    return Answer(
        _(
            "I don't know where {typed} is. Name a large city near you, or a zone such as Europe/Oslo.",
            typed=typed,
        ),
        _offers(_one_for_each_clock(cities_called(name), now), name)
        or [Button(zone, "timezone", {"where": zone}) for zone in near],
    )


def _zone_named(typed: str) -> str | None:
    """Find a time zone by its whole name, or by a whole-hour offset."""
    if offset := _OFFSET.fullmatch("".join(typed.lower().replace("−", "-").split())):
        name = f"Etc/GMT{'-' if offset[1] == '+' else '+'}{int(offset[2])}"  # these count westward
        return name if name in _zones() else None
    return next((zone for zone in _zones() if spelling(zone) == spelling(typed)), None)


def _one_for_each_clock(cities: Sequence[City], now: datetime) -> list[City]:
    """The first of those whose clocks agree all year round."""
    seasons = [now + timedelta(days=days) for days in range(0, 365, 30)]
    firsts: dict[tuple[timedelta | None, ...], City] = {}
    for city in cities:
        firsts.setdefault(tuple(day.astimezone(ZoneInfo(city.zone)).utcoffset() for day in seasons), city)
    return list(firsts.values())


def _offers(cities: Sequence[City], typed: str) -> list[Button]:
    labels = [city.local_label(typed) for city in cities[:_BUTTONS]]
    return [
        Button(label if labels.count(label) == 1 else city.zone, "timezone", {"where": city.zone})
        for city, label in zip(cities, labels, strict=False)
    ]


def _suggest(call: Call, option: str) -> list[str]:
    cities = cities_beginning(call.arguments.get(option, ""))
    return [*(city.label for city in cities), *(zone.replace("_", " ") for zone in _zones())]


@cache
def _zones() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


TIMEZONE = Command(
    Signature(
        "timezone", N_("Set your time zone"), (Option("where", N_("A city or a zone"), suggested=True),)
    ),
    _timezone,
    _suggest,
)
