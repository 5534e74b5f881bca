"""`dreamkin usage`: what model calls have cost."""

from dreamkin_bot import console
from dreamkin_bot.cli.opening import opened
from dreamkin_bot.commands.usage import account
from dreamkin_bot.where import Where, locate
from dreamkin_memory.store.tables.spending import calls


def usage(user: str | None, group: str | None) -> None:
    with opened() as installation, installation.store.reading() as db:
        meter = installation.meter
        if user is None and group is None:
            console.show(account(db, meter, "The whole bot", meter.settings.daily_tokens))
            return
        spot = locate(db, Where(user, group))
        if spot.person:
            theirs = calls.c.person_id == spot.person.id
            console.show(account(db, meter, spot.person.name, meter.settings.daily_tokens_per_person, theirs))
        if spot.group:
            there = calls.c.server_id == spot.circle.server
            console.show(account(db, meter, spot.group.name, meter.settings.daily_tokens_per_server, there))
