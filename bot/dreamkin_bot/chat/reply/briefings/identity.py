"""Tells the model who it is: identity and persona, which stand, and then the scene so far."""

from dataclasses import replace
from functools import partial

from dreamkin_bot.chat.reply.briefings.card import filled
from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.prompts import prompt
from dreamkin_memory import (
    NO_MODEL,
    Connection,
    Item,
    Message,
    Role,
    Scope,
    Source,
    Store,
    models_behind,
    scene_out_of_view,
)
from dreamkin_personality.character import tics
from dreamkin_personality.character.portrayal import portray, sketch
from dreamkin_personality.character.scene_notes import learned_in, promised_in
from dreamkin_personality.growth.parameters import GrowthSettings
from dreamkin_personality.growth.persona import Persona
from dreamkin_personality.growth.retired_phrases import retired_phrases
from dreamkin_personality.growth.step_history import Grown, bond_with

_SCENE_LINES = 200


def in_present_voice(db: Connection, store: Store, situation: Situation, grown: Persona) -> Situation:
    """Take retired phrases out of the character's own past lines, which a model would otherwise copy."""
    mind = situation.gate.mind
    retired = retired_phrases(db, store.within(Scope.mind(mind.id)), mind, grown)
    if not situation.budget.tic_count:
        retired += tuple(_overused(db, situation))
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


def persona(db: Connection, settings: GrowthSettings, situation: Situation, lived: Grown) -> Briefing:
    grown = lived.persona
    character = grown.character
    if not situation.budget.whole_character:
        return Briefing(standing=[sketch(character, situation.budget.character, partial(filled, situation))])
    scene_notes = _scene(db, situation)
    notes = [*_bonds(db, settings, situation, lived), *scene_notes.values()]
    if rested := _overused(db, situation)[: situation.budget.tic_count]:
        notes.append(prompt("reply.overused", phrases=rested))
    drawn_on: list[Item] = [*grown.changes, *filter(None, [grown.narrative, *grown.aims.values()])]
    return Briefing(
        standing=_standing(situation, grown),
        notes=notes,
        sources=[Source(item, Role.PERSONA) for item in (*drawn_on, *scene_notes)],
    )


def _standing(situation: Situation, grown: Persona) -> list[str]:
    fill = partial(filled, situation, card=grown.character)
    fill(grown.character.greeting)  # for the variables that it sets
    portrayal, paragraphs = portray(grown.portrayed, situation.budget.character, fill), list[str]()
    aims = [(aim, step and step.body.progress) for aim, step in grown.aims.items()]
    if aims:
        paragraphs.append(prompt("reply.aims", aims=aims))
    if grown.noticed:
        paragraphs.append(prompt("reply.noticed", texts=grown.noticed))
    if grown.once_held:
        paragraphs.append(prompt("reply.once_held", texts=grown.once_held))
    if grown.narrative:
        paragraphs.append(prompt("reply.narrative", text=grown.narrative.body.text))
    if grown.changes or situation.retired:
        paragraphs.append(prompt("reply.has_changed"))
    return [*portrayal, *map(fill, paragraphs)]


def _bonds(db: Connection, settings: GrowthSettings, situation: Situation, lived: Grown) -> list[str]:
    speakers = {line.speaker.person: line.speaker.name for line in situation.latest if line.speaker.person}
    bonds = {name: bond_with(db, person, lived.meetings, settings) for person, name in speakers.items()}
    return [
        prompt("reply.bond", person=name, words=words)
        for name, bond in bonds.items()
        if bond and (words := bond.in_words())
    ]


def _scene(db: Connection, situation: Situation) -> dict[Message, str]:
    """Note what was learned or promised in the part of this scene that has scrolled out of view."""
    scene, in_view = situation.latest[-1].scene, [line.id for line in situation.in_view]
    earlier = scene_out_of_view(db, situation.gate, scene, in_view, _SCENE_LINES)
    promised = promised_in(earlier, situation.gate.mind.character)
    return {
        line: prompt("reply.learned", person=line.speaker.name, text=said)
        for line, said in learned_in(earlier)
    } | {line: prompt("reply.promised", text=said) for line, said in promised}


def _overused(db: Connection, situation: Situation) -> list[str]:
    """Find the character's tics. What code worded for it, such as a reminder, holds none."""
    lines = situation.in_view
    own = {line.id: line.text for line in lines if situation.is_own(line)}
    others = [f"{line.speaker.name} {line.text}" for line in lines if not situation.is_own(line)]
    if not tics.overused([*own.values()], others):  # which spares most replies a query
        return []
    models = models_behind(db, situation.gate.mind, [*own])
    return tics.overused([text for line, text in own.items() if models.get(line) != NO_MODEL], others)
