"""Gathers what is held of one person or group, and nothing that is only someone else's."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, tzinfo

from sqlalchemy import ColumnElement, Connection, and_, exists, select

from dreamkin_memory.archive.export_format import (
    Export,
    ExportedEntry,
    ExportedGroupLine,
    ExportedLine,
    ExportedMemory,
    ExportedMind,
    ExportedPreferences,
    ExportedReminder,
    ExportedStep,
    ExportedSummary,
    Sources,
    StoryDetails,
)
from dreamkin_memory.base.types import PersonId
from dreamkin_memory.gate import AS_SAID, LASTING, Gate, open_gate, transcript
from dreamkin_memory.log.circles import circles_here
from dreamkin_memory.log.derivation import ItemKind
from dreamkin_memory.log.locations import Location, said_in, witnessed_by
from dreamkin_memory.log.minds import Mind, read_minds
from dreamkin_memory.log.places import get_place
from dreamkin_memory.log.records import MESSAGE_COLUMNS, Consent, Memory, Message, SummaryKind, message_from
from dreamkin_memory.log.stories import Story, get_story
from dreamkin_memory.log.story_entries import IS_A_LINE, EntryKind
from dreamkin_memory.memories.doubts import doubts_of
from dreamkin_memory.memories.entities import Relation, Thing, ThingKind
from dreamkin_memory.memories.storing import barred_to
from dreamkin_memory.privacy.stored_preferences import Preferences, preferences_of
from dreamkin_memory.store.rows import find_row
from dreamkin_memory.store.tables.audience import characters, minds, story_casts
from dreamkin_memory.store.tables.conversations import (
    derivations,
    items,
    messages,
    of_story,
    scenes,
    story_entries,
    summaries,
    witnesses,
)
from dreamkin_memory.store.tables.knowledge import (
    dreams,
    entities,
    grown_scenes,
    growth_steps,
    memories,
    mentions,
    relations,
)
from dreamkin_memory.store.tables.operations import raised_goals
from dreamkin_memory.work.reminders import reminders_of


def gather_export(
    db: Connection, location: Location, now: datetime, zone: tzinfo, translate: Callable[[str], str] = str
) -> Export:
    """Gather an export. Of a group, a member gets their own lines and what was made from those alone.

    Each story is an export of its own within it, unless the location names one. `translate` words its title.
    """
    person = location.person.id if location.person else None
    zone = (location.person.zone if location.person else None) or zone
    circles = circles_here(db, location.circle)
    anywhere = said_in(db, location)
    theirs = and_(anywhere, of_story(location.story_id), IS_A_LINE)
    lines = [
        ExportedLine(
            ref=message.id,
            id=message.label,
            time=message.local_time(zone),
            speaker=message.speaker.name,
            text=message.text or None,
            present=present,
            scene=message.scene,
            person=message.speaker.person,
            own=person is not None and message.speaker.person == person,
            remembered=message.consent is Consent.GIVEN,
        )
        for message, present in (*_expired(db, theirs), *transcript(db, theirs))
    ]
    elsewhere = (
        []
        if location.group or location.story
        else transcript(db, messages.c.person_id == person, messages.c.text != "", ~anywhere)
    )
    allowed = set(db.scalars(select(messages.c.id).where(theirs))) if location.group else None
    its_minds = read_minds(db, minds.c.circle_id.in_(circles), minds.c.story_id == location.story_id)
    inner = [gather_mind(db, mind, allowed) for mind in its_minds]
    inner = [
        each for each in inner if each.memories or each.growth or each.dreamt or each.summary or each.state
    ]
    present = sorted({name for line in lines for name in line.present} | {each.character for each in inner})
    return Export(
        story=_gather_story(db, location, location.story) if location.story else None,
        of=translate(str(location)),
        made=now,
        timezone=location.person.zone.key if location.person and location.person.zone else None,
        characters=present,
        character_files=[],
        messages=lines,
        in_groups=[
            ExportedGroupLine(
                group=get_place(db, message.place).name, time=message.local_time(zone), text=message.text
            )
            for message, _ in elsewhere
        ],
        minds=inner,
        reminders=[
            ExportedReminder(
                character=each.mind.name,
                asked=each.asked.text,
                about=None if location.group else each.about,  # it may hold another member's words
                due=each.due_at.astimezone(zone),
                repeat=each.repeat,
            )
            for each in (reminders_of(db, person, circles) if person and not location.story else [])
        ],
        preferences=_preferences(db, person) if person and not (location.group or location.story) else None,
        stories=[
            gather_export(db, replace(location, story=story), now, zone, translate)
            for story in ([] if location.story else _stories_among(db, anywhere))
        ],
    )


def _preferences(db: Connection, person: PersonId) -> ExportedPreferences | None:
    chosen = preferences_of(db, person)
    return (
        None if chosen == Preferences() else ExportedPreferences.model_validate(chosen, from_attributes=True)
    )


def _stories_among(db: Connection, said: ColumnElement[bool]) -> list[Story]:
    played = select(messages.c.story_id).join(items).where(said, items.c.erased_at.is_(None)).distinct()
    return [get_story(db, story) for story in sorted(db.scalars(played)) if story]


def _gather_story(db: Connection, location: Location, story: Story) -> StoryDetails:
    kinds: dict[int, EntryKind] = dict(
        db.execute(select(*story_entries.c["message_id", "kind"]).filter_by(story_id=story.id)).all()
    )
    cast = (
        select(characters.c.name)
        .join(story_casts)
        .filter_by(story_id=story.id)
        .order_by(story_casts.c.position)
    )
    entries = [
        ExportedEntry(
            kind=kinds[entry.id],
            time=entry.said_at,
            name=entry.speaker.name,
            text=entry.text,
            own=location.person is not None and entry.speaker.person == location.person.id,
            remembered=entry.consent is Consent.GIVEN,
        )
        for entry, _ in transcript(db, said_in(db, location), ~IS_A_LINE)
        if entry.text or kinds[entry.id] == EntryKind.PLAYER
    ]
    return StoryDetails(name=story.name, cast=list(db.scalars(cast)), entries=entries)


def _expired(db: Connection, theirs: ColumnElement[bool]) -> Iterator[tuple[Message, list[str]]]:
    """Read the expired lines that an export still needs.

    Memories and growth outlive the text of their sources, and are still gated and erased by those.
    """
    made = items.alias()
    is_a_source = exists().where(
        derivations.c.source_id == messages.c.id,
        derivations.c.derived_id == made.c.id,
        made.c.kind.in_([ItemKind.MEMORY, ItemKind.TRAIT]),
    )
    expired = select(*MESSAGE_COLUMNS).join_from(messages, items).where(theirs, messages.c.text.is_(None))
    for row in db.execute(expired.where(is_a_source).order_by(*AS_SAID)).all():
        present = read_minds(db, minds.c.id.in_(select(witnesses.c.mind_id).filter_by(message_id=row.id)))
        yield replace(message_from(row), text=""), sorted(mind.name for mind in present)


def gather_mind(db: Connection, mind: Mind, allowed: Collection[int] | None) -> ExportedMind:
    """Gather one mind's memories and growth.

    With `allowed`, only what rests on those messages and on no others.
    """
    gate = open_gate(db, mind)

    def sources(item: int) -> Sources | None:
        links = select(derivations.c.source_id, derivations.c.role, messages.c.id.label("message"))
        links = links.outerjoin(messages, messages.c.id == derivations.c.source_id)
        rows = db.execute(
            links.where(derivations.c.derived_id == item).order_by(derivations.c.position)
        ).all()
        said = [row.message for row in rows if row.message]
        if allowed is not None and not (said and all(message in allowed for message in said)):
            return None
        return [(row.source_id, row.role) for row in rows]

    steps = select(growth_steps).filter_by(mind_id=mind.id).order_by(growth_steps.c.id)
    current = and_(scenes.c.id == dreams.c.scene_id, scenes.c.revision == dreams.c.revision)
    dreamt = select(dreams.c.scene_id).join(scenes, current).where(dreams.c.mind_id == mind.id, dreams.c.done)
    looked_back = select(*grown_scenes.c["scene_id", "day", "tick"]).filter_by(mind_id=mind.id)
    return ExportedMind(
        character=mind.name,
        memories=[
            _gather_memory(db, memory, behind)
            for memory in gate.memories(db, memories.c.mind_id == mind.id)
            if (behind := sources(memory.id)) is not None
        ],
        growth=[
            ExportedStep(ref=row.id, sources=behind, **row._mapping)
            for row in gate.derived(db, steps, growth_steps)
            if (behind := sources(row.id)) is not None
        ],
        dreamt=list(db.scalars(dreamt)),
        looked_back=[(row.scene_id, row.day, row.tick) for row in db.execute(looked_back)],
        barred=sorted(item for item in barred_to(db, mind.id) if allowed is None or item in allowed),
        doubted=[each.text for each in doubts_of(db, gate) if sources(each.id) is not None],
        summary=_gather_summary(db, gate, allowed, SummaryKind.SUMMARY),
        state=_gather_summary(db, gate, allowed, SummaryKind.STATE),
    )


def _gather_summary(
    db: Connection, gate: Gate, allowed: Collection[int] | None, kind: SummaryKind
) -> ExportedSummary | None:
    summary = gate.latest(db, kind, *([summaries.c.through_id <= max(allowed)] if allowed else []))
    if summary is None:
        return None
    heard = select(messages.c.id).join(witnesses).where(witnesses.c.mind_id == gate.mind.id, LASTING)
    before = heard.where(messages.c.id <= summary.through, messages.c.text.is_not(None))
    if not gate.mind.story:
        before = before.where(
            messages.c.place_id == db.scalar(select(summaries.c.place_id).filter_by(id=summary.id))
        )
    covers = list(db.scalars(before.order_by(messages.c.id)))
    theirs = allowed is None or all(message in allowed for message in covers)
    return ExportedSummary(text=summary.text, covers=covers) if covers and theirs else None


def _gather_memory(db: Connection, memory: Memory, sources: Sources) -> ExportedMemory:
    names: dict[tuple[int, str], list[str]] = defaultdict(list)
    named = select(mentions, entities.c.kind).join(entities).where(mentions.c.memory_id == memory.id)
    for row in db.execute(named.order_by(mentions.c.key)):
        names[row.entity_id, row.kind].append(row.name)
    things = {at: Thing(first, ThingKind(kind), tuple(rest)) for (at, kind), (first, *rest) in names.items()}
    links = [
        Relation(things[row.subject_id].name, row.relation, things[row.object_id].name)
        for row in db.execute(
            select(relations).filter_by(memory_id=memory.id).order_by(*relations.primary_key)
        )
        if row.subject_id in things and row.object_id in things
    ]
    raised = find_row(db, raised_goals, memory_id=memory.id)
    return ExportedMemory(
        memory=memory,
        sources=sources,
        things=list(things.values()),
        relations=links,
        raised_at=(raised.at or memory.said_at) if raised else None,  # the first release kept no time
    )


def read_log(
    db: Connection, location: Location, names: Sequence[str] | None = None
) -> Iterator[tuple[Message, list[str]]]:
    """Read a location's log with each message's witnesses, for the operator. It must never feed a prompt."""
    return transcript(db, said_in(db, location), of_story(location.story_id), IS_A_LINE, witnessed_by(names))
