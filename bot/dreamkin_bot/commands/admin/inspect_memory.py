"""`/admin memory`: search, show, edit, pin and erase what the characters of a place remember."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

from dreamkin_bot.commands.admin.audit import Action, audit_admin
from dreamkin_bot.commands.admin.scope import CHARACTER, PLACE, inspected_place, minds_in, suggest_scope
from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.listing import label_of, one_line, show_history, show_message
from dreamkin_bot.commands.memory.correcting import LABELS, OUTCOMES, ask_for_correction
from dreamkin_bot.commands.memory.erasure_preview import HEADINGS, entries_of
from dreamkin_bot.commands.memory.remember import MEMORY_LIMIT
from dreamkin_bot.locales.catalogue import N_, _, grouped, long_date, ngettext
from dreamkin_bot.platforms.signatures import Ask, Option, Scope, Signature
from dreamkin_memory import (
    RELEVANCE_FLOOR,
    Connection,
    Correction,
    Memory,
    Message,
    Mind,
    Place,
    belief_history,
    correct_memory,
    erase,
    inner_gate,
    newest_memories,
    open_conflicts,
    pin_memory,
    preview_erasure,
    with_tellings,
)

_PAGE = 8
_FOUND = 40
_CORRECTIONS = {"edit": Correction.REWORDED, "changed": Correction.CHANGED, "wrong": Correction.WRONG}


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

    def note(self, db: Connection, action: Action, **values: object) -> None:
        audit_admin(db, self.call, self.place, action, name=self.mind.name, memory=self.memory.id, **values)


async def _memory(call: Call) -> str | Answer:
    place, action = await inspected_place(call), call.arguments.get("action", "search").lower()
    if action == "search":
        return await asyncio.to_thread(_search, call, place)
    if action not in _ACTIONS:
        raise RefusalError(_("Choose from search, {choices}.", choices=", ".join(_ACTIONS)))
    if action == "erase" and "confirmed" in call.arguments:
        return await asyncio.to_thread(_erase, call, place)
    return await call.store.write(lambda db: _ACTIONS[action](db, _subject(db, call, place)))


def _search(call: Call, place: Place) -> Answer:
    """List or search a place's memories.

    Each mind is read through its inner gate, so nothing is shown from beyond the circle inspected.
    """
    about, page = call.arguments.get("about"), int(call.arguments.get("page", 0))
    with call.store.writing() as db:
        there = minds_in(db, call, place)
        looked = Action.SEARCHED_MEMORIES if about else Action.LISTED_MEMORIES
        audit_admin(db, call, place, looked, names=_names(there))
        conflicts = sum(len(open_conflicts(db, inner_gate(mind))) for mind in there)
    ranked = [
        (rank, mind, item)
        for mind in there
        for rank, item in enumerate(_found(call, mind, about, (page + 1) * _PAGE + 1))
    ]
    found = sorted(ranked, key=lambda each: each[0])[page * _PAGE :]
    lines = [f"{mind.name} · {_line(call, item)}" for _rank, mind, item in found[:_PAGE]]
    buttons = [
        _button(call, f"#{item.id}", action="show", about=str(item.id))
        for _rank, _mind, item in found[:_PAGE]
        if isinstance(item, Memory)
    ]
    for label, to, there_is in (
        (_("Previous"), page - 1, page > 0),
        (_("Next"), page + 1, len(found) > _PAGE),
    ):
        if there_is:
            buttons.append(Button(label, "admin memory", {**call.arguments, "page": str(to)}))
    if conflicts:
        lines.append(
            _(
                "{contradictions} still open.",
                contradictions=ngettext("{n} contradiction", "{n} contradictions", conflicts),
            )
        )
    heading = (
        _("In {place}, page {number}:", place=place.name, number=page + 1)
        if found
        else _("Nothing was found in {place}.", place=place.name)
    )
    return Answer("\n".join([heading, *lines]), buttons)


def _found(call: Call, mind: Mind, about: str | None, limit: int) -> Sequence[Message | Memory]:
    if about:
        return [
            each.item
            for each in call.memory.recall(inner_gate(mind), about, limit=_FOUND, floor=RELEVANCE_FLOOR)
        ]
    with call.store.reading() as db:
        return newest_memories(db, inner_gate(mind), limit, archived=True)


def _subject(db: Connection, call: Call, place: Place) -> _Subject:
    number, *text = call.arguments.get("about", "").removeprefix("#").split(maxsplit=1) or [""]
    if not (number.isascii() and number.isdecimal() and len(number) < 10):
        raise RefusalError(_("Give the memory's number, as /admin memory search shows it."))
    for mind in minds_in(db, call, place):
        if memory := inner_gate(mind).memory(db, int(number)):
            return _Subject(call, place, mind, memory, call.arguments.get("text", "".join(text)).strip())
    raise RefusalError(_("There is no memory #{number} in {place}.", number=number, place=place.name))


def _show(db: Connection, subject: _Subject) -> Answer:
    call, memory = subject.call, subject.memory
    told = belief_history(db, inner_gate(subject.mind), memory.id)
    assert told is not None  # it was read in this same transaction
    subject.note(db, Action.VIEWED_MEMORY)
    heading = _("{character}'s memory #{number}:", character=subject.mind.name, number=memory.id) + "\n"
    text = heading + show_history(told, call.zone, call.clock())
    buttons = [
        *(_correction_button(subject, action) for action in _CORRECTIONS),
        subject.button(_("Unpin"), "unpin") if memory.pinned else subject.button(_("Pin"), "pin"),
        subject.button(_("Erase"), "erase"),
    ]
    related = (*told.later, *told.rivals, *told.earlier, *told.mistakes, *told.premises)[:_PAGE]
    others = [
        _button(call, f"#{each.id}: {label_of(each.text)}", action="show", about=str(each.id))
        for each in related
    ]
    return Answer(text, buttons + others)


def _correct(db: Connection, subject: _Subject) -> str | Answer:
    call, memory = subject.call, subject.memory
    action = call.arguments["action"].lower()
    if memory.superseded_by:
        raise RefusalError(
            _(
                "That memory has been replaced. Edit #{superseded_by} instead.",
                superseded_by=memory.superseded_by,
            )
        )
    if not subject.text:
        subject.note(db, Action.VIEWED_MEMORY)
        return Answer(f"#{memory.id}: {memory.text}", [_correction_button(subject, action)])
    if len(subject.text) > MEMORY_LIMIT:
        raise RefusalError(
            _(
                "A memory can hold {memory_limit} characters at most. Nothing was changed.",
                memory_limit=grouped(MEMORY_LIMIT),
            )
        )
    how = _CORRECTIONS[action]
    new = correct_memory(db, memory, subject.text, how, call.clock(), published=call.operator)
    subject.note(db, Action.REWORDED_MEMORY if new == memory.id else Action.REPLACED_MEMORY, new=new)
    return _(
        "{character} now remembers #{new}: {text}\n{outcome}",
        character=subject.mind.name,
        new=new,
        text=subject.text,
        outcome=_(OUTCOMES[how]),
    )


def _pin(db: Connection, subject: _Subject) -> str:
    if subject.memory.superseded_by:
        raise RefusalError(_("That memory has been replaced."))
    pin_memory(db, subject.memory.id)
    subject.note(db, Action.PINNED_MEMORY)
    return _("#{number} is pinned, and will never fade.", number=subject.memory.id)


def _unpin(db: Connection, subject: _Subject) -> str:
    pin_memory(db, subject.memory.id, pinned=False)
    subject.note(db, Action.UNPINNED_MEMORY)
    return _("#{number} is no longer pinned.", number=subject.memory.id)


def _erase(call: Call, place: Place) -> str:
    with call.store.writing() as db:
        subject = _subject(db, call, place)
        erase(db, with_tellings(db, subject.memory), call.clock())
        subject.note(db, Action.ERASED_MEMORY)
    return _("#{number} is erased.", number=subject.memory.id)


def _preview(db: Connection, subject: _Subject) -> Answer:
    """Say what erasing a memory would take.

    Only this mind's losses are listed: the rest would tell of what was said in DMs.
    """
    memory, gate = subject.memory, inner_gate(subject.mind)
    roots = with_tellings(db, memory)
    subject.note(db, Action.VIEWED_MEMORY)
    entries = entries_of(db, [gate], roots, preview_erasure(db, roots))
    listed = [
        "\n".join([f"{_(HEADINGS[fate])}:", *(f"• {one_line(each.text, 60)}" for each in run)])
        for fate, run in groupby(entries[:_FOUND], lambda each: each.fate)
    ]
    more = [_("and {number} more", number=grouped(len(entries) - _FOUND))] if len(entries) > _FOUND else []
    return Answer(
        "\n\n".join([*listed, *more, _("It cannot be undone. A paraphrase may survive.")]),
        [subject.button(_("Erase it"), "erase", confirmed="yes"), subject.button(_("Keep it"), "show")],
    )


def _correction_button(subject: _Subject, action: str) -> Button:
    how = _CORRECTIONS[action]
    return subject.button(_(LABELS[how]), action, ask_for_correction(subject.memory, how))


def _button(call: Call, label: str, ask: Ask | None = None, /, **arguments: str) -> Button:
    where = {name: call.arguments[name] for name in ("place", "character") if name in call.arguments}
    return Button(label, "admin memory", where | arguments, ask)


def _line(call: Call, item: Message | Memory) -> str:
    if isinstance(item, Message):
        return show_message(item, call.zone)
    marks = [
        _(item.kind),
        long_date(item.said_at.astimezone(call.zone)),
        *([_("past")] if item.superseded_by else []),
    ]
    return f"#{item.id}: {one_line(item.text, 50)} ({', '.join(marks)})"


def _names(there: Sequence[Mind]) -> str:
    return ", ".join(mind.name for mind in there)


_ACTIONS: dict[str, Callable[[Connection, _Subject], str | Answer]] = {
    "show": _show,
    **dict.fromkeys(_CORRECTIONS, _correct),
    "pin": _pin,
    "unpin": _unpin,
    "erase": _preview,
}

ADMIN_MEMORY = Command(
    Signature(
        "admin memory",
        N_("Search, show, edit, pin or erase what is remembered"),
        (
            Option("action", N_("What to do (default: search)"), ("search", *_ACTIONS)),
            Option("about", N_("Words to search for, or a memory's number")),
            CHARACTER,
            PLACE,
        ),
        Scope.ADMIN,
    ),
    _memory,
    suggest_scope,
)
