"""`/share`: release something that a character knows from one's DMs to this group, or take it back."""

from sqlalchemy import Connection

from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.listing import drop_vectors, one_line
from dreamkin_bot.platforms.signatures import Option, Scope, Signature
from dreamkin_bot.transfer.formats.own_export import MARK
from dreamkin_memory.base.text import tokens
from dreamkin_memory.base.types import ItemId
from dreamkin_memory.gate import LASTING, inner_gate
from dreamkin_memory.log.minds import Mind, read_minds
from dreamkin_memory.log.records import Memory, MemoryKind, Message, Speaker
from dreamkin_memory.memories.storing import ACTIVE
from dreamkin_memory.privacy.erasure import erase
from dreamkin_memory.privacy.sharing import dm_minds, share_item, shareable, shared_by
from dreamkin_memory.recall.search import RELEVANCE_FLOOR, recall
from dreamkin_memory.store.tables.audience import minds
from dreamkin_memory.store.tables.conversations import messages
from dreamkin_memory.store.tables.knowledge import memories

_OFFERED = 6
_LONGEST = 400  # tokens; what is shared is shown whole first, so nothing longer is offered


def _share(call: Call) -> str | Answer:
    if "release" in call.arguments:
        return _release(call, ItemId(int(call.arguments["release"])), call.arguments["mind"])
    if "withdraw" in call.arguments:
        return _withdraw(call, ItemId(int(call.arguments["withdraw"])))
    with call.installation.store.reading() as db:
        already = _already_shared(db, call)
        pairs = [(mind, private) for mind in call.cast for private in dm_minds(db, mind, call.person.id)]
    offers = [
        (mind, item)
        for mind, private in pairs
        for item in _candidates(call, private)
        if item.id not in already
    ]
    lines, buttons = [], []
    for number, (mind, item) in enumerate(offers[: 2 * _OFFERED], start=1):
        lines.append(f"{number}. With {mind.name}: “{' '.join(item.text.split())}”")
        buttons.append(Button(f"Share {number}", "share", {"release": str(item.id), "mind": str(mind.id)}))
    if lines:
        lines.insert(0, "From your DMs. Whatever you share may be said to all who can read this group:")
        lines.append("To look for something else, add a few words after /share.")
    else:
        lines.append("Nothing from your DMs with the characters here is left to share, or matches.")
    for letter, (original, line) in zip("ABCDEFGHIJKL", _to_show(call, already), strict=False):
        lines.append(f"{letter}. Shared already: “{one_line(line.text.removeprefix(MARK), 60)}”")
        buttons.append(Button(f"Take back {letter}", "share", {"withdraw": str(original)}))
    return Answer("\n".join(lines), buttons)


def _to_show(call: Call, already: dict[ItemId, Message]) -> list[tuple[ItemId, Message]]:
    """Those that hold the words searched for, and then the latest."""
    about = call.arguments.get("about", "").casefold()
    return sorted(already.items(), key=lambda pair: (about not in pair[1].text.casefold(), -pair[1].id))


def _candidates(call: Call, private: Mind) -> list[Message | Memory]:
    """Memories, and the person's own lines, which may not have been dreamt yet."""
    gate = inner_gate(private)
    found: list[Message | Memory]
    if about := call.arguments.get("about"):
        found = [
            each.item
            for each in recall(
                call.installation.index, gate, about, limit=2 * _OFFERED, floor=RELEVANCE_FLOOR
            )
        ]
        # A fact says one thing. An episode or a message may hold a secret beside what was searched for.
        found.sort(key=lambda item: not (isinstance(item, Memory) and item.kind is MemoryKind.FACT))
    else:
        with call.installation.store.reading() as db:
            theirs = (LASTING, messages.c.person_id == call.person.id)
            found = [
                *gate.memories(db, ACTIVE, order=[memories.c.id.desc()], limit=_OFFERED - 2),
                *gate.messages(db, *theirs, order=[messages.c.id.desc()], limit=_OFFERED),
            ]
    return [item for item in found if _is_theirs(call, item) and tokens(item.text) <= _LONGEST][:_OFFERED]


def _is_theirs(call: Call, item: Message | Memory) -> bool:
    if isinstance(item, Message):
        return item.speaker.person == call.person.id
    return shareable(item)


def _release(call: Call, wanted: ItemId, holder: str) -> Answer:
    with call.installation.store.writing() as db:
        found = [
            (mind, item)
            for mind in call.cast
            if str(mind.id) == holder
            for private in dm_minds(db, mind, call.person.id)
            for item in inner_gate(private).lasting(db, [wanted]).values()
            if _is_theirs(call, item)
        ]
        if not found:
            raise RefusalError("That has been forgotten since, or its character has left. Give /share again.")
        mind, item = found[0]
        if wanted not in _already_shared(db, call):
            share_item(
                db,
                call.place,
                mind,
                Speaker(call.person.name, call.person.id),
                item,
                call.installation.clock(),
            )
    return Answer(
        f"Shared. {mind.name} may now mention it here: “{one_line(item.text, 60)}”",
        [Button("Take it back", "share", {"withdraw": str(wanted)})],
    )


def _withdraw(call: Call, original: ItemId) -> str:
    with call.installation.store.writing() as db:
        line = _already_shared(db, call).get(original)
        if line is None:
            raise RefusalError("That is not shared here any more.")
        erased = erase(db, [line.id], call.installation.clock())
    drop_vectors(call.installation, erased.minds)
    return (
        "Taken back. The characters here have forgotten it, and the replies that repeated it. "
        "A paraphrase may survive, and what people have read stays in the chat."
    )


def _already_shared(db: Connection, call: Call) -> dict[ItemId, Message]:
    """With characters who have left, too."""
    return shared_by(db, read_minds(db, minds.c.circle_id == call.place.circle.id), call.person.id)


SHARE = Command(
    Signature(
        "share",
        "Let a character mention something from your DMs here, or take it back",
        (Option("about", "What to look for"),),
        Scope.GROUP,
        secret=True,
    ),
    _share,
)
