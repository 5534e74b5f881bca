"""`/memory`: what the characters here remember, and why; and from there, pinning and correcting it."""

from collections.abc import Sequence

from sqlalchemy import Connection, exists

from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.listing import one_line, show_history, show_item
from dreamkin_bot.commands.memory.finding import GONE, NOT_YOURS, find_memory, require_text, rights_in
from dreamkin_bot.commands.memory.remember import MEMORY_LIMIT
from dreamkin_bot.platforms.signatures import Ask, Option, Signature
from dreamkin_memory.gate import Gate, open_gate
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.records import Memory, MemoryKind, Message
from dreamkin_memory.memories.beliefs import belief_history, correct_memory
from dreamkin_memory.memories.graph import entity_profile, find_connection
from dreamkin_memory.memories.pinning import log_command_text
from dreamkin_memory.memories.storing import ACTIVE, pin_memory
from dreamkin_memory.privacy.rights import may_change, roots_of
from dreamkin_memory.recall.search import RELEVANCE_FLOOR, recall
from dreamkin_memory.store.tables.conversations import derivations
from dreamkin_memory.store.tables.knowledge import memories

_PAGE = 10
_Found = tuple[str, Sequence[Message | Memory]]  # a heading, and what goes under it


def _memory(call: Call) -> Answer:
    if "memory" in call.arguments:
        return _one(call)
    about, page = call.arguments.get("about", "").strip(), int(call.arguments.get("page", 0))
    size = max(_PAGE // max(len(call.cast), 1), 2)
    start, end = page * size, (page + 1) * size
    sections = [_search(call, mind, about) if about else _latest(call, mind, end + 1) for mind in call.cast]
    text = "\n\n".join(
        "\n".join([heading, *(show_item(each, call.zone) for each in found[start:end])])
        for heading, found in sections
    )
    labels = {
        each.id: f"{mind.name}: {each.text}" if len(call.cast) > 1 else each.text
        for mind, (_, found) in zip(call.cast, sections, strict=True)
        for each in found[start:end]
        if isinstance(each, Memory)
    }
    buttons = [Button(one_line(labels[item], 12), "memory", {"memory": str(item)}) for item in [*labels][:23]]
    turns = {"Back": page - 1} if page else {}
    if any(len(found) > end for _, found in sections):
        turns["More"] = page + 1
    buttons += [Button(label, "memory", {"about": about, "page": str(to)}) for label, to in turns.items()]
    return Answer(text, buttons)


def _latest(call: Call, mind: Mind, limit: int) -> _Found:
    lived = exists().where(derivations.c.derived_id == memories.c.id)  # what is on a shelf has no sources
    with call.installation.store.reading() as db:
        newest_first = (memories.c.said_at.desc(), memories.c.id.desc())
        found = open_gate(db, mind).memories(db, ACTIVE, lived, order=newest_first, limit=limit)
    if found:
        return f"{mind.name} remembers, latest first:", found
    return (
        f"{mind.name} has no memories here yet. They form in dreams, after a conversation has ended. "
        "To search what was said, add a few words after /memory."
    ), []


def _search(call: Call, mind: Mind, about: str) -> _Found:
    with call.installation.store.reading() as db:
        gate = open_gate(db, mind)
        if found := _in_the_graph(db, gate, about):
            return found
    recalled = [
        each.item for each in recall(call.installation.index, gate, about, limit=8, floor=RELEVANCE_FLOOR)
    ]
    return f"{mind.name} remembers{':' if recalled else ' nothing about that here.'}", recalled


def _in_the_graph(db: Connection, gate: Gate, about: str) -> _Found | None:
    one, _, other = about.partition(" and ")
    if other and (chain := find_connection(db, gate, one, other)):
        return f"How {gate.mind.name} connects {one} and {other}:", chain
    if dossier := entity_profile(db, gate, about):
        name, *aliases = dossier.names
        heading = f"{gate.mind.name} remembers, of {name}{f' (also {_listed(aliases)})' if aliases else ''}:"
        ties = [f"{tie.subject} → {tie.relation} → {tie.object}" for tie in dossier.relations[-5:]]
        found = sorted(
            dossier.memories, key=lambda each: (not each.active, each.kind is not MemoryKind.FACT, -each.id)
        )
        return "\n".join([heading, *ties]), found
    return None


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:5])


def _one(call: Call) -> Answer:
    store, action = call.installation.store, call.arguments.get("action")
    with store.writing() if action else store.reading() as db:
        gate, memory = find_memory(db, call, call.arguments["memory"])
        changeable = may_change(db, rights_in(db, call), memory) and memory.superseded_by is None
        own = memory.mind == gate.mind.id  # what is said or done in a DM must not reach a group's mind
        if action and not (changeable and own):
            raise RefusalError("That memory has been replaced." if memory.superseded_by else NOT_YOURS)
        shown = memory.id
        if action == "correct":
            now, text = call.installation.clock(), require_text(call.arguments.get("text", ""), MEMORY_LIMIT)
            shown = correct_memory(
                db, memory, text, now, log_command_text(db, call.place, call.person, [gate.mind], text, now)
            )
        elif action:
            pin_memory(db, memory.id, pinned=action == "pin")
        story = belief_history(db, gate, shown)
        if story is None:
            raise RefusalError(GONE)
        buttons = _changes(story.memory) if changeable and own else []
        if roots_of(db, rights_in(db, call), story.memory):
            buttons.append(Button("Forget", "forget", {"items": str(shown)}))
    return Answer(show_history(story, call.zone, call.installation.clock()), buttons)


def _changes(memory: Memory) -> list[Button]:
    if memory.kind is MemoryKind.LESSON:
        return []
    this, pinning = {"memory": str(memory.id)}, "unpin" if memory.pinned else "pin"
    return [
        Button(pinning.capitalize(), "memory", {**this, "action": pinning}),
        Button(
            "Correct", "memory", {**this, "action": "correct"}, Ask("text", "What is right?", memory.text)
        ),
    ]


MEMORY = Command(
    Signature(
        "memory",
        "See, search, pin or correct what is remembered",
        (Option("about", "A name, two names joined by and, or words to search for"),),
    ),
    _memory,
)
