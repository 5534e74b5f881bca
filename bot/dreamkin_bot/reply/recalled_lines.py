"""Words one recalled item for a prompt: quoted as data, with its date and its source."""

from dreamkin_bot.reply.briefing import Situation
from dreamkin_memory.quoting import clip, quote, spell_date
from dreamkin_memory.recall import Recollection
from dreamkin_memory.records import Form, Memory, MemoryKind, Message, Outcome, Provenance
from dreamkin_memory.strength import recollect
from dreamkin_personality.tics import without

_ITEM_TOKENS = 150
_ASIDE_TOKENS = 40

_ORIGINS = {
    Provenance.WITNESSED: "you were there",
    Provenance.TOLD: "you were told",
    Provenance.READ: "you read it",
    Provenance.INFERRED: "your own conclusion",
    Provenance.SEEDED: "you know this",
}


def word_item(
    situation: Situation, found: Recollection, question: Message | Memory | None, *, blur: bool
) -> tuple[str, list[Message | Memory]]:
    """The line, and every item that it quotes. `question` is what a message was the answer to."""
    item, budget = found.item, min(_ITEM_TOKENS, situation.budget.recalled // 2)
    if isinstance(item, Message):
        own = situation.is_own(item)
        speaker = "you" if own else item.speaker.name
        asked = f", after the question {quote(clip(question.text, _ASIDE_TOKENS))}," if question else ""
        day = spell_date(item.local_time(situation.zone))
        said = without(item.text, situation.retired) if own else item.text
        line = f"On {day}, {speaker}{asked} said: {quote(clip(said, budget))}"
        return line, [item, question] if question else [item]
    clear = recollect(item, situation.now, blur=blur)
    text = quote(clip(clear.text, budget))
    if situation.small_model:  # a small model takes the old belief for the present one
        return text, [item]
    if clear.vague:
        return f"On the tip of your tongue, with the details gone: {text}", [item]
    origin = f"{clear.told_by} told you" if clear.told_by else _ORIGINS[item.provenance]
    if item.told_by and not clear.told_by:
        origin = "you forget who told you"
    day = spell_date(item.said_at.astimezone(situation.zone)) if found.sources else "before"
    remarks = ["only a guess of yours" if item.form is Form.WONDERING else origin, *_timing(item, day)]
    line = f"From {day} ({'; '.join(remarks)}): {text}"
    for old in found.past[:1]:
        line += f" Before that, and {outdated(old)}: {quote(clip(old.text, _ASIDE_TOKENS))}"
    return line, [item, *found.past[:1]]


def outdated(past: Memory) -> str:
    """An interview that has led to a job was not untrue."""
    return "now over or changed" if past.kind is MemoryKind.GOAL else "no longer true"


def _timing(memory: Memory, day: str) -> list[str]:
    """`day` is given already, and so is any date in the text."""
    if memory.kind is not MemoryKind.GOAL:
        date = str(memory.when).partition(" ")[2]
        return [f"it dates to {date}"] if memory.when and date != day and date not in memory.text else []
    if memory.outcome in (Outcome.DONE, Outcome.DROPPED):
        return [f"since {memory.outcome}"]
    return [f"due {memory.when}" if memory.when else "still open"]
