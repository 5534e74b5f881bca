"""What the latest lines mean for this reply: how the character feels, and whether it is asked what it is."""

from datetime import timedelta

from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.llm.meanings import ASKS_IF_HUMAN, read_meanings
from dreamkin_bot.locales.catalogue import N_, _, ngettext
from dreamkin_bot.prompts import prompt
from dreamkin_memory import Embedder, has_phrase
from dreamkin_personality.character import mood
from dreamkin_personality.character.scene_notes import felt_in
from dreamkin_personality.growth.persona import Persona

_FELT_FOR = timedelta(hours=1)
_DEGREES = {"very": N_("very {trait}"), "a little": N_("a little {trait}")}
_EMOTIONS = {
    "calm": N_("calm"),
    "cheerful": N_("cheerful"),
    "amused": N_("amused"),
    "touched": N_("touched"),
    "curious": N_("curious"),
    "concerned": N_("concerned"),
    "sad": N_("sad"),
    "hurt": N_("hurt"),
    "wary": N_("wary"),
    "irritable": N_("irritable"),
}


def moment(embedder: Embedder, situation: Situation, persona: Persona) -> Briefing:
    """Read the latest lines by their meaning. This blocks."""
    felt = situation.budget.felt_count
    lines = [
        line
        for line in situation.in_view
        if line.speaker.person and (line in situation.latest or situation.now - line.said_at < _FELT_FOR)
    ][-(felt or len(situation.latest)) :]
    meanings = dict(zip(lines, read_meanings(embedder, [line.text for line in lines]), strict=True))
    asked = any(
        meaning == ASKS_IF_HUMAN or has_phrase(line.text, "asks_if_human")
        for line, meaning in meanings.items()
        if line in situation.latest
    )
    notes = [situation.word("reply.asked_if_human")] if asked else []
    if not felt:
        return Briefing(notes=notes, asked_if_human=asked)

    character = persona.character
    heard = [(line, mood.stirred_by(meaning)) for line, meaning in meanings.items()]
    feeling = mood.feel(character.mood, heard, situation.now)
    earlier = [each for each in heard if each[0] not in situation.latest]
    for line, stirred in felt_in([each for each in earlier if each[0].scene == situation.latest[-1].scene]):
        if not feeling.intensity or stirred.emotion != feeling.emotion:
            notes.append(prompt("reply.felt", person=line.speaker.name, emotion=stirred.emotion))
    if feeling.intensity:
        notes.append(prompt("reply.feeling", feeling=feeling))
    elif feeling.emotion != "calm":  # bad news may have been missed, so the usual mood is never an order
        notes.append(prompt("reply.usual_mood", feeling=feeling))
    return Briefing(
        notes=notes,
        remarks=[_spoke_as(persona, feeling)],
        temperature_factor=mood.temperature_factor(character.dials, feeling),
        length_factor=mood.length_factor(character.dials, feeling),
        asked_if_human=asked,
    )


def _spoke_as(persona: Persona, feeling: mood.Feeling) -> str:
    name, felt = persona.character.name, _(_EMOTIONS[feeling.emotion])
    felt = _(_DEGREES[feeling.degree], trait=felt) if feeling.degree else felt
    if not persona.changes:
        return _("Spoke as {name}, feeling {feeling}.", name=name, feeling=felt)
    return ngettext(
        "Spoke as {name}, with {n} change that /persona explains, feeling {feeling}.",
        "Spoke as {name}, with {n} changes that /persona explains, feeling {feeling}.",
        len(persona.changes),
        name=name,
        feeling=felt,
    )
