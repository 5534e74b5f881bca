"""Keeps track of the phrases that each mind has been written out of, or has grown out of."""

from functools import lru_cache

from dreamkin_memory import Connection, Mind, Store, inner_gate, last_sheet, latest_messages, note_sheet
from dreamkin_personality.character import tics
from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.portrayal import sections
from dreamkin_personality.growth.persona import Persona

_LOOKED_BACK = 200  # messages
_SHEET_LIMIT = 30_000  # characters


def retired_phrases(db: Connection, store: Store, mind: Mind, persona: Persona) -> tuple[str, ...]:
    """List the phrases that a mind no longer uses.

    An edit of the character is noted by a write that is not awaited. If that fails, it is found again.
    """
    text = _as_text(persona.authored)
    was, phrases = last_sheet(db, mind) or (None, [])
    if was != text:
        if was is not None:
            phrases = tics.still_retired([*phrases, *_written_out(db, mind, was, text)], text)
        store.queue(lambda writing: note_sheet(writing, mind, text, phrases))
    outgrown = [each for change in persona.changes for each in tics.quoted_in(change.body.edit.before)]
    if outgrown:
        outgrown = tics.still_retired(outgrown, " ".join(sections(persona.character)))
    return (*phrases, *outgrown)


def _written_out(db: Connection, mind: Mind, was: str, now: str) -> list[str]:
    lines = latest_messages(db, inner_gate(mind), _LOOKED_BACK, circle=mind.circle, by_time=True)
    own = [line.text for line in lines if line.speaker.character == mind.character]
    others = [f"{line.speaker.name} {line.text}" for line in lines if line.speaker.person]
    return tics.retired(was, now, own, others)


@lru_cache(maxsize=64)
def _as_text(character: Character) -> str:
    return "\n".join([*sections(character), *character.habits, *character.examples])[:_SHEET_LIMIT]
