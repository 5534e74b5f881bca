"""Brings back the memories and old messages that bear on what is being answered."""

from collections.abc import Sequence

from dreamkin_bot.installation import Installation
from dreamkin_bot.reply.briefing import Briefing, Situation
from dreamkin_memory.derivation import Role, Source
from dreamkin_memory.quoting import clip, quote, spell_date, tokens
from dreamkin_memory.recall import FLOOR, recall
from dreamkin_memory.records import Memory, Message

_ITEM_TOKENS = 150


def recollection(installation: Installation, situation: Situation) -> Briefing:
    found = recall(
        installation.index,
        situation.gate,
        "\n".join(line.text for line in situation.latest),
        limit=situation.budget.recalled_count,
        floor=FLOOR,
        skip={line.id for line in (*situation.recent, *situation.latest)},
    )
    kept = _first_that_fit([each.item for each in found], situation.budget.recalled)
    lines = [f"- {_note(situation, item)}" for item in kept]
    return Briefing(
        notes=["You remember:", *lines] if lines else [],
        sources=[Source(item, Role.RECALLED) for item in kept],
    )


def _first_that_fit(recalled: Sequence[Message | Memory], budget: int) -> list[Message | Memory]:
    kept: list[Message | Memory] = []
    for item in recalled:
        cost = min(tokens(item.text), _ITEM_TOKENS) + 10
        if cost <= budget or not kept:
            kept.append(item)
            budget -= cost
    return kept


def _note(situation: Situation, item: Message | Memory) -> str:
    text = quote(clip(item.text, _ITEM_TOKENS))
    if isinstance(item, Memory):
        return f"From {spell_date(item.said_at.astimezone(situation.zone))} ({item.provenance}): {text}"
    speaker = "you" if item.speaker.character == situation.gate.mind.character else item.speaker.name
    return f"On {spell_date(item.local_time(situation.zone))}, {speaker} said: {text}"
