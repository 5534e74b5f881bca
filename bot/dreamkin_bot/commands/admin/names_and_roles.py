"""`/admin alias` and `/admin moderator`: what a server calls its characters, and who helps to run it."""

import re

from dreamkin_bot.commands.admin.allow_block import WHO, find_subject
from dreamkin_bot.commands.admin.audit import Action, audit_admin, name_of
from dreamkin_bot.commands.character_names import leading_name
from dreamkin_bot.commands.command import Call, Command, RefusalError, suggest_cast
from dreamkin_bot.locales.catalogue import N_, _, all_of
from dreamkin_bot.platforms.signatures import Option, Scope, Signature
from dreamkin_bot.safety.access import ROLE
from dreamkin_memory import Address, Connection, change_server, name_key, server_settings, tidy_name

_MOST_ALIASES, _ALIAS_LENGTHS = 10, range(2, 41)
_ACTION = Option("action", N_("What to do (default: add)"), ("add", "remove"))


def _alias(call: Call) -> str:
    server, removing = call.require_server(), call.arguments.get("action", "").lower() == "remove"
    with call.store.writing() as db:
        aliases = dict(server_settings(db, server).aliases)
        if "character" in call.arguments:
            name, typed = _read_aliases(call)
            kept = [each for each in aliases.get(name, ()) if name_key(each) not in map(name_key, typed)]
            aliases[name] = kept if removing else [*kept, *typed]
            _check(call, name, aliases)
            change_server(db, server, aliases={name: each for name, each in aliases.items() if each})
            audit_admin(db, call, call.place, Action.SET_ALIASES, name=name)
    lines = [
        _("{character} also answers to {names}.", character=name, names=all_of(each))
        for name, each in aliases.items()
        if each
    ]
    return "\n".join(lines) or _(
        "No character has an alias here. Each answers to its name and its first name."
    )


def _read_aliases(call: Call) -> tuple[str, list[str]]:
    """Read a character's name and its aliases. A typed command may have cut the name at a space."""
    whole = f"{call.arguments['character']} {call.arguments.get('names', '')}".strip()
    name, rest = leading_name(call, whole, call.names_here())
    if name:
        return name, list(dict.fromkeys(filter(None, map(tidy_name, re.split(r"[,;、，]", rest)))))
    raise RefusalError(_("Give a character's full name, then its aliases with commas between them."))


def _check(call: Call, name: str, aliases: dict[str, list[str]]) -> None:
    if len(aliases[name]) > _MOST_ALIASES or any(len(each) not in _ALIAS_LENGTHS for each in aliases[name]):
        raise RefusalError(
            _(
                "A character can have {most} aliases, each of {shortest} to {longest} letters.",
                most=_MOST_ALIASES,
                shortest=_ALIAS_LENGTHS[0],
                longest=_ALIAS_LENGTHS[-1],
            )
        )
    others = [
        *(mind.name for mind in call.cast),
        *(it for other in aliases if other != name for it in aliases[other]),
    ]
    if taken := [each for each in aliases[name] if name_key(each) in map(name_key, others)]:
        raise RefusalError(_("A character already answers to {name}.", name=taken[0]))


def _moderator(call: Call) -> str:
    server, removing = call.require_server(), call.arguments.get("action", "").lower() == "remove"
    with call.store.writing() as db:
        moderators = set(server_settings(db, server).moderators)
        if "who" in call.arguments or call.replied_to:
            subject, is_role = find_subject(db, call)
            if subject == server:
                raise RefusalError(_("Choose a role that not everyone has."))
            entry = f"{ROLE}{subject}" if is_role else str(subject)
            moderators = moderators - {entry} if removing else moderators | {entry}
            change_server(db, server, moderators=sorted(moderators))
            done = Action.DISMISSED if removing else Action.APPOINTED
            audit_admin(db, call, call.place, done, subject=subject)
        names = [_moderator_name(db, call, each) for each in sorted(moderators)]
    if not names:
        return _("There are no moderators here. Name a role or a person after /admin moderator.")
    return _("These can quiet the characters, block people and erase: {names}.", names=all_of(names))


def _moderator_name(db: Connection, call: Call, entry: str) -> str:
    address = Address.parse(entry.removeprefix(ROLE))
    return f"<@&{address.outside_id}>" if entry.startswith(ROLE) else name_of(db, call, address)


ALIAS = Command(
    Signature(
        "admin alias",
        N_("Give a character other names to answer to"),
        (
            _ACTION,
            Option("character", N_("The character"), suggested=True),
            Option("names", N_("Its aliases, with commas between them")),
        ),
        Scope.ADMIN,
        public=True,
    ),
    _alias,
    suggest_cast,
)
MODERATOR = Command(
    Signature(
        "admin moderator", N_("Let a role or person quiet, block and erase"), (_ACTION, *WHO), Scope.ADMIN
    ),
    _moderator,
)
