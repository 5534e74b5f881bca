"""Tells the model who it is: identity and persona, which stand, then the scene and the moment."""

from dataclasses import replace

from sqlalchemy import Connection, bindparam

from dreamkin_bot.chat.reply.briefings.lore_and_books import filled
from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.console import count
from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.base.text import quote
from dreamkin_memory.gate import LASTING, NEWEST_FIRST
from dreamkin_memory.log.derivation import Item, Role, Source
from dreamkin_memory.log.records import Consent
from dreamkin_memory.store.tables.conversations import messages
from dreamkin_personality.character import mood, tics
from dreamkin_personality.character.portrayal import portray, sketch
from dreamkin_personality.character.scene_notes import SceneNote, scene_so_far
from dreamkin_personality.growth.persona import Persona
from dreamkin_personality.growth.retired_phrases import retired_phrases
from dreamkin_personality.growth.step_history import Grown, bond_with

AIMS = "What you would like to get round to, when it fits and never all at once:"
PRESENT = "This is who you are now. Where old messages or memories show you otherwise, that is past."

_SCENE_LINES = 200
_OUT_OF_VIEW = (messages.c.scene_id == bindparam("scene")) & messages.c.id.not_in(bindparam("in_view"))


def in_present_voice(
    db: Connection, installation: Installation, situation: Situation, grown: Persona
) -> Situation:
    """Take retired phrases out of the character's own past lines, which a model would otherwise copy."""
    retired = retired_phrases(db, installation.store, situation.gate.mind, grown)
    if situation.small_model:  # asking a small model to rest a phrase only reminds it
        retired += tuple(_overused(situation))
    if not retired:
        return situation
    summary = situation.summary
    return replace(
        situation,
        retired=retired,
        summary=summary and replace(summary, text=tics.without(summary.text, retired)),
        recent=[
            replace(line, text=tics.without(line.text, retired)) if situation.is_own(line) else line
            for line in situation.recent
        ],
    )


def persona(db: Connection, installation: Installation, situation: Situation, lived: Grown) -> Briefing:
    grown = lived.persona
    character = grown.character
    feeling = mood.feel(character.mood, situation.in_view, situation.now)
    if situation.small_model:
        return Briefing(standing=[filled(situation, sketch(character, situation.budget.character))])

    scene_notes = [
        each for each in _scene(db, situation) if not feeling.intensity or each.felt != feeling.emotion
    ]
    notes = [*_bonds(db, installation, situation, lived), *(each.note for each in scene_notes)]
    if feeling.intensity:
        notes.append(f"You feel {feeling}. Let it show without saying so.")
    elif feeling.emotion != "calm":  # code misses most bad news, so the usual mood is never an order
        notes.append(f"You are usually {feeling}, but let what is said set your tone.")
    if rested := _overused(situation):
        notes.append(f"You have been saying these too often, so rest them: {', '.join(map(quote, rested))}.")
    drawn_on: list[Item] = [*grown.changes, *filter(None, [grown.narrative, *grown.aims.values()])]
    changed = f", with {count(len(grown.changes), 'change')} that /persona explains" if grown.changes else ""
    return Briefing(
        standing=_standing(situation, grown),
        notes=notes,
        sources=[Source(item, Role.PERSONA) for item in (*drawn_on, *(each.line for each in scene_notes))],
        remarks=[f"Spoke as {character.name}{changed}, feeling {feeling}."],
        temperature_factor=mood.temperature_factor(character.dials, feeling),
        length_factor=mood.length_factor(character.dials, feeling),
    )


def _standing(situation: Situation, grown: Persona) -> list[str]:
    paragraphs = portray(grown.character, situation.budget.character)
    aims = [
        f"- {aim}" + (f" So far: {step.body.progress}" if step and step.body.progress else "")
        for aim, step in grown.aims.items()
    ]
    if aims:
        paragraphs.append("\n".join([AIMS, *aims]))
    if grown.narrative:
        paragraphs.append(
            f"How you came to be as you are, in your own words: {quote(grown.narrative.body.text)}"
        )
    if grown.changes or situation.retired:
        paragraphs.append(PRESENT)
    return [filled(situation, paragraph) for paragraph in paragraphs]


def _bonds(db: Connection, installation: Installation, situation: Situation, lived: Grown) -> list[str]:
    speakers = {line.speaker.person: line.speaker.name for line in situation.latest if line.speaker.person}
    bonds = {
        name: bond_with(db, person, lived.meetings, installation.settings.growth)
        for person, name in speakers.items()
    }
    return [f"You and {name}: {words}" for name, bond in bonds.items() if bond and (words := bond.in_words())]


def _scene(db: Connection, situation: Situation) -> list[SceneNote]:
    """What the latest messages stir belongs to the moment, not to the scene."""
    scene, in_view = situation.latest[-1].scene, [line.id for line in situation.in_view]
    earlier = situation.gate.messages(
        db, _OUT_OF_VIEW, LASTING, order=NEWEST_FIRST, limit=_SCENE_LINES, scene=scene, in_view=in_view
    )
    recent = [line for line in situation.recent if line.scene == scene and line.consent is Consent.GIVEN]
    return scene_so_far([*reversed(earlier), *recent], situation.gate.mind.character, in_view)


def _overused(situation: Situation) -> list[str]:
    lines = situation.in_view
    own = [line.text for line in lines if situation.is_own(line)]
    others = [f"{line.speaker.name} {line.text}" for line in lines if not situation.is_own(line)]
    return tics.overused(own, others)
