"""`/admin audit` reads the audit log, and the other admin commands write to it through `audit_admin`."""

from dataclasses import replace
from datetime import timedelta
from enum import StrEnum, auto

from dreamkin_bot.commands.admin.scope import PLACE, inspected_place, suggest_scope
from dreamkin_bot.commands.command import Answer, Button, Call, Command
from dreamkin_bot.locales.catalogue import N_, _, clock_time, long_date, set_line
from dreamkin_bot.locales.durations import spell_duration
from dreamkin_bot.platforms.signatures import Scope, Signature
from dreamkin_memory import (
    Address,
    AuditEntry,
    Connection,
    Place,
    find_person,
    find_place,
    read_audit,
    record_audit,
    rooms_of_person,
)

_PAGE = 15


class Action(StrEnum):
    """What an admin did. The value is stored, so it never changes."""

    ALLOWED = auto()
    BLOCKED = auto()
    READ_AUDIT = auto()
    CHECKED_HEALTH = auto()
    VIEWED_SETTINGS = auto()
    CHANGED_SETTING = auto()
    VIEWED_CAST = auto()
    SET_CAST = auto()
    SET_QUIET = auto()
    LISTED_MEMORIES = auto()
    SEARCHED_MEMORIES = auto()
    VIEWED_MEMORY = auto()
    REWORDED_MEMORY = auto()
    REPLACED_MEMORY = auto()
    PINNED_MEMORY = auto()
    UNPINNED_MEMORY = auto()
    ERASED_MEMORY = auto()
    USED_PERSONA = auto()
    ASKED_DREAM = auto()
    PREVIEWED_HELD = auto()
    CARRIED_HELD = auto()
    SET_APART = auto()
    JOINED_CIRCLE = auto()
    KEPT_PLACE = auto()
    ERASED_PLACE = auto()
    SET_ALIASES = auto()
    APPOINTED = auto()
    DISMISSED = auto()
    SET_LANGUAGE = auto()
    ADDED_FILE = auto()
    EDITED_FILE = auto()
    RENAMED_FILE = auto()
    REMOVED_FILE = auto()


_WORDING: dict[str, str] = {
    Action.ALLOWED: N_("allowed {subject}"),
    Action.BLOCKED: N_("blocked {subject}"),
    Action.READ_AUDIT: N_("read the audit log"),
    Action.CHECKED_HEALTH: N_("checked the health"),
    Action.VIEWED_SETTINGS: N_("viewed the settings"),
    Action.CHANGED_SETTING: N_("set {setting}"),
    Action.VIEWED_CAST: N_("viewed the cast"),
    Action.SET_CAST: N_("set the cast to {names}"),
    Action.SET_QUIET: N_("set quiet for {span}"),
    Action.LISTED_MEMORIES: N_("listed the memories of {names}"),
    Action.SEARCHED_MEMORIES: N_("searched the memories of {names}"),
    Action.VIEWED_MEMORY: N_("viewed {name}'s memory {memory}"),
    Action.REWORDED_MEMORY: N_("reworded {name}'s memory {memory}"),
    Action.REPLACED_MEMORY: N_("wrote {new} in place of {name}'s memory {memory}"),
    Action.PINNED_MEMORY: N_("pinned {name}'s memory {memory}"),
    Action.UNPINNED_MEMORY: N_("unpinned {name}'s memory {memory}"),
    Action.ERASED_MEMORY: N_("erased {name}'s memory {memory}"),
    Action.USED_PERSONA: N_("used {command} on {name}'s persona"),
    Action.ASKED_DREAM: N_("asked for a dream"),
    Action.PREVIEWED_HELD: N_("previewed held memory"),
    Action.CARRIED_HELD: N_("carried held memory over"),
    Action.SET_APART: N_("set the place apart"),
    Action.JOINED_CIRCLE: N_("joined the place to its circle"),
    Action.KEPT_PLACE: N_("kept the memory of a deleted place"),
    Action.ERASED_PLACE: N_("erased the place's memory"),
    Action.SET_ALIASES: N_("changed what {name} is called"),
    Action.APPOINTED: N_("made {subject} a moderator"),
    Action.DISMISSED: N_("dismissed {subject} as a moderator"),
    Action.SET_LANGUAGE: N_("set the language to {setting}"),
    Action.ADDED_FILE: N_("added {name}"),
    Action.EDITED_FILE: N_("edited {name}"),
    Action.RENAMED_FILE: N_("renamed {name} to {new}"),
    Action.REMOVED_FILE: N_("removed {name}"),
}


def audit_admin(db: Connection, call: Call, place: Place, action: Action, /, **values: object) -> None:
    details = {name: str(value) for name, value in {**values, "place": place.address}.items()}
    record_audit(db, call.clock(), str(call.origin.account), place.circle.id, action, details)


def describe_action(entry: AuditEntry) -> str:
    """Word an entry in the reader's language. One that was stored as a sentence is shown as it is."""
    if entry.details is None:
        return entry.action
    values = dict(entry.details)
    if "seconds" in values:
        values["span"] = spell_duration(timedelta(seconds=int(values["seconds"])))
    if "setting" in values:
        values["setting"] = " ".join(map(set_line, values["setting"].split()))
    ended = entry.action == Action.SET_QUIET and values.get("seconds") == "0"
    action = _("ended the quiet") if ended else _(_WORDING[entry.action], **values)
    return _("{action} in {place}", action=action, place=entry.details["place"])


def name_of(db: Connection, call: Call, subject: Address) -> str:
    """Name a role or an account. A stranger to this server stays an id: who uses the bot is private."""
    if role := dict(call.origin.server_roles).get(subject):
        return f"@{role.removeprefix('@')}"
    person = find_person(db, subject)
    if person and (call.operator or call.place.circle.server in rooms_of_person(db, person.id)):
        return f"{person.name} ({subject})"
    return str(subject)


def _named(db: Connection, call: Call, entry: AuditEntry) -> str:
    """Say who did what. Names are looked up now, as an entry holds only ids, which erasure need not reach."""

    def who(text: str) -> str:
        return name_of(db, call, Address.parse(text)) if ":" in text else text

    if details := dict(entry.details or {}):
        place = find_place(db, Address.parse(details["place"]))
        if place and (call.operator or place.circle.id == entry.circle_id):  # else it has other readers now
            details["place"] = place.name
        if "subject" in details:
            details["subject"] = who(details["subject"])
        entry = replace(entry, details=details)
    return f"{who(entry.account)} {describe_action(entry)}"


async def _audit(call: Call) -> Answer:
    return await call.store.write(_page, call, await inspected_place(call))


def _page(db: Connection, call: Call, place: Place) -> Answer:
    circle = None if call.operator and "place" not in call.arguments else place.circle.id
    rows = read_audit(db, _PAGE + 1, circle=circle, before=int(call.arguments.get("before", 0)))
    audit_admin(db, call, place, Action.READ_AUDIT)
    lines = [
        f"{long_date(at := row.at.astimezone(call.zone))}, {clock_time(at)}: {_named(db, call, row)}"
        for row in rows[:_PAGE]
    ]
    older = (
        [Button(_("Older"), "admin audit", {**call.arguments, "before": str(rows[-2].id)})]
        if rows[_PAGE:]
        else []
    )
    return Answer("\n".join(lines) or _("No admin has looked at or changed anything here."), older)


AUDIT = Command(
    Signature("admin audit", N_("See what admins have looked at and changed"), (PLACE,), Scope.ADMIN),
    _audit,
    suggest_scope,
)
