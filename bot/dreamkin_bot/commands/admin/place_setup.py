"""`/admin place`, `/admin cast` and `/admin quiet`: where the characters are, and how much they say."""

import re
from datetime import datetime, timedelta
from typing import get_args

from dreamkin_bot.commands.admin.audit import Action, audit_admin
from dreamkin_bot.commands.admin.circles import ask_about_memory
from dreamkin_bot.commands.character_names import listed_names
from dreamkin_bot.commands.command import Answer, Call, Command, RefusalError
from dreamkin_bot.commands.conversation import characters_on_offer
from dreamkin_bot.locales.catalogue import N_, _, clock_time, long_date, percent, set_line
from dreamkin_bot.locales.durations import read_duration
from dreamkin_bot.platforms.signatures import Option, Scope, Signature
from dreamkin_memory import (
    Care,
    CircleKind,
    Connection,
    Place,
    cast_of,
    change_place,
    change_server,
    drop_pending,
    drop_pending_of_absent,
    ensure_character,
    get_place,
    place_settings,
    server_settings,
    set_cast,
)
from dreamkin_personality.character.macros import greeting

_LARGEST_CAST = 8
_LONGEST_QUIET = timedelta(days=365)
_CARES = (*get_args(Care), "default")
_AUDIENCES = {
    CircleKind.DM: N_("What is said here stays in this person's DMs."),
    CircleKind.GROUP: N_("What is said here may be recalled wherever all of this group or server can read."),
    CircleKind.RESTRICTED: N_(
        "This place is restricted, so what is said here stays with those who can read it. "
        "/admin circles shows which places share its memory."
    ),
}


def _place(call: Call) -> str | Answer:
    action, value = call.arguments.get("action", "").lower(), call.arguments.get("value", "").lower()
    with call.store.writing() as db:
        place = call.place
        if action in ("on", "off") and value in ("", "all"):
            place = get_place(db, place.parent) if value and place.parent else place
            _switch(db, call, place, on=action == "on")
        elif action == "join-in" and re.fullmatch(r"(100|\d{1,2})\s*%?", value):
            change_place(db, place.id, join_in=int(value.rstrip("% ")) / 100)
        elif action == "care" and value in _CARES:
            change_place(db, place.id, care=None if value == "default" else value)
        elif action or value:
            raise RefusalError(
                _(
                    "Give on or off (add “all” in a thread or topic, for its whole channel or group), "
                    "join-in with a percentage, or care with one of {choices}.",
                    choices=", ".join(_CARES),
                )
            )
        done = Action.CHANGED_SETTING if action else Action.VIEWED_SETTINGS
        audit_admin(db, call, place, done, setting=f"{action} {value}".strip())
        state = _describe(db, call, get_place(db, place.id))
        return ask_about_memory(db, place, state) if action == "off" else state


def _switch(db: Connection, call: Call, place: Place, *, on: bool) -> None:
    if call.origin.venue is None:
        raise RefusalError(_("Only the places of a server or group can be switched on and off."))
    since = place_settings(db, place).enabled_at if place_settings(db, place).enabled else call.clock()
    change_place(db, place.id, enabled=on, enabled_at=since)
    server = call.origin.venue.room.server
    if on and not server_settings(db, server).platform_locale:  # a Telegram group has none but its admin's
        change_server(db, server, platform_locale=call.origin.locale)
    if not on:
        drop_pending(db, place.id)


def _describe(db: Connection, call: Call, place: Place) -> str:
    configured, now = place_settings(db, place), call.clock()
    if call.origin.venue and not configured.enabled:
        return _("{place} is switched off: nothing said here is logged or answered.", place=place.name)
    rate = call.settings.groups.join_in if configured.join_in is None else configured.join_in
    lines = [
        _("{place} is switched on.", place=place.name),
        _("These AI characters hear and remember what is said here: {cast}.", cast=_cast(db, call.place)),
        _(_AUDIENCES[place.circle.kind]),
    ]
    if call.origin.venue:
        lines.append(
            _(
                "They answer when named, mentioned or replied to, and join in on {rate} of other messages.",
                rate=percent(rate),
            )
            if rate
            else _("They answer when named, mentioned or replied to.")
        )
    if place.care:
        lines.append(_("Care taken over replies: {care}.", care=_(place.care)))
    if configured.quiet_until and configured.is_quiet(now):
        lines.append(_("They are keeping quiet until {when}.", when=_spell(call, configured.quiet_until)))
    return "\n".join(lines)


def _recast(call: Call) -> str:
    action, typed = call.arguments.get("action", "set").lower(), call.arguments.get("characters", "")
    names = listed_names(call, typed, characters_on_offer(call))
    with call.store.writing() as db:
        if typed:
            present = [mind.character for mind in call.cast]
            named = [ensure_character(db, name) for name in names]
            outcomes = {
                "set": named,
                "add": present + named,
                "remove": [each for each in present if each not in named],
            }
            if not 1 <= len(set(outcomes.get(action, ()))) <= _LARGEST_CAST:
                raise RefusalError(
                    _(
                        "A cast has 1 to {largest_cast} characters. For none, use /admin place off.",
                        largest_cast=_LARGEST_CAST,
                    )
                )
            set_cast(db, call.place, outcomes[action])
            drop_pending_of_absent(db, call.place)
        cast = _cast(db, call.place)
        audit_admin(db, call, call.place, Action.SET_CAST if typed else Action.VIEWED_CAST, names=cast)
        hellos = _greet_on_entering(db, call)
    return "\n\n".join(
        [_("Present here: {cast}. Each knows only what is said while it is.", cast=cast), *hellos]
    )


def _greet_on_entering(db: Connection, call: Call) -> list[str]:
    """Give the group greetings of characters who have just joined, if they may speak here."""
    configured, roster = place_settings(db, call.place), call.roster
    silent = (call.origin.venue and not configured.enabled) or configured.is_quiet(call.clock())
    if call.place.circle.person or silent:
        return []
    entered = [roster.get(mind.name) for mind in cast_of(db, call.place) if mind not in call.cast]
    return [
        f"{each.name}: {set_line(greeting(each, _('everyone'), group=True, seed=call.place.id))}"
        for each in entered
        if each.group_greetings
    ]


def _cast(db: Connection, place: Place) -> str:
    return ", ".join(mind.name for mind in cast_of(db, place))


def _quiet(call: Call) -> str:
    typed = call.arguments.get("duration", "1h")
    if (span := timedelta() if typed.lower() == "off" else read_duration(typed)) is None:
        raise RefusalError(_("Give a time such as 30m, 2h or 1d, or off."))
    until = call.clock() + min(span, _LONGEST_QUIET)
    with call.store.writing() as db:
        change_place(db, call.place.id, quiet_until=until if span else None)
        if span:
            drop_pending(db, call.place.id)
        audit_admin(
            db, call, call.place, Action.SET_QUIET, seconds=round(min(span, _LONGEST_QUIET).total_seconds())
        )
    if not span:
        return _("The characters may speak here again.")
    return _("The characters will listen but not speak here until {when}.", when=_spell(call, until))


def _spell(call: Call, moment: datetime) -> str:
    local = moment.astimezone(call.zone)
    return _("{time} on {date} ({zone})", time=clock_time(local), date=long_date(local), zone=call.zone)


def _signature(name: str, description: str, *options: Option) -> Signature:
    return Signature(f"admin {name}", description, options, Scope.ADMIN, public=True)


PLACE_COMMANDS = (
    Command(
        _signature(
            "place",
            N_("Switch this place on or off, or see how it is set"),
            Option("action", N_("What to set"), ("on", "off", "join-in", "care")),
            Option(
                "value",
                N_("all (with on or off), a percentage (join-in), or quick, checked or letter (care)"),
                words=("all", *_CARES),
            ),
        ),
        _place,
    ),
    Command(
        _signature(
            "cast",
            N_("Choose the characters who are present here"),
            Option("action", N_("What to do (default: set)"), ("set", "add", "remove")),
            Option("characters", N_("Their names"), suggested=True),
        ),
        _recast,
        characters_on_offer,
    ),
    Command(
        _signature(
            "quiet",
            N_("Silence the characters here for a while"),
            Option("duration", N_("30m, 2h, 1d or off"), words=("off",)),
        ),
        _quiet,
    ),
)
