"""Finds passages in a character's books."""

from dreamkin_bot.installation import Installation
from dreamkin_bot.reply.briefing import Briefing, Situation
from dreamkin_memory.access import inner_gate
from dreamkin_memory.books import library_of
from dreamkin_memory.quoting import clip, quote
from dreamkin_memory.recall import FLOOR, recall
from dreamkin_memory.records import Memory

_PASSAGE_TOKENS = 220


def reading(installation: Installation, situation: Situation) -> Briefing:
    return passages(
        installation, situation, situation.said, limit=1 if situation.small_model else 2, asked=False
    )


def passages(
    installation: Installation, situation: Situation, query: str, *, limit: int, asked: bool
) -> Briefing:
    """The trace names the books but links no passage, so removing a book erases nobody's conversation."""
    with installation.store.reading() as db:
        library = library_of(db, situation.gate.mind.character)
    if library is None:
        return Briefing()
    found = recall(installation.index, inner_gate(library), query, limit=limit, floor=-1 if asked else FLOOR)
    read = [(each.item.about or "", each.item.text) for each in found if isinstance(each.item, Memory)]
    return Briefing(
        notes=[
            f"You have read, in {quote(title)}: {quote(clip(text, _PASSAGE_TOKENS))}" for title, text in read
        ],
        remarks=[f"Read from “{title}”." for title in dict.fromkeys(title for title, _ in read)],
    )
