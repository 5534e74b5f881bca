"""`/forget`: erase a memory, a message, a topic or everything, after a preview."""

from collections.abc import Mapping, Sequence

from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.listing import describe_erasure, show_some
from dreamkin_bot.commands.memory.finding import GONE, NOT_YOURS, find_items, ids_in, rights_in
from dreamkin_bot.locales.catalogue import N_, _
from dreamkin_bot.platforms.signatures import Option, Signature
from dreamkin_memory import (
    Connection,
    ItemId,
    ItemKind,
    Memory,
    Message,
    all_erasable,
    erase,
    inner_gate,
    preview_erasure,
    revived_by,
    roots_of,
)

_USAGE = N_(
    "Say what to forget: /forget with a topic, /forget everything, or /forget in reply to "
    "a message. To forget one memory, open it from /memory."
)
_WARNING = N_(
    "It cannot be undone. A reply that only paraphrases it may survive. Sent messages stay on screen."
)
_SHOWN = 8


def _forget(call: Call) -> str | Answer:
    topic = call.arguments.get("about", "").strip()
    if "cancelled" in call.arguments:
        return _("Nothing was forgotten.")
    if "confirmed" in call.arguments:
        return _erase(call)
    if topic.casefold().rstrip(".!") in ("everything", "all"):
        return _preview_everything(call)
    if not (topic or call.replied_to or "items" in call.arguments):
        return _(_USAGE)
    if topic:
        with call.store.reading() as db:
            rights = rights_in(db, call)
        found = call.memory.find_topic(rights, topic)
    with call.store.reading() as db:
        if not topic:
            found = (
                [call.replied_to]
                if call.replied_to
                else find_items(db, call, ids_in(call.arguments["items"]))
            )
        if not found:
            return _("Nothing here is about that, so there is nothing to forget.") if topic else _(GONE)
        return _preview(db, call, found)


def _preview(db: Connection, call: Call, found: Sequence[Message | Memory]) -> Answer:
    asker = rights_in(db, call)
    theirs = {item.id: roots for item in found if (roots := roots_of(db, asker, item))}
    if not theirs:
        raise RefusalError(_(NOT_YOURS))
    roots = list(dict.fromkeys(root for each in theirs.values() for root in each))
    erasure = preview_erasure(db, roots)
    lines = [_("To be forgotten:"), *show_some(find_items(db, call, roots), call.zone, _SHOWN)]
    if len(theirs) < len(found):
        lines.append(_("What comes from other people's words stays."))
    besides = [item for item, kind in erasure.kinds.items() if kind is ItemKind.MEMORY and item not in roots]
    if also := find_items(db, call, besides):
        lines += [
            "",
            _("These were made from the same words, and go too:"),
            *show_some(also, call.zone, _SHOWN),
        ]
    going = [item for item in found if item.id in roots]
    revived = [old for mind in call.cast for old in revived_by(db, inner_gate(mind), going, erasure)]
    if revived:
        lines += ["", _("To be believed again:"), *show_some(revived, call.zone, _SHOWN)]
    lines += [
        "",
        _(
            "With all that was made from it, that is {erased}. {warning}",
            erased=describe_erasure(erasure),
            warning=_(_WARNING),
        ),
    ]
    return Answer(
        "\n".join(lines), [_confirm(_("Forget it"), {"items": " ".join(map(str, theirs))}), _cancel()]
    )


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
        _("Forgetting all that you have said here erases {erased}.", erased=describe_erasure(own))
        if in_group
        else _(
            "Forgetting all of our private talk, with every character erases {erased}.",
            erased=describe_erasure(own),
        )
    ]
    buttons = [_confirm(_("Forget it"), {"whose": "own"})]
    if whole != own:
        lines.append(
            _("Forgetting what everyone has said here erases {erased}.", erased=describe_erasure(whole))
        )
        buttons.append(_confirm(_("Forget everyone's"), {"whose": "everyone"}))
    return Answer("\n".join([*lines, _(_WARNING)]), [*buttons, _cancel()])


def _erase(call: Call) -> str:
    with call.store.writing() as db:
        asker = rights_in(db, call)
        roots: list[ItemId]
        if whose := call.arguments.get("whose"):
            roots = all_erasable(db, asker, everyones=whose == "everyone")
        else:
            found = find_items(db, call, ids_in(call.arguments["items"]))
            roots = [root for item in found for root in roots_of(db, asker, item)]
        erased = erase(db, roots, call.clock())
    return _("Forgotten: {erased}.", erased=describe_erasure(erased)) if erased.kinds else _(GONE)


def _confirm(label: str, arguments: Mapping[str, str]) -> Button:
    return Button(label, "forget", {**arguments, "confirmed": "yes"})


def _cancel() -> Button:
    return Button(_("Keep it"), "forget", {"cancelled": "yes"})


FORGET = Command(
    Signature(
        "forget",
        N_("Erase a topic, a message or everything, after a preview"),
        (Option("about", N_("A topic, or the word everything")),),
        secret=True,
        on_message=True,
    ),
    _forget,
)
