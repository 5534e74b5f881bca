"""How messages and memories are shown in the answers to commands."""

from collections.abc import Sequence
from datetime import tzinfo

from dreamkin_memory.quoting import clip, spell_date
from dreamkin_memory.records import Memory, Message

_SOURCES_SHOWN = 2


def show_item(item: Message | Memory, zone: tzinfo, sources: Sequence[Message] = ()) -> str:
    if isinstance(item, Message):
        return f"• {show_message(item, zone)}"
    lines = [f"• {one_line(item.text, 150)} ({item.kind}, {spell_date(item.said_at.astimezone(zone))})"]
    lines += [f"    from {show_message(source, zone)}" for source in sources[:_SOURCES_SHOWN]]
    if len(sources) > _SOURCES_SHOWN:
        lines.append(f"    and {len(sources) - _SOURCES_SHOWN} more")
    return "\n".join(lines)


def show_message(message: Message, zone: tzinfo) -> str:
    return f"{message.speaker.name}, {spell_date(message.local_time(zone))}: “{one_line(message.text, 60)}”"


def one_line(text: str, budget: int) -> str:
    return clip(" ".join(text.split()), budget)
