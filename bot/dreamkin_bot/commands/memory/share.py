"""`/share`: release something that a character knows from one's DMs to this group, or take it back."""

from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.listing import one_line
from dreamkin_bot.locales.catalogue import N_, _
from dreamkin_bot.platforms.signatures import Option, Scope, Signature
from dreamkin_memory import (
    RELEVANCE_FLOOR,
    SHARED_MARK,
    Connection,
    ItemId,
    Memory,
    MemoryKind,
    Message,
    Mind,
    Speaker,
    dm_minds,
    erase,
    inner_gate,
    latest_messages,
    minds_in_circle,
    newest_memories,
    share_item,
    shareable,
    shared_by,
    tokens,
)

_OFFERED = 6
_LONGEST = 400  # tokens; what is shared is shown whole first, so nothing longer is offered


def _share(call: Call) -> str | Answer:
    if "release" in call.arguments:
        return _release(call, ItemId(int(call.arguments["release"])), call.arguments["mind"])
    if "withdraw" in call.arguments:
        return _withdraw(call, ItemId(int(call.arguments["withdraw"])))
    with call.store.reading() as db:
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
        lines.append(
            _(
                "{number}. With {character}: “{choices}”",
                number=number,
                character=mind.name,
                choices=" ".join(item.text.split()),
            )
        )
        buttons.append(
            Button(
                _("Share {number}", number=number), "share", {"release": str(item.id), "mind": str(mind.id)}
            )
        )
    if lines:
        lines.insert(0, _("From your DMs. Whatever you share may be said to all who can read this group:"))
        lines.append(_("To look for something else, add a few words after /share."))
    else:
        lines.append(_("Nothing from your DMs with the characters here is left to share, or matches."))
    for letter, (original, line) in zip("ABCDEFGHIJKL", _to_show(call, already), strict=False):
        lines.append(
            _(
                "{letter}. Shared already: “{text}”",
                letter=letter,
                text=one_line(line.text.removeprefix(SHARED_MARK), 60),
            )
        )
        buttons.append(
            Button(_("Erase {letter} from this group", letter=letter), "share", {"withdraw": str(original)})
        )
    return Answer("\n".join(lines), buttons)


def _to_show(call: Call, already: dict[ItemId, Message]) -> list[tuple[ItemId, Message]]:
    """Order what is already shared: first what holds the words searched for, and then the latest."""
    about = call.arguments.get("about", "").casefold()
    return sorted(already.items(), key=lambda pair: (about not in pair[1].text.casefold(), -pair[1].id))


def _candidates(call: Call, private: Mind) -> list[Message | Memory]:
    """Find what a person could share from a DM: memories, and their own lines, dreamt or not."""
    gate = inner_gate(private)
    found: list[Message | Memory]
    if about := call.arguments.get("about"):
        found = [
            each.item for each in call.memory.recall(gate, about, limit=2 * _OFFERED, floor=RELEVANCE_FLOOR)
        ]
        # A fact says one thing. An episode or a message may hold a secret beside what was searched for.
        found.sort(key=lambda item: not (isinstance(item, Memory) and item.kind is MemoryKind.FACT))
    else:
        with call.store.reading() as db:
            found = [
                *newest_memories(db, gate, _OFFERED - 2),
                *latest_messages(db, gate, _OFFERED, person=call.person.id, lasting=True),
            ]
    return [item for item in found if _is_theirs(call, item) and tokens(item.text) <= _LONGEST][:_OFFERED]


def _is_theirs(call: Call, item: Message | Memory) -> bool:
    if isinstance(item, Message):
        return item.speaker.person == call.person.id
    return shareable(item)


def _release(call: Call, wanted: ItemId, holder: str) -> Answer:
    with call.store.writing() as db:
        found = [
            (mind, item)
            for mind in call.cast
            if str(mind.id) == holder
            for private in dm_minds(db, mind, call.person.id)
            for item in inner_gate(private).lasting(db, [wanted]).values()
            if _is_theirs(call, item)
        ]
        if not found:
            raise RefusalError(
                _("That has been forgotten since, or its character has left. Give /share again.")
            )
        mind, item = found[0]
        if wanted not in _already_shared(db, call):
            share_item(
                db,
                call.place,
                mind,
                Speaker(call.person.name, call.person.id),
                item,
                call.clock(),
            )
    return Answer(
        _(
            "Shared. {character} may now mention it here: “{text}”",
            character=mind.name,
            text=one_line(item.text, 60),
        ),
        [Button(_("Erase it from this group"), "share", {"withdraw": str(wanted)})],
    )


def _withdraw(call: Call, original: ItemId) -> str:
    with call.store.writing() as db:
        line = _already_shared(db, call).get(original)
        if line is None:
            raise RefusalError(_("That is not shared here any more."))
        erase(db, [line.id], call.clock())
    return _(
        "Taken back. The characters here have forgotten it, and its words are blanked in their replies. "
        "A paraphrase may survive, and what people have read stays in the chat. "
        "The characters still know what others said about it."
    )


def _already_shared(db: Connection, call: Call) -> dict[ItemId, Message]:
    """Find what a person has shared in this group, even with characters who have left."""
    return shared_by(db, minds_in_circle(db, call.place.circle.id), call.person.id)


SHARE = Command(
    Signature(
        "share",
        N_("Let a character mention something from your DMs here, or take it back"),
        (Option("about", N_("What to look for")),),
        Scope.GROUP,
        secret=True,
    ),
    _share,
)
