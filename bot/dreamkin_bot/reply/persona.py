"""Tells the model who it is: identity and persona, which stand, then the scene and the moment."""

from collections.abc import Sequence
from dataclasses import replace

from dreamkin_bot.console import count
from dreamkin_bot.installation import Installation
from dreamkin_bot.reply.briefing import Briefing, Situation
from dreamkin_bot.reply.lore import filled, lore_and_habits
from dreamkin_memory.access import LASTING
from dreamkin_memory.derivation import Item, Role, Source
from dreamkin_memory.quoting import quote
from dreamkin_memory.records import Message
from dreamkin_memory.store.tables.log import messages
from dreamkin_personality import moment, tics
from dreamkin_personality.growth.history import read_bonds, read_persona
from dreamkin_personality.growth.persona import Persona
from dreamkin_personality.portrayal import portray, sketch
from dreamkin_personality.scene import Afterglow, scene_so_far
from dreamkin_personality.voice import retired_phrases

AIMS = "What you would like to get round to, when it fits and never all at once:"
PRESENT = "This is who you are now. Where old messages or memories show you otherwise, that is past."

_SCENE_LINES = 200


def in_present_voice(installation: Installation, situation: Situation) -> Situation:
    """Take retired phrases out of the character's own past lines, which a model would otherwise copy."""
    mind = situation.gate.mind
    retired = retired_phrases(installation.store, mind, _read(installation, situation, traits_only=True))
    if situation.brief:  # asking a small model to rest a phrase only reminds it
        retired += tuple(_overused(situation))
    if not retired:
        return situation
    summary = situation.summary
    return replace(
        situation,
        retired=retired,
        summary=summary and replace(summary, text=tics.without(summary.text, retired)),
        recent=[
            replace(line, text=tics.without(line.text, retired)) if _is_own(situation, line) else line
            for line in situation.recent
        ],
    )


def persona(installation: Installation, situation: Situation) -> Briefing:
    grown = _read(installation, situation)
    character = grown.character
    feeling = moment.feel(character.mood, [*situation.recent, *situation.latest], situation.now)
    known = lore_and_habits(installation, situation, character)
    if situation.brief:
        return replace(known, standing=[filled(situation, sketch(character, situation.budget.character))])

    afterglow = _scene(installation, situation)
    notes = [*known.notes, *_bonds(installation, situation), *(each.note for each in afterglow)]
    if feeling != moment.Feeling("calm"):
        notes.append(f"You feel {feeling}. Let it show without saying so.")
    if rested := _overused(situation):
        notes.append(f"You have been saying these too often, so rest them: {', '.join(map(quote, rested))}.")
    drawn_on: list[Item] = [*grown.changes, *filter(None, [grown.narrative, *grown.aims.values()])]
    changed = f", with {count(len(grown.changes), 'change')} that /persona explains" if grown.changes else ""
    return Briefing(
        standing=_standing(situation, grown),
        notes=notes,
        sources=[Source(item, Role.PERSONA) for item in (*drawn_on, *(each.line for each in afterglow))],
        remarks=[f"Spoke as {character.name}{changed}, feeling {feeling}.", *known.remarks],
        temperature_factor=moment.temperature_factor(character.dials, feeling),
        length_factor=moment.length_factor(character.dials, feeling),
    )


def _read(installation: Installation, situation: Situation, *, traits_only: bool = False) -> Persona:
    mind = situation.gate.mind
    authored, settings = installation.roster.get(mind.name), installation.settings.growth
    with installation.store.reading() as db:
        return read_persona(db, mind, authored, settings, traits_only=traits_only)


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


def _bonds(installation: Installation, situation: Situation) -> list[str]:
    with installation.store.reading() as db:
        bonds = read_bonds(db, situation.gate.mind, installation.settings.growth)
    speakers = {line.speaker.person: line.speaker.name for line in situation.latest if line.speaker.person}
    felt = {name: bonds[person].in_words() for person, name in speakers.items() if person in bonds}
    return [f"You and {name}: {words}" for name, words in felt.items() if words]


def _scene(installation: Installation, situation: Situation) -> list[Afterglow]:
    this_scene = messages.c.scene_id == situation.latest[-1].scene
    with installation.store.reading() as db:
        lines = situation.gate.messages(
            db, this_scene, LASTING, order=[messages.c.id.desc()], limit=_SCENE_LINES
        )
    answering = {line.id for line in situation.latest}  # what these stir belongs to the moment
    earlier = [line for line in reversed(lines) if line.id not in answering]
    return scene_so_far(earlier, situation.gate.mind.character, {line.id for line in situation.recent})


def _overused(situation: Situation) -> list[str]:
    lines: Sequence[Message] = [*situation.recent, *situation.latest]
    own = [line.text for line in lines if _is_own(situation, line)]
    others = [f"{line.speaker.name} {line.text}" for line in lines if not _is_own(situation, line)]
    return tics.overused(own, others)


def _is_own(situation: Situation, line: Message) -> bool:
    return line.speaker.character == situation.gate.mind.character
