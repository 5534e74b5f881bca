"""All that a story puts in a prompt, in place of real life's mood, follow-ups and calendar."""

from collections.abc import Callable
from dataclasses import replace

from dreamkin_bot.chat.reply.briefings.card import filled, instructions
from dreamkin_bot.chat.reply.briefings.known import knowledge
from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.chat.story_parts import DICE, narrator_among
from dreamkin_bot.locales.catalogue import _
from dreamkin_bot.prompts import prompt
from dreamkin_memory import (
    Connection,
    EntryKind,
    MemoryService,
    Role,
    Source,
    as_player,
    cast_of,
    clip,
    core_memories,
    gate_in,
    get_person,
    get_story,
    has_phrase,
    inner_gate,
    is_aside,
    read_entries,
    read_state,
)
from dreamkin_personality.character.definition import Character

_MOST_PLAYERS = 12


def with_players(db: Connection, situation: Situation) -> Situation:
    """Know each person by their player. {{user}} is whoever made the last move."""
    place = situation.place
    moves = [line.speaker for line in situation.in_view if line.speaker.person and line.speaker.name != DICE]
    described = {each.speaker.name: each.text for each in read_entries(db, place, EntryKind.PLAYER)}
    person = place.circle.person
    named = (
        as_player(db, place, person, moves[-1].name if moves else situation.person or "").name
        if person
        else None
    )
    user = named or (moves[-1].name if moves else None)
    names = list(
        dict.fromkeys(filter(None, [user, *(each.name for each in moves[::-1] if not person), *described]))
    )
    players = {name: described.get(name, "") for name in sorted(names[:_MOST_PLAYERS])}
    return replace(situation, person=named, user=user, players=players)


def story_briefings(
    db: Connection, memory: MemoryService, situation: Situation, card: Character
) -> Callable[[], list[Briefing]]:
    """Read what a story has at hand. What this returns may embed, so call it outside the transaction."""
    mind, place = situation.gate.mind, situation.place
    cast = cast_of(db, place)
    others = [each.name for each in cast if each != mind and each != narrator_among(cast)]
    craft = situation.word("reply.craft")
    room = situation.budget.players // max(len(situation.players), 1)
    players = {name: clip(filled(situation, text), room) for name, text in situation.players.items()}
    standing = [prompt("story_reply.players", players=players, cast=others).strip()]
    if narrator_among([mind]):
        standing.insert(0, prompt("story_reply.narrator", cast=others).strip())
    described = [
        Source(each, Role.PERSONA) for each in read_entries(db, place, EntryKind.PLAYER) if each.text
    ]
    read = [
        instructions(situation, card, craft),
        Briefing(standing=list(filter(None, standing)), sources=described, own_style=True),
        _real_life(db, situation),
        _present(db, situation),
        _asides(situation),
    ]
    # Nothing in a story is private to one player, so a group's canon is read as a DM's is.
    canon = knowledge(
        db, memory, replace(situation, gate=inner_gate(mind), person=situation.user or mind.name)
    )
    return lambda: [*read, canon()]


def _present(db: Connection, situation: Situation) -> Briefing:
    known = read_state(db, situation.gate.mind)
    notes = read_entries(db, situation.place, EntryKind.NOTE)[-1:]
    return Briefing(
        notes=[prompt("story_reply.state", state=known.state).strip()] if known.state else [],
        at_depth=[
            (0, situation.word("reply.authors_note", text=filled(situation, each.text, afresh=True)))
            for each in notes
        ],
        sources=[Source(each, Role.PERSONA) for each in (known.stored, *notes) if each],
        remarks=[_("Followed the author's note.")] * len(notes),
    )


def _real_life(db: Connection, situation: Situation) -> Briefing:
    """Give the core memories that "knows me" lends. They are read with the story's own reach."""
    gate, place = situation.gate, situation.place
    if not get_story(db, gate.mind.story).knows_me:
        return Briefing()
    lent = replace(gate, mind=gate_in(db, gate.mind.name, gate.mind.circle).mind)
    person = get_person(db, place.circle.person).name if place.circle.person else None
    answering = [get_person(db, line.speaker.person).name for line in situation.latest if line.speaker.person]
    core = core_memories(db, lent, person, answering, situation.now.date(), situation.budget.core // 2)
    facts = [
        each for each in (*core.standing, *core.personal) if each.mind != gate.mind.id and not each.outcome
    ]
    return Briefing(
        standing=[
            prompt("story_reply.real_life", person=person, player=situation.person, facts=facts).strip()
        ],
        sources=[Source(each, Role.CORE) for each in facts],
    )


def _asides(situation: Situation) -> Briefing:
    last = situation.latest[-1]
    asked = last.speaker.person and has_phrase(last.text, "asks_if_human")
    if last.speaker.person and is_aside(last.text):
        notes = [
            situation.word("reply.aside"),
            *([situation.word("reply.asked_if_human")] if asked else []),
        ]
        return Briefing(notes=notes, asked_if_human=bool(asked))
    return Briefing(notes=[prompt("story_reply.maybe_asked_if_human")] if asked else [])
