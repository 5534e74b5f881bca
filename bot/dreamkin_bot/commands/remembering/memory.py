"""`/memory`: what the characters here remember."""

from dreamkin_bot.commands.command import Call, Command
from dreamkin_bot.commands.listing import show_item
from dreamkin_bot.platforms import Option, Signature
from dreamkin_memory.access import open_gate
from dreamkin_memory.minds import Mind
from dreamkin_memory.recall import FLOOR, recall
from dreamkin_memory.store.tables.memories import memories

_SHOWN = 15


def _memory(call: Call) -> str:
    about = call.arguments.get("about")
    return "\n\n".join(_search(call, mind, about) if about else _latest(call, mind) for mind in call.cast)


def _latest(call: Call, mind: Mind) -> str:
    with call.installation.store.reading() as db:
        newest_first = (memories.c.said_at.desc(), memories.c.id.desc())
        found = open_gate(db, mind).memories(db, order=newest_first, limit=_SHOWN + 1)
    if not found:
        return (
            f"{mind.name} has no memories here yet. They form in dreams, after a conversation has ended. "
            "To search what was said, add a few words after /memory."
        )
    lines = [
        f"{mind.name} remembers, latest first:",
        *(show_item(each, call.zone) for each in found[:_SHOWN]),
    ]
    if len(found) > _SHOWN:
        lines.append("There is more. To search it, add a few words after /memory.")
    return "\n".join(lines)


def _search(call: Call, mind: Mind, about: str) -> str:
    with call.installation.store.reading() as db:
        gate = open_gate(db, mind)
    found = recall(call.installation.index, gate, about, limit=8, floor=FLOOR)
    if not found:
        return f"{mind.name} remembers nothing about that here."
    return "\n".join([f"{mind.name} remembers:", *(show_item(each.item, call.zone) for each in found)])


MEMORY = Command(
    Signature("memory", "See or search what is remembered", (Option("about", "What to search for"),)), _memory
)
