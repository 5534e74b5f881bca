"""`/memory`: what the characters here remember, and why; and from there, pinning and correcting it."""

from collections.abc import Sequence

from dreamkin_bot.chat.name_forms import two_names
from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.listing import label_of, show_history, show_item
from dreamkin_bot.commands.memory.correcting import LABELS, OUTCOMES, STALE, UNCHANGED, ask_for_correction
from dreamkin_bot.commands.memory.finding import GONE, NOT_YOURS, find_memory, require_text, rights_in
from dreamkin_bot.commands.memory.remember import MEMORY_LIMIT
from dreamkin_bot.locales.catalogue import N_, _
from dreamkin_bot.platforms.signatures import Option, Signature
from dreamkin_memory import (
    RELEVANCE_FLOOR,
    Connection,
    Correction,
    Gate,
    ItemId,
    Memory,
    MemoryKind,
    Message,
    Mind,
    belief_history,
    correct_memory,
    entity_profile,
    find_connection,
    lived_memories,
    log_command_text,
    may_change,
    open_gate,
    pin_memory,
    roots_of,
    terms,
)

_PAGE = 10
_Found = tuple[str, Sequence[Message | Memory]]  # a heading, and what goes under it


def _memory(call: Call) -> Answer:
    if "memory" in call.arguments:
        return _one(call)
    about, page = call.arguments.get("about", "").strip(), int(call.arguments.get("page", 0))
    size = max(_PAGE // max(len(call.cast), 1), 2)
    start, end = page * size, (page + 1) * size
    sections = [
        (mind, heading, found)
        for mind in call.cast
        for heading, found in (_search(call, mind, about) if about else [_latest(call, mind, end + 1)])
    ]
    text = "\n\n".join(
        "\n".join([heading, *(show_item(each, call.zone) for each in found[start:end])])
        for __, heading, found in sections
        if found[start:end] or not page
    )
    labels = {
        each.id: f"{mind.name}: {each.text}" if len(call.cast) > 1 else each.text
        for mind, __, found in sections
        for each in found[start:end]
        if isinstance(each, Memory)
    }
    buttons = [Button(label_of(labels[item], 48), "memory", {"memory": str(item)}) for item in [*labels][:23]]
    if page:
        buttons.append(Button(_("Back"), "memory", {"about": about, "page": str(page - 1)}))
    if any(len(found) > end for *__, found in sections):
        buttons.append(Button(_("More"), "memory", {"about": about, "page": str(page + 1)}))
    return Answer(text or _(GONE), buttons)


def _latest(call: Call, mind: Mind, limit: int) -> _Found:
    with call.store.reading() as db:
        found = lived_memories(db, open_gate(db, mind), limit)
    if found:
        return _("{character} remembers, latest first:", character=mind.name), found
    return (
        _(
            "{character} has no memories here yet. They form in dreams, after a conversation has "
            "ended. To search what was said, add a few words after /memory.",
            character=mind.name,
        )
    ), []


def _search(call: Call, mind: Mind, about: str) -> list[_Found]:
    """A search by meaning nearly always finds something, so what has none of the words is set apart."""
    with call.store.reading() as db:
        gate = open_gate(db, mind)
        if found := _in_the_graph(db, gate, about):
            return [found]
    recalled = [each.item for each in call.memory.recall(gate, about, limit=8, floor=RELEVANCE_FLOOR)]
    if not recalled:
        return [(_("{character} remembers nothing about that here.", character=mind.name), [])]
    wanted = set(terms(about))
    worded = [each for each in recalled if wanted.intersection(terms(each.text))]
    heading = (
        _("{character} remembers:", character=mind.name)
        if worded
        else _("{character} remembers nothing in those words.", character=mind.name)
    )
    related = [each for each in recalled if each not in worded]
    return [(heading, worded), *([(_("Perhaps related:"), related)] if related else [])]


def _in_the_graph(db: Connection, gate: Gate, about: str) -> _Found | None:
    one, other = two_names(about)
    if one and other and (chain := find_connection(db, gate, one, other)):
        return _(
            "How {character} connects {one} and {other}:", character=gate.mind.name, one=one, other=other
        ), chain
    if dossier := entity_profile(db, gate, about):
        name, *aliases = dossier.names
        heading = (
            _(
                "{character} remembers, of {name} (also {aliases}):",
                character=gate.mind.name,
                name=name,
                aliases=", ".join(aliases[:5]),
            )
            if aliases
            else _("{character} remembers, of {name}:", character=gate.mind.name, name=name)
        )
        ties = [f"{tie.subject} → {tie.relation} → {tie.object}" for tie in dossier.relations[-5:]]
        found = sorted(
            dossier.memories, key=lambda each: (not each.active, each.kind is not MemoryKind.FACT, -each.id)
        )
        return "\n".join([heading, *ties]), found
    return None


def _one(call: Call) -> Answer:
    store, action = call.store, call.arguments.get("action")
    with store.writing() if action else store.reading() as db:
        gate, memory = find_memory(db, call, call.arguments["memory"])
        changeable = may_change(db, rights_in(db, call), memory) and memory.superseded_by is None
        own = memory.mind == gate.mind.id  # what is said or done in a DM must not reach a group's mind
        if action and not (changeable and own):
            raise RefusalError(_("That memory has been replaced.") if memory.superseded_by else _(NOT_YOURS))
        if action and call.arguments.get("revision", str(memory.revision)) != str(memory.revision):
            raise RefusalError(_(STALE))
        shown, outcome = memory.id, ""
        if action in list(Correction):
            shown = _correct(db, call, gate.mind, memory, how := Correction(action))
            outcome = f"{_(OUTCOMES[how])}\n\n"
        elif action:
            pin_memory(db, memory.id, pinned=action == "pin")
        story = belief_history(db, gate, shown)
        if story is None:
            raise RefusalError(_(GONE))
        buttons = _changes(story.memory) if changeable and own else []
        if roots_of(db, rights_in(db, call), story.memory):
            buttons.append(Button(_("Erase…"), "forget", {"items": str(shown)}))
    return Answer(outcome + show_history(story, call.zone, call.clock()), buttons)


def _correct(db: Connection, call: Call, mind: Mind, memory: Memory, how: Correction) -> ItemId:
    now, text = call.clock(), require_text(call.arguments.get("text", ""), MEMORY_LIMIT)
    if text == memory.text:
        raise RefusalError(_(UNCHANGED))
    said = (
        None
        if how is Correction.REWORDED
        else log_command_text(db, call.place, call.person, [mind], text, now)
    )
    return correct_memory(db, memory, text, how, now, said=said, published=call.operator)


def _changes(memory: Memory) -> list[Button]:
    if memory.kind is MemoryKind.LESSON:
        return []
    this = {"memory": str(memory.id), "revision": str(memory.revision)}
    pinning = {**this, "action": "unpin" if memory.pinned else "pin"}
    return [
        Button(_("Unpin") if memory.pinned else _("Pin"), "memory", pinning),
        *(
            Button(_(label), "memory", {**this, "action": how}, ask_for_correction(memory, how))
            for how, label in LABELS.items()
        ),
    ]


MEMORY = Command(
    Signature(
        "memory",
        N_("See, search, pin or correct what is remembered"),
        (Option("about", N_("A name, two names joined by and, or words to search for")),),
    ),
    _memory,
)
