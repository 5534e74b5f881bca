"""`/forget`: erase a memory, a message, a topic or everything, after a preview."""

from collections.abc import Mapping, Sequence

from sqlalchemy import Connection

from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.listing import describe_erasure, drop_vectors, show_some
from dreamkin_bot.commands.memory.finding import GONE, NOT_YOURS, find_items, ids_in, rights_in
from dreamkin_bot.platforms.signatures import Option, Signature
from dreamkin_memory.base.types import ItemId
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.log.derivation import ItemKind
from dreamkin_memory.log.records import Memory, Message
from dreamkin_memory.privacy.erasure import erase, preview_erasure
from dreamkin_memory.privacy.rights import all_erasable, minds_here, on_topic, roots_of
from dreamkin_memory.store.tables.knowledge import memories

_USAGE = (
    "Say what to forget: /forget with a topic, /forget everything, or /forget in reply to a message. "
    "To forget one memory, open it from /memory."
)
_WARNING = "It cannot be undone. A reply that only paraphrases it may survive. Sent messages stay on screen."
_SHOWN = 8
_SAME_TOPIC = 0.5  # as a cosine


def _forget(call: Call) -> str | Answer:
    topic = call.arguments.get("about", "").strip()
    if "cancelled" in call.arguments:
        return "Nothing was forgotten."
    if "confirmed" in call.arguments:
        return _erase(call)
    if topic.casefold().rstrip(".!") in ("everything", "all"):
        return _preview_everything(call)
    if not (topic or call.replied_to or "items" in call.arguments):
        return _USAGE
    near = _near(call, topic) if topic else []
    with call.installation.store.reading() as db:
        if topic:
            found = list(dict.fromkeys([*near, *on_topic(db, rights_in(db, call), topic)]))
        else:
            found = (
                [call.replied_to]
                if call.replied_to
                else find_items(db, call, ids_in(call.arguments["items"]))
            )
        if not found:
            return "Nothing here is about that, so there is nothing to forget." if topic else GONE
        return _preview(db, call, found)


def _near(call: Call, topic: str) -> list[Memory]:
    from dreamkin_memory.recall.search import similar_memories  # it brings in Qdrant, which is slow to load

    with call.installation.store.reading() as db:
        gates = [inner_gate(mind) for mind in minds_here(db, rights_in(db, call))]
    near = [
        pair for gate in gates for pair in similar_memories(call.installation.index, gate, topic, limit=20)
    ]
    return [memory for memory, cosine in near if cosine >= _SAME_TOPIC]


def _preview(db: Connection, call: Call, found: Sequence[Message | Memory]) -> Answer:
    asker = rights_in(db, call)
    theirs = {item.id: roots for item in found if (roots := roots_of(db, asker, item))}
    if not theirs:
        raise RefusalError(NOT_YOURS)
    roots = list(dict.fromkeys(root for each in theirs.values() for root in each))
    erasure = preview_erasure(db, roots)
    lines = ["To be forgotten:", *show_some(find_items(db, call, roots), call.zone, _SHOWN)]
    if len(theirs) < len(found):
        lines.append("What comes from other people's words stays.")
    besides = [item for item, kind in erasure.kinds.items() if kind is ItemKind.MEMORY and item not in roots]
    if also := find_items(db, call, besides):
        lines += ["", "These were made from the same words, and go too:", *show_some(also, call.zone, _SHOWN)]
    replaced = memories.c.superseded_by.in_(
        [item.id for item in found if isinstance(item, Memory) and item.active and item.id in roots]
    )
    revived = [
        old
        for mind in call.cast
        for old in inner_gate(mind).memories(db, replaced)
        if old.id not in erasure.kinds and not old.at_hand
    ]
    if revived:
        lines += ["", "To be believed again:", *show_some(revived, call.zone, _SHOWN)]
    lines += ["", f"With all that was made from it, that is {describe_erasure(erasure)}. {_WARNING}"]
    return Answer("\n".join(lines), [_confirm("Forget it", {"items": " ".join(map(str, theirs))}), _CANCEL])


def _preview_everything(call: Call) -> str | Answer:
    with call.installation.store.reading() as db:
        own = preview_erasure(db, all_erasable(db, rights_in(db, call), everyones=False))
        in_group = call.place.circle.person is None
        whole = (
            preview_erasure(db, all_erasable(db, rights_in(db, call), everyones=True))
            if in_group and call.admin
            else own
        )
    if not whole.kinds:
        return "There is nothing here to forget."
    scope = "all that you have said here" if in_group else "all of our private talk, with every character"
    lines = [f"Forgetting {scope} erases {describe_erasure(own)}."]
    buttons = [_confirm("Forget it", {"whose": "own"})]
    if whole != own:
        lines.append(f"Forgetting what everyone has said here erases {describe_erasure(whole)}.")
        buttons.append(_confirm("Forget everyone's", {"whose": "everyone"}))
    return Answer("\n".join([*lines, _WARNING]), [*buttons, _CANCEL])


def _erase(call: Call) -> str:
    with call.installation.store.writing() as db:
        asker = rights_in(db, call)
        roots: list[ItemId]
        if whose := call.arguments.get("whose"):
            roots = all_erasable(db, asker, everyones=whose == "everyone")
        else:
            found = find_items(db, call, ids_in(call.arguments["items"]))
            roots = [root for item in found for root in roots_of(db, asker, item)]
        erased = erase(db, roots, call.installation.clock())
    drop_vectors(call.installation, erased.minds)
    return f"Forgotten: {describe_erasure(erased)}." if erased.kinds else GONE


def _confirm(label: str, arguments: Mapping[str, str]) -> Button:
    return Button(label, "forget", {**arguments, "confirmed": "yes"})


_CANCEL = Button("Keep it", "forget", {"cancelled": "yes"})

FORGET = Command(
    Signature(
        "forget",
        "Erase a topic, a message or everything, after a preview",
        (Option("about", "A topic, or the word everything"),),
        secret=True,
        on_message=True,
    ),
    _forget,
)
