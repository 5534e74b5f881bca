"""`/admin card`: add, read, edit, rename and remove a server's own characters and lorebooks."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import replace

from pydantic import ValidationError

from dreamkin_bot.chat.name_forms import match_name
from dreamkin_bot.commands.admin.audit import Action, audit_admin
from dreamkin_bot.commands.admin.cards.uploads import (
    FILE_MEGABYTES,
    MOST_SHEETS,
    is_taken,
    name_is_taken,
    read_upload,
    require_room,
)
from dreamkin_bot.commands.character_names import listed_names
from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.locales.catalogue import N_, _, all_of, ngettext, translated
from dreamkin_bot.platforms.signatures import Ask, File, Option, Scope, Signature
from dreamkin_memory import (
    Connection,
    change_server,
    find_character,
    first_fault,
    name_key,
    remove_from_casts,
    rename_character,
    server_settings,
    tidy_name,
)
from dreamkin_personality.authoring.sheet_files import ImportedSheet, as_toml, stem_for
from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.hosted import HostedSheet, remove_hosted, save_hosted
from dreamkin_personality.character.seeds import sync_seeds
from dreamkin_personality.character.world import World

_NAME = "admin card"
_LONGEST_DRAFT = 4000  # characters that either platform can show for editing
_BUTTONS = 25
_FIELDS = {
    "description": N_("Description"),
    "temperament": N_("Personality"),
    "scenario": N_("Scenario"),
    "voice": N_("Way of speaking"),
    "greeting": N_("Greeting"),
}


async def _card(call: Call) -> str | Answer:
    call.require_server()
    action = call.arguments.get("action", "").lower() or ("add" if call.files else "edit")
    if action == "add" and call.files:
        answer = await call.store.write(_add, call, await read_upload(call.files[0]))
    elif action in _ACTIONS and "name" in call.arguments:
        answer = await call.store.write(_act, call, _ACTIONS[action])
    elif action == "download" and "name" in call.arguments:
        sheet = (await call.store.read(_find, call)).sheet
        file = await asyncio.to_thread(_as_file, sheet)
        return Answer(
            _("Edit this file, and send it with /admin card add to replace {name}.", name=sheet.name),
            files=[file],
        )
    else:
        return await call.store.read(_overview, call)
    if await call.store.read(call.roster.hosted.catch_up):
        await asyncio.to_thread(sync_seeds, call.store, call.roster, call.clock())
    return answer


def _as_file(sheet: Character | World) -> File:
    return File(f"{stem_for(sheet.name)}.toml", as_toml(sheet).encode())


def _kept(db: Connection, call: Call) -> list[HostedSheet]:
    call.roster.hosted.catch_up(db)
    return call.roster.hosted.of(call.place.server)


def _find(db: Connection, call: Call) -> HostedSheet:
    """A character and a lorebook may share a name. A button says which; typing finds the character.

    A button's name is exact, so that one for Mira, pressed once she is gone, does not reach Mirabel.
    """
    name, kind = call.arguments["name"], call.arguments.get("kind")
    kept = [each for each in _kept(db, call) if kind in (None, each.key[0])]
    meant = name if kind else match_name(name, [each.sheet.name for each in kept], call.aliases)
    for each in kept:
        if each.sheet.name == meant:
            return each
    raise RefusalError(_("This server has no character or lorebook of its own called {name}.", name=name))


def _act(
    db: Connection, call: Call, action: Callable[[Connection, Call, HostedSheet], str | Answer]
) -> str | Answer:
    return action(db, call, _find(db, call))


def _button(label: str, hosted: HostedSheet, action: str, ask: Ask | None = None, **more: str) -> Button:
    return Button(
        label, _NAME, {"action": action, "name": hosted.sheet.name, "kind": hosted.key[0], **more}, ask
    )


def _overview(db: Connection, call: Call) -> Answer:
    kept = _kept(db, call)
    how = _(
        "To add a character card or a lorebook, send its file with /admin card add. It belongs to this "
        "server alone. A file can have {megabytes} MB, and a server can keep {most}.",
        megabytes=FILE_MEGABYTES,
        most=MOST_SHEETS,
    )
    lines = [f"• {_summary(each.sheet)}" for each in kept]
    return Answer(
        "\n".join([how, *lines]), [_button(each.sheet.name, each, "edit") for each in kept[:_BUTTONS]]
    )


def _summary(sheet: Character | World) -> str:
    entries = ngettext("{n} lore entry", "{n} lore entries", len(sheet.lore))
    if isinstance(sheet, Character):
        return _("{name}: a character, with {entries}.", name=sheet.name, entries=entries)
    knowers = all_of(sheet.known_by) or _("everyone")
    return _(
        "{name}: a lorebook with {entries}, known to {names}.",
        name=sheet.name,
        entries=entries,
        names=knowers,
    )


def _add(db: Connection, call: Call, imported: ImportedSheet) -> str | Answer:
    sheet, kept = imported.sheet, _kept(db, call)
    sheet = _changed(sheet, name=tidy_name(call.arguments.get("name", "")) or sheet.name)
    new = HostedSheet(str(call.place.server), sheet, imported.avatar)
    before = next((each for each in kept if each.key == new.key), None)
    require_room(db, call.roster, new, kept)
    save_hosted(db, replace(new, picture=new.picture or before.picture) if before else new)
    audit_admin(db, call, call.place, Action.EDITED_FILE if before else Action.ADDED_FILE, name=sheet.name)
    lines = [_("Replaced.") if before else _("Added."), _summary(sheet)]
    if imported.unused:
        lines.append(_("Not used: {things}.", things="; ".join(map(translated, imported.unused))))
    buttons = [_button(_("Edit"), new, "edit")]
    if isinstance(sheet, Character):
        join = {"action": "add", "characters": sheet.name}
        buttons.insert(0, Button(_("Bring {name} here", name=sheet.name), "admin cast", join))
    if before:  # there was no preview, so nothing may be lost
        lines.append(_("This file holds the version that it replaced."))
        return Answer(" ".join(lines), buttons, [_as_file(before.sheet)])
    return Answer(" ".join(lines), buttons, public=True)


def _edit(db: Connection, call: Call, hosted: HostedSheet) -> str | Answer:
    sheet, field, text = hosted.sheet, call.arguments.get("field"), call.arguments.get("text", "").strip()
    if field is None:
        return Answer(_summary(sheet), _editing_buttons(hosted))
    if field == "known_by":
        sheet = _changed(sheet, known_by=_knowers(call, text))
    elif field == "lore":
        keys, __, words = text.partition("\n") if "\n" in text else text.partition(":")
        entry = {
            "keys": list(filter(None, map(str.strip, re.split(r"[,;、，]", keys.replace("/", " "))))),
            "text": words.strip(),
        }
        sheet = _changed(sheet, lore=[*sheet.lore, entry])
    else:
        sheet = _changed(sheet, **{field: text})
    require_room(db, call.roster, hosted := replace(hosted, sheet=sheet), [hosted])
    save_hosted(db, hosted)
    audit_admin(db, call, call.place, Action.EDITED_FILE, name=sheet.name)
    return Answer(" ".join([_("Saved."), _summary(sheet)]), _editing_buttons(hosted))


def _editing_buttons(hosted: HostedSheet) -> list[Button]:
    """A text that is too long to be shown whole is edited in the file."""
    sheet = hosted.sheet
    if isinstance(sheet, Character):
        asks = {field: Ask("text", _(label), getattr(sheet, field)) for field, label in _FIELDS.items()}
    else:
        asks = {"known_by": Ask("text", _("Who knows it (* for all)"), ", ".join(sheet.known_by) or "*")}
    fitting = {
        field: ask for field, ask in asks.items() if len(ask.draft) <= _LONGEST_DRAFT - len(ask.label) - 2
    }
    return [
        *(_button(ask.label, hosted, "edit", ask, field=field) for field, ask in fitting.items()),
        _button(
            _("Add a lore entry"),
            hosted,
            "edit",
            Ask("text", _("Keywords, then the text on a new line")),
            field="lore",
        ),
        _button(_("Download"), hosted, "download"),
        _rename_button(hosted),
        _button(_("Remove"), hosted, "remove"),
    ]


def _rename_button(hosted: HostedSheet) -> Button:
    return _button(_("Rename"), hosted, "rename", Ask("text", _("The new name"), hosted.sheet.name))


def _knowers(call: Call, typed: str) -> list[str]:
    return [] if typed.strip() == "*" else listed_names(call, typed, call.names_here())


def _changed(sheet: Character | World, **values: object) -> Character | World:
    try:
        return type(sheet).model_validate(dict(sheet) | values)
    except ValidationError as error:
        raise RefusalError(
            _("That cannot be saved. The fault: {fault}", fault=translated(first_fault(error, ())[1]))
        ) from None


def _rename(db: Connection, call: Call, hosted: HostedSheet) -> str | Answer:
    if "text" not in call.arguments:
        return Answer(_summary(hosted.sheet), [_rename_button(hosted)])
    renamed = replace(hosted, sheet=_changed(hosted.sheet, name=tidy_name(call.arguments["text"])))
    old, new, kept = hosted.sheet.name, renamed.sheet.name, _kept(db, call)
    is_character = isinstance(hosted.sheet, Character)
    known = is_character and (is_taken(call.roster, new) or find_character(db, new))
    if renamed.key != hosted.key and (known or renamed.key in [each.key for each in kept]):
        raise name_is_taken(new)
    remove_hosted(db, hosted)
    save_hosted(db, renamed)
    if _is_in_play(call, hosted):
        _follow_renaming(db, call, old, new, kept)
    audit_admin(db, call, call.place, Action.RENAMED_FILE, name=old, new=new)
    return _("{old} is now called {new}.", old=old, new=new)


def _is_in_play(call: Call, hosted: HostedSheet) -> bool:
    """Whether a card is the character of its name. An operator's file outranks it, and is every server's."""
    return isinstance(hosted.sheet, Character) and call.roster.is_hosted(hosted.sheet.name)


def _follow_renaming(db: Connection, call: Call, old: str, new: str, kept: list[HostedSheet]) -> None:
    """Take along a character's memories, its aliases, and the lorebooks that it knows."""
    assert call.place.server is not None
    if character := find_character(db, old):
        rename_character(db, character, new)
    aliases = server_settings(db, call.place.server).aliases
    change_server(
        db, call.place.server, aliases={new if name == old else name: it for name, it in aliases.items()}
    )
    for each in kept:
        if isinstance(each.sheet, World) and name_key(old) in map(name_key, each.sheet.known_by):
            knowers = [new if name_key(name) == name_key(old) else name for name in each.sheet.known_by]
            save_hosted(db, replace(each, sheet=_changed(each.sheet, known_by=knowers)))


def _remove(db: Connection, call: Call, hosted: HostedSheet) -> str | Answer:
    name = hosted.sheet.name
    if "confirmed" not in call.arguments:
        return Answer(
            _(
                "This removes {name} from the whole server. Download it first if you may want it back. What "
                "was said stays remembered, until it is erased with /forget.",
                name=name,
            ),
            [
                _button(_("Remove {name}", name=name), hosted, "remove", confirmed="yes"),
                _button(_("Download"), hosted, "download"),
            ],
        )
    remove_hosted(db, hosted)
    if _is_in_play(call, hosted) and (character := find_character(db, name)):
        remove_from_casts(db, character)
    audit_admin(db, call, call.place, Action.REMOVED_FILE, name=name)
    return _("{name} is removed.", name=name)


_ACTIONS = {"edit": _edit, "rename": _rename, "remove": _remove}

CARD = Command(
    Signature(
        _NAME,
        N_("Add or change this server's own characters and lorebooks"),
        (
            Option("action", N_("What to do"), ("add", "download", *_ACTIONS)),
            Option("name", N_("Its name"), suggested=True),
            Option("file", N_("A card or a lorebook: PNG, JSON, CHARX or TOML"), file=True),
        ),
        Scope.ADMIN,
    ),
    _card,
    lambda call, _: [each.sheet.name for each in call.roster.hosted.of(call.place.server)],
)
