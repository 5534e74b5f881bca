"""`/forget`: erase a memory, a message, a topic or everything, after a preview."""

import asyncio
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.listing import describe_erasure, one_line, show_item
from dreamkin_bot.commands.memory.erasure_preview import HEADINGS, Entry, describe_outcome, entries_of
from dreamkin_bot.commands.memory.finding import GONE, NOT_YOURS, find_items, ids_in, require_text, rights_in
from dreamkin_bot.commands.memory.remember import MEMORY_LIMIT
from dreamkin_bot.locales.catalogue import N_, _, grouped, ngettext
from dreamkin_bot.platforms.signatures import Ask, Option, Signature
from dreamkin_memory import (
    Connection,
    Erasure,
    ItemId,
    Rights,
    all_erasable,
    erase,
    has_held_words,
    minds_here,
    open_gate,
    preview_erasure,
    roots_of,
)

_USAGE = N_(
    "Say what to forget: /forget with a topic, /forget everything, or /forget in reply to "
    "a message. To forget one memory, open it from /memory."
)
_WARNING = N_(
    "It cannot be undone. A reply that only paraphrases it may survive. Sent messages stay on screen."
)
_PAGE = 20
_SPAN = re.compile(r"(\d{1,6})(?:\s*[-–]\s*(\d{1,6}))?")


async def _forget(call: Call) -> str | Answer:
    topic = call.arguments.get("about", "").strip()
    if "cancelled" in call.arguments:
        return _("Nothing was forgotten.")
    if "confirmed" in call.arguments:
        return await asyncio.to_thread(_erase, call)
    if topic.lower() == "everything":
        return await asyncio.to_thread(_preview_everything, call)
    if topic:
        rights = await call.store.read(rights_in, call)
        found = await call.memory.find_topic(
            call.models.review, rights, require_text(topic, MEMORY_LIMIT), call.zone
        )
        if not found.chosen:
            nothing = _("Nothing here is about that, so there is nothing to forget.")
            return " ".join([nothing, *await call.store.read(_held_back, rights)])
        choice = {
            "items": _joined(each.id for each in found.chosen),
            "close": _joined(each.id for each in found.close),
        }
    elif "items" in call.arguments:
        choice = dict(call.arguments)
    elif call.replied_to:
        choice = {"items": str(call.replied_to.id)}
    else:
        return _(_USAGE)
    return await call.store.read(_preview, replace(call, arguments=choice))


def _preview(db: Connection, call: Call) -> str | Answer:
    """List all that would go or change. The buttons carry what is chosen and what is spared, as ids."""
    given, asker = call.arguments, rights_in(db, call)
    found = find_items(db, call, ids_in(given["items"]))
    if not found:
        return _(GONE)
    theirs = {item.id: roots for item in found if (roots := roots_of(db, asker, item))}
    if not theirs:
        raise RefusalError(_(NOT_YOURS))
    spared, roots = _spared(given), [root for each in theirs.values() for root in each]
    erasure = preview_erasure(db, roots, spared=spared)
    if not erasure.kinds:
        return _("With that spared, nothing is left to forget.")
    entries = entries_of(
        db, [open_gate(db, mind) for mind in minds_here(db, asker)], set(roots), erasure, call.place
    )
    start = min(int(given.get("start", 0)), max(len(entries) - 1, 0))
    lines = _listed(call, entries, start)
    if len(theirs) < len(found):
        lines.append(_("What comes from other people's words stays."))
    lines += _held_back(db, asker)
    if spared:
        lines.append(ngettext("{n} item is spared.", "{n} items are spared.", len(spared)))
    lines.append(
        _("In all, that erases {erased}. {warning}", erased=describe_erasure(erasure), warning=_(_WARNING))
    )
    close = [
        line.id
        for line in find_items(db, call, ids_in(given.get("close", "")))
        if roots_of(db, asker, line) and line.id not in {*roots, *spared}
    ]
    choice = {"items": _joined(theirs), "spared": _joined(spared), "close": _joined(close)}
    return Answer("\n".join(lines), _buttons(choice, entries, start))


def _held_back(db: Connection, asker: Rights) -> list[str]:
    note = _(
        "What you said here to earlier readers is held, and was not searched. /forget everything "
        "erases that too."
    )
    return [note] if has_held_words(db, asker) else []


def _listed(call: Call, entries: Sequence[Entry], start: int) -> list[str]:
    lines: list[str] = []
    for fate, run in groupby(enumerate(entries[start : start + _PAGE], start + 1), lambda each: each[1].fate):
        lines.append(f"{_(HEADINGS[fate])}:")
        for number, entry in run:
            text = one_line(entry.text, 150)
            shown = show_item(replace(entry.item, text=entry.text), call.zone) if entry.item else f"• {text}"
            lines.append(shown.replace("•", f"({number})", 1) if entry.sparable else shown)
        lines.append("")
    if (rest := len(entries) - start - _PAGE) > 0:
        lines.append(_("And {number} more, on the next page.", number=grouped(rest)))
    return lines


def _buttons(choice: Mapping[str, str], entries: Sequence[Entry], start: int) -> list[Button]:
    listed = _joined(entry.id for entry in entries if entry.sparable)
    which = Ask("spare", _("The numbers to keep, such as 2 5-7"))
    buttons = [
        _confirm(_("Erase all of this"), choice),
        _cancel(),
        Button(_("Spare some"), "forget", {**choice, "listed": listed}, which),
    ]
    if close := len(ids_in(choice["close"])):
        label = ngettext("Add {n} line said around it", "Add {n} lines said around it", close)
        buttons.append(Button(label, "forget", {**choice, "items": f"{choice['items']} {choice['close']}"}))
    if start:
        buttons.append(Button(_("Back"), "forget", {**choice, "start": str(max(start - _PAGE, 0))}))
    if start + _PAGE < len(entries):
        buttons.append(Button(_("More"), "forget", {**choice, "start": str(start + _PAGE)}))
    return buttons


def _spared(given: Mapping[str, str]) -> set[ItemId]:
    """What was spared before, and what has just been named by its number in the list."""
    spared, listed = set(ids_in(given.get("spared", ""))), ids_in(given.get("listed", ""))
    if typed := given.get("spare"):
        spans = [sorted((int(first), int(last or first))) for first, last in _SPAN.findall(typed)]
        if not spans or not all(first > 0 and last <= len(listed) for first, last in spans):
            raise RefusalError(_("Give numbers from 1 to {last}. Nothing was erased.", last=len(listed)))
        spared.update(item for first, last in spans for item in listed[first - 1 : last])
    return spared


def _preview_everything(call: Call) -> str | Answer:
    with call.store.reading() as db:
        own = preview_erasure(db, all_erasable(db, rights_in(db, call), everyones=False))
        in_group = call.place.circle.person is None
        whole = (
            preview_erasure(db, all_erasable(db, rights_in(db, call), everyones=True))
            if in_group and call.admin
            else own
        )
    if not whole.kinds:
        return _("There is nothing here to forget.")
    lines = [
        _("Forgetting all that you have said here erases {erased}.", erased=_counted(own))
        if in_group
        else _(
            "Forgetting all of our private talk, with every character, erases {erased}.", erased=_counted(own)
        )
    ]
    buttons = [_confirm(_("Erase all I have said") if in_group else _("Erase it all"), {"whose": "own"})]
    if whole != own:
        lines.append(_("Forgetting what everyone has said here erases {erased}.", erased=_counted(whole)))
        buttons.append(_confirm(_("Erase everyone's"), {"whose": "everyone"}))
    return Answer("\n".join([*lines, _(_WARNING)]), [*buttons, _cancel()])


def _counted(erasure: Erasure) -> str:
    if not erasure.blanked:
        return describe_erasure(erasure)
    return _(
        "{erased}, and blanks words in {number} more",
        erased=describe_erasure(erasure),
        number=grouped(len(erasure.blanked)),
    )


def _erase(call: Call) -> str:
    with call.store.writing() as db:
        asker = rights_in(db, call)
        roots: list[ItemId]
        if whose := call.arguments.get("whose"):
            roots = all_erasable(db, asker, everyones=whose == "everyone")
        else:
            found = find_items(db, call, ids_in(call.arguments["items"]))
            roots = [root for item in found for root in roots_of(db, asker, item)]
        erased = erase(db, roots, call.clock(), spared=_spared(call.arguments))
    return describe_outcome(erased) if erased.kinds else _(GONE)


def _joined(items: Iterable[ItemId]) -> str:
    return " ".join(map(str, items))


def _confirm(label: str, arguments: Mapping[str, str]) -> Button:
    return Button(label, "forget", {**arguments, "confirmed": "yes"})


def _cancel() -> Button:
    return Button(_("Keep it"), "forget", {"cancelled": "yes"})


FORGET = Command(
    Signature(
        "forget",
        N_("Erase a topic, a message or everything, after a preview"),
        (Option("about", N_("A topic, or the word everything"), words=("everything",)),),
        secret=True,
        on_message=True,
    ),
    _forget,
)
