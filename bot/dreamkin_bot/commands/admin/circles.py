"""`/admin circles`: which places share a memory, and what becomes of it when they change."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from dreamkin_bot.commands.admin.audit import Action, audit_admin
from dreamkin_bot.commands.admin.scope import readable_places
from dreamkin_bot.commands.command import NOT_AN_ADMIN, Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.listing import describe_erasure, show_some
from dreamkin_bot.locales.catalogue import N_, _, all_of, long_date, ngettext, using_locale
from dreamkin_bot.locales.readers import locale_in
from dreamkin_bot.platforms.signatures import Option, Scope, Signature
from dreamkin_memory import (
    Carry,
    Connection,
    Place,
    PlaceId,
    Room,
    Sharing,
    awaiting_erasure,
    carried_memories,
    carry_over,
    erase,
    get_place,
    keep_place,
    lenders_to,
    live_places,
    place_settings,
    places_in_circles,
    plan_carry,
    post_notice,
    preview_erasure,
    rejoin,
    room_of,
    said_within,
    set_apart,
)

_NAME = "admin circles"
_MEMORIES_SHOWN, _NAMES_SHOWN, _DELETED_SHOWN = 8, 15, 10


async def _circles(call: Call) -> str | Answer:
    if call.origin.venue is None:
        raise RefusalError(_("Only the places of a server or group share memory."))
    action, room = call.arguments.get("action", "").strip().lower(), call.origin.venue.room
    if action in ("carry", "join") and not call.admin:  # one who is shut out may still erase, but not share
        raise RefusalError(_(NOT_AN_ADMIN))
    if action in _ACTIONS:
        return await call.store.write(_ACTIONS[action], call, room)
    server = room.server
    deleted = await readable_places(call, await call.store.read(awaiting_erasure, server))
    if action == "keep" and "deleted" in call.arguments:
        return await call.store.write(_keep, call, deleted)
    if action not in ("", "keep"):
        raise RefusalError(_("Give carry, apart, join, keep or erase, or nothing to see what is shared."))
    there = await call.store.read(live_places, server.platform, server.outside_id)
    return await call.store.read(_overview, call, await readable_places(call, there), deleted)


def _overview(db: Connection, call: Call, readable: Sequence[Place], deleted: Sequence[Place]) -> Answer:
    by_circle = defaultdict(list)
    for place in readable:
        if place.parent is None or room_of(db, place.circle.id).address == place.address:
            by_circle[place.circle].append(place)
    lines = [_("The places on each line share one memory:")]
    for circle, there in by_circle.items():
        lenders = lenders_to(db, circle)
        line = f"• {_names(there)}"
        if room_of(db, circle.id).sharing is Sharing.APART:
            line += " " + _("(set apart)")
        if wider := [place for each, theirs in by_circle.items() if each.id in lenders for place in theirs]:
            line += " " + _("(also recalls what is said in {places})", places=_names(wider))
        lines.append(line)
    buttons = []
    if plan := plan_carry(db, call.place):
        lines += ["", *_describe(plan)]
        buttons.append(Button(_("Preview carrying it over"), _NAME, {"action": "carry"}))
    for place in deleted[:_DELETED_SHOWN]:
        assert place.erase_at is not None
        day = long_date(place.erase_at.astimezone(call.zone))
        lines.append(
            _("{place} was deleted. Its memory will be erased on {date}.", place=place.name, date=day)
        )
        keep = {"action": "keep", "deleted": str(place.id)}
        buttons.append(Button(_("Keep the memory of {place}", place=place.name), _NAME, keep))
    return Answer("\n".join(lines), buttons)


def _describe(plan: Carry) -> list[str]:
    lines = []
    if plan.held:
        lines.append(
            ngettext(
                "{n} message is held, because {places} had other readers when it was said.",
                "{n} messages are held, because {places} had other readers when they were said.",
                sum(each.messages for each in plan.held),
                places=_names(each.place for each in plan.held),
            )
        )
    if plan.twins:
        lines.append(
            _("The same people can read {places}, whose memory is not shared yet.", places=_names(plan.twins))
        )
    return lines


def _carry(db: Connection, call: Call, room: Room) -> str | Answer:
    place = get_place(db, call.place.id)
    plan = plan_carry(db, place)
    if not plan:
        return _("No memory is held for this place.")
    # A button stands for what its preview showed, and for the audience that it was shown for.
    shown = repr((place.circle.id, sorted(plan.by_circle.items()), [each.id for each in plan.twins]))
    if call.arguments.get("confirmed") == shown:
        carry_over(db, place, plan)
        audit_admin(db, call, get_place(db, place.id), Action.CARRIED_HELD)
        with using_locale(locale_in(db, call.settings.language, place)):
            notice = _("An admin has carried earlier memory over. /privacy shows your choices.")
        post_notice(db, place.id, notice)
        return _(
            "Carried over. Where someone had chosen differently in two places, the stricter choice holds."
        )
    count, readable = carried_memories(db, place, plan, None if call.operator else call.person.id)
    audit_admin(db, call, place, Action.PREVIEWED_HELD)
    lines = _describe(plan)
    if count:
        lines.append(ngettext("{n} memory was made from them.", "{n} memories were made from them.", count))
    once_each = list({each.text: each for each in readable}.values())  # every character has a copy
    lines += show_some(once_each, call.zone, _MEMORIES_SHOWN)
    lines += [
        "",
        _(
            "Once it is carried over, the characters may bring it up with anyone who can read {places}. "
            "That cannot be undone.",
            places=_names(_channels_with(db, place)),
        ),
    ]
    return Answer(
        "\n".join(lines), [Button(_("Carry it over"), _NAME, {"action": "carry", "confirmed": shown})]
    )


def _apart(db: Connection, call: Call, room: Room) -> str:
    place, now = call.place, room_of(db, call.place.circle.id)
    if place.address == room.server:
        raise RefusalError(_("A group shares its memory with no other. A topic in it can be set apart."))
    if now.sharing not in (Sharing.OWN, Sharing.APART) or now.address != place.address:
        set_apart(db, place, room)
        audit_admin(db, call, get_place(db, place.id), Action.SET_APART)
    return _(
        "{place} is set apart: what is said here is recalled in no other channel or topic. A memory that was "
        "made partly from other places stays with them. /admin circles join shares it again.",
        place=place.name,
    )


def _join(db: Connection, call: Call, room: Room) -> str | Answer:
    place, now = call.place, room_of(db, call.place.circle.id)
    if now.sharing is Sharing.OWN:
        raise RefusalError(_("An age-restricted channel or a private thread never shares its memory."))
    if now.sharing is not Sharing.APART:
        return _carry(db, call, room)
    if now.address != place.address:
        raise RefusalError(_("This follows its channel, so give the command there."))
    if "confirmed" not in call.arguments:
        return Answer(
            _(
                "All that was said in {place} will be recalled in the other places that have its readers.",
                place=place.name,
            ),
            [Button(_("Share its memory"), _NAME, {"action": "join", "confirmed": "yes"})],
        )
    rejoin(db, place, room)
    place = get_place(db, place.id)
    audit_admin(db, call, place, Action.JOINED_CIRCLE)
    return _("These now share one memory: {places}.", places=_names(_channels_with(db, place)))


def _keep(db: Connection, call: Call, deleted: Sequence[Place]) -> str:
    place = next((each for each in deleted if str(each.id) == call.arguments["deleted"]), None)
    if place is None:
        raise RefusalError(_("That memory has been kept or erased already."))
    keep_place(db, place)
    audit_admin(db, call, place, Action.KEPT_PLACE)
    return _("The characters remember what was said in {place} again.", place=place.name)


def ask_about_memory(db: Connection, place: Place, state: str) -> str | Answer:
    """Ask what to do with the memory of a place that has just been switched off."""
    if not said_within(db, place):
        return state
    question = _("What was said here is still remembered, and may come up in places that share its memory.")
    return Answer(
        f"{state}\n{question}",
        [
            Button(_("Keep its memory"), _NAME, {"action": "erase", "cancelled": "yes"}),
            Button(_("Erase its memory"), _NAME, {"action": "erase", "within": str(place.id)}),
        ],
    )


def _erase(db: Connection, call: Call, room: Room) -> str | Answer:
    place = (
        get_place(db, PlaceId(int(call.arguments["within"]))) if "within" in call.arguments else call.place
    )
    if "cancelled" in call.arguments:
        return _("Its memory is kept. /admin circles erase can erase it later.")
    said = said_within(db, place)
    if "confirmed" in call.arguments:
        audit_admin(db, call, place, Action.ERASED_PLACE)
        return _("Forgotten: {erased}.", erased=describe_erasure(erase(db, said, call.clock())))
    if not said:
        return _("There is nothing here to forget.")
    return Answer(
        _(
            "Forgetting all that was said in {place} and its threads erases {erased}. It cannot be undone.",
            place=place.name,
            erased=describe_erasure(preview_erasure(db, said)),
        ),
        [
            Button(_("Erase it all"), _NAME, {**call.arguments, "confirmed": "yes"}),
            Button(_("Keep its memory"), _NAME, {"action": "erase", "cancelled": "yes"}),
        ],
    )


def _channels_with(db: Connection, place: Place) -> list[Place]:
    there = places_in_circles(db, [place.circle.id], imported=False)
    return [each for each in there if each.parent is None and place_settings(db, each).enabled] or [place]


def _names(named: Iterable[Place]) -> str:
    names = list(dict.fromkeys(place.name for place in named))
    more = len(names) - _NAMES_SHOWN
    return all_of([*names[:_NAMES_SHOWN], *([ngettext("{n} more", "{n} more", more)] if more > 0 else [])])


_ACTIONS: dict[str, Callable[[Connection, Call, Room], str | Answer]] = {
    "carry": _carry,
    "apart": _apart,
    "join": _join,
    "erase": _erase,
}

CIRCLES = Command(
    Signature(
        _NAME,
        N_("See which places share memory, carry it over, or set this one apart"),
        (Option("action", N_("What to do"), ("carry", "apart", "join", "keep", "erase")),),
        Scope.ADMIN,
    ),
    _circles,
    inalienable=True,
)
