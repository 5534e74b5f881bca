"""`/admin memory`: search, show, edit, pin and erase what the characters of a place remember."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from dreamkin_bot.commands.admin.audit import audit_admin
from dreamkin_bot.commands.admin.scope import CHARACTER, PLACE, inspected_place, minds_in, suggest_scope
from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.listing import drop_vectors, one_line, show_history, show_message
from dreamkin_bot.commands.memory.remember import MEMORY_LIMIT
from dreamkin_bot.console import count
from dreamkin_bot.platforms.signatures import Ask, Option, Scope, Signature
from dreamkin_memory.base.text import spell_date
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.places import Place
from dreamkin_memory.log.records import Memory, Message
from dreamkin_memory.memories.beliefs import belief_history, correct_memory, open_conflicts
from dreamkin_memory.memories.storing import CURRENT, pin_memory
from dreamkin_memory.privacy.erasure import erase, preview_erasure
from dreamkin_memory.privacy.rights import with_tellings
from dreamkin_memory.recall.search import RELEVANCE_FLOOR, recall
from dreamkin_memory.store.tables.knowledge import memories

_PAGE = 8
_FOUND = 40


@dataclass(frozen=True)
class _Subject:
    """One memory, found through the gate of the mind that holds it."""

    call: Call
    place: Place
    mind: Mind
    memory: Memory
    text: str  # whatever followed its number

    def button(self, label: str, action: str, ask: Ask | None = None, **more: str) -> Button:
        return _button(self.call, label, ask, action=action, about=str(self.memory.id), **more)

    def note(self, db: Connection, verb: str) -> None:
        audit_admin(db, self.call, self.place, f"{verb} {self.mind.name}'s memory {self.memory.id}")


async def _memory(call: Call) -> str | Answer:
    place, action = await inspected_place(call), call.arguments.get("action", "search").lower()
    if action == "search":
        return await asyncio.to_thread(_search, call, place)
    if action not in _ACTIONS:
        raise RefusalError(f"Choose from search, {', '.join(_ACTIONS)}.")
    if action == "erase" and "confirmed" in call.arguments:
        return await asyncio.to_thread(_erase, call, place)
    return await call.installation.store.write(lambda db: _ACTIONS[action](db, _subject(db, call, place)))


def _search(call: Call, place: Place) -> Answer:
    """Each mind is read through its inner gate, so nothing is shown from beyond the circle inspected."""
    about, page = call.arguments.get("about"), int(call.arguments.get("page", 0))
    with call.installation.store.writing() as db:
        there = minds_in(db, call, place)
        audit_admin(db, call, place, f"{'searched' if about else 'listed'} the memories of {_names(there)}")
        conflicts = sum(len(open_conflicts(db, inner_gate(mind))) for mind in there)
    ranked = [
        (rank, mind, item)
        for mind in there
        for rank, item in enumerate(_found(call, mind, about, (page + 1) * _PAGE + 1))
    ]
    found = sorted(ranked, key=lambda each: each[0])[page * _PAGE :]
    lines = [f"{mind.name} · {_line(call, item)}" for _, mind, item in found[:_PAGE]]
    buttons = [
        _button(call, f"#{item.id}", action="show", about=str(item.id))
        for _, _, item in found[:_PAGE]
        if isinstance(item, Memory)
    ]
    for label, to, there_is in (("Previous", page - 1, page > 0), ("Next", page + 1, len(found) > _PAGE)):
        if there_is:
            buttons.append(Button(label, "admin memory", {**call.arguments, "page": str(to)}))
    if conflicts:
        lines.append(f"{count(conflicts, 'contradiction')} still open.")
    heading = f"In {place.name}, page {page + 1}:" if found else f"Nothing was found in {place.name}."
    return Answer("\n".join([heading, *lines]), buttons)


def _found(call: Call, mind: Mind, about: str | None, limit: int) -> Sequence[Message | Memory]:
    if about:
        return [
            each.item
            for each in recall(
                call.installation.index, inner_gate(mind), about, limit=_FOUND, floor=RELEVANCE_FLOOR
            )
        ]
    with call.installation.store.reading() as db:
        return inner_gate(mind).memories(db, CURRENT, order=[memories.c.id.desc()], limit=limit)


def _subject(db: Connection, call: Call, place: Place) -> _Subject:
    number, *text = call.arguments.get("about", "").removeprefix("#").split(maxsplit=1) or [""]
    if not (number.isascii() and number.isdecimal() and len(number) < 10):
        raise RefusalError("Give the memory's number, as /admin memory search shows it.")
    for mind in minds_in(db, call, place):
        for memory in inner_gate(mind).memories(db, memories.c.id == int(number)):
            return _Subject(call, place, mind, memory, call.arguments.get("text", "".join(text)).strip())
    raise RefusalError(f"There is no memory #{number} in {place.name}.")


def _show(db: Connection, subject: _Subject) -> Answer:
    call, memory = subject.call, subject.memory
    told = belief_history(db, inner_gate(subject.mind), memory.id)
    assert told is not None  # it was read in this same transaction
    subject.note(db, "viewed")
    heading = f"{subject.mind.name}'s memory #{memory.id}:\n"
    text = heading + show_history(told, call.zone, call.installation.clock())
    buttons = [
        subject.button("Edit", "edit", _rewording(memory)),
        subject.button("Unpin", "unpin") if memory.pinned else subject.button("Pin", "pin"),
        subject.button("Erase", "erase"),
    ]
    related = (*told.later, *told.rivals, *told.earlier, *told.premises)[:_PAGE]
    others = [
        _button(call, f"#{each.id}: {one_line(each.text, 8)}", action="show", about=str(each.id))
        for each in related
    ]
    return Answer(text, buttons + others)


def _edit(db: Connection, subject: _Subject) -> str | Answer:
    memory = subject.memory
    if memory.superseded_by:
        raise RefusalError(f"That memory has been replaced. Edit #{memory.superseded_by} instead.")
    if not subject.text:
        subject.note(db, "viewed")
        return Answer(f"#{memory.id}: {memory.text}", [subject.button("Edit", "edit", _rewording(memory))])
    if len(subject.text) > MEMORY_LIMIT:
        raise RefusalError(f"A memory can hold {MEMORY_LIMIT:,} characters at most. Nothing was changed.")
    new = correct_memory(db, memory, subject.text, subject.call.installation.clock())
    subject.note(db, f"wrote {new} in place of")
    return f"{subject.mind.name} now remembers #{new}: {subject.text}\nIts old wording is kept."


def _pin(db: Connection, subject: _Subject) -> str:
    pin_memory(db, subject.memory.id)
    subject.note(db, "pinned")
    return f"#{subject.memory.id} is pinned, and will never fade."


def _unpin(db: Connection, subject: _Subject) -> str:
    pin_memory(db, subject.memory.id, pinned=False)
    subject.note(db, "unpinned")
    return f"#{subject.memory.id} is no longer pinned."


def _erase(call: Call, place: Place) -> str:
    with call.installation.store.writing() as db:
        subject = _subject(db, call, place)
        erased = erase(db, with_tellings(db, subject.memory), call.installation.clock())
        subject.note(db, "erased")
    drop_vectors(call.installation, erased.minds)
    return f"#{subject.memory.id} is erased."


def _preview(db: Connection, subject: _Subject) -> Answer:
    """Only this mind's losses are counted: the rest would tell of what was said in DMs."""
    memory, gate = subject.memory, inner_gate(subject.mind)
    roots = with_tellings(db, memory)
    subject.note(db, "viewed")
    going = gate.lasting(db, preview_erasure(db, roots).kinds.keys() - {memory.id}).values()
    lines = sum(isinstance(item, Message) for item in going)
    return Answer(
        f"Erase “{one_line(memory.text, 100)}”? With it go {count(lines, 'message')} that said or repeated "
        f"it, and {count(len(going) - lines, 'other memory', 'other memories')}. A paraphrase may survive.",
        [subject.button("Erase it", "erase", confirmed="yes"), subject.button("Keep it", "show")],
    )


def _rewording(memory: Memory) -> Ask:
    return Ask("text", "What should be remembered", memory.text)


def _button(call: Call, label: str, ask: Ask | None = None, /, **arguments: str) -> Button:
    where = {name: call.arguments[name] for name in ("place", "character") if name in call.arguments}
    return Button(label, "admin memory", where | arguments, ask)


def _line(call: Call, item: Message | Memory) -> str:
    if isinstance(item, Message):
        return show_message(item, call.zone)
    marks = [
        item.kind,
        spell_date(item.said_at.astimezone(call.zone)),
        *(["past"] if item.superseded_by else []),
    ]
    return f"#{item.id}: {one_line(item.text, 50)} ({', '.join(marks)})"


def _names(there: Sequence[Mind]) -> str:
    return " and ".join(mind.name for mind in there)


_ACTIONS: dict[str, Callable[[Connection, _Subject], str | Answer]] = {
    "show": _show,
    "edit": _edit,
    "pin": _pin,
    "unpin": _unpin,
    "erase": _preview,
}

ADMIN_MEMORY = Command(
    Signature(
        "admin memory",
        "Search, show, edit, pin or erase what is remembered",
        (
            Option("action", "What to do (default: search)", ("search", *_ACTIONS)),
            Option("about", "Words to search for, or a memory's number"),
            CHARACTER,
            PLACE,
        ),
        Scope.ADMIN,
    ),
    _memory,
    suggest_scope,
)
