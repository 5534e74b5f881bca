"""Gives characters back what they had made of an export's messages, once those are in the log."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from pydantic import TypeAdapter
from sqlalchemy import Connection, insert, select

from dreamkin_memory.archive.export_format import (
    Export,
    ExportedMemory,
    ExportedMind,
    ExportedStep,
    ExportedSummary,
    Sources,
)
from dreamkin_memory.base.types import ItemId
from dreamkin_memory.log.derivation import ItemKind, Role, link_sources, new_item
from dreamkin_memory.log.locations import Location
from dreamkin_memory.log.minds import Mind, note_changes
from dreamkin_memory.log.people import name_key, set_zone
from dreamkin_memory.log.records import Memory, SummaryKind, label_of
from dreamkin_memory.memories.entities import link_entities
from dreamkin_memory.memories.loose_ends import mark_raised
from dreamkin_memory.memories.storing import bar_sources, barred_to, update_memory
from dreamkin_memory.memories.story_state import PresentState
from dreamkin_memory.privacy.stored_preferences import set_preferences
from dreamkin_memory.store.rows import AnyRow, add_rows, find_row
from dreamkin_memory.store.tables.conversations import items, messages, of_story, scenes, summaries
from dreamkin_memory.store.tables.knowledge import dreams, grown_scenes, growth_steps, memories
from dreamkin_memory.store.tables.operations import preferences

_RENUMBERED = ("id", "superseded_by")
StepForms = Mapping[str, TypeAdapter[Any]]  # how the body of each kind of growth step is read


@dataclass
class RestoredIds:
    """What each of an export's numbers is in this installation, and how much has been restored."""

    items: dict[int, ItemId] = field(default_factory=dict)
    people: dict[int | None, int | None] = field(default_factory=dict)
    scenes: dict[int, set[int]] = field(default_factory=dict)  # ours, each with those that it was made of
    gone: set[int] = field(default_factory=set)  # erased here, so nothing built on them comes back
    memories: int = 0
    steps: int = 0


def restore_minds(
    db: Connection,
    exported: Export,
    location: Location,
    cast: Mapping[str, Mind],
    forms: StepForms,
    now: datetime,
) -> RestoredIds:
    """Restore an export's memories and growth, once its messages are in the log.

    `cast` is keyed by the `name_key` of the export's names. Doing this twice adds nothing.
    """
    restored = RestoredIds()
    here = select(*messages.c["id", "outside_id", "said_at", "scene_id", "person_id"], items.c.erased_at)
    rows = db.execute(
        here.join(items).where(messages.c.circle_id == location.circle.id, of_story(location.story_id))
    )
    logged = {(label_of(row.id, row.outside_id), row.said_at): row for row in rows}
    for line in exported.messages:
        row = logged.get((line.id, line.time))
        if row is None or row.erased_at:
            restored.gone.add(line.ref)
        else:
            restored.items[line.ref], restored.people[line.person] = row.id, line.person and row.person_id
            restored.scenes.setdefault(row.scene_id, set()).add(line.scene)
    for inner in exported.minds:
        mind = cast[name_key(inner.character)]
        _restore_memories(db, mind, inner, restored)
        _restore_growth(db, mind, inner, restored, forms)
        _mark_dreamt_and_grown(db, mind, inner, restored, now)
        _restore_summary(db, mind, inner.summary, SummaryKind.SUMMARY, restored)
        if inner.state and mind.story:
            PresentState.model_validate_json(inner.state.text)
            _restore_summary(db, mind, inner.state, SummaryKind.STATE, restored)
    if location.person and not location.person.zone and exported.timezone in available_timezones():
        set_zone(db, location.person.id, ZoneInfo(exported.timezone))
    person, chosen = location.person, exported.preferences
    if person and chosen and not find_row(db, preferences, person_id=person.id):
        set_preferences(db, person.id, checkins=chosen.checkins, voice=chosen.voice)
    return restored


def _restore_memories(db: Connection, mind: Mind, inner: ExportedMind, restored: RestoredIds) -> None:
    held = {
        (row.kind, row.text, row.first_said_at): row.id
        for row in db.execute(select(memories).filter_by(mind_id=mind.id))
    }
    barred, new = barred_to(db, mind.id), []
    for kept in inner.memories:
        memory, refs = kept.memory, [ref for ref, _ in kept.sources]
        if known := held.get((memory.kind, memory.text, memory.first_said_at)):
            restored.items[memory.id] = known
        elif any(ref in restored.gone or restored.items.get(ref) in barred for ref in refs):
            restored.gone.add(memory.id)
        else:
            restored.items[memory.id] = _add_memory(db, mind, kept)
            new.append(kept)
    for kept in new:  # only now does every memory have its new id
        item = restored.items[kept.memory.id]
        _link(db, item, kept.sources, restored)
        if kept.raised_at:
            mark_raised(db, replace(kept.memory, id=item), kept.raised_at)
        if successor := restored.items.get(kept.memory.superseded_by or 0):
            update_memory(db, item, superseded_by=successor)
        elif kept.memory.superseded_at:  # what replaced it has not come
            update_memory(db, item, superseded_at=None)
    note_changes(db, mind.id, [restored.items[kept.memory.id] for kept in new])
    bar_sources(db, mind.id, [restored.items[ref] for ref in inner.barred if ref in restored.items])
    restored.memories += len(new)


def _add_memory(db: Connection, mind: Mind, kept: ExportedMemory) -> ItemId:
    memory, item = kept.memory, new_item(db, ItemKind.MEMORY)
    names = [each.name for each in fields(Memory) if each.name in memories.c and each.name not in _RENUMBERED]
    row = {name: getattr(memory, name) for name in names}
    when = {"day": memory.when.day, "span": memory.when.span} if memory.when else {}
    db.execute(insert(memories).values(id=item, mind_id=mind.id, **row, **when))
    link_entities(db, mind.id, item, kept.things, kept.relations)
    return item


def _restore_growth(
    db: Connection, mind: Mind, inner: ExportedMind, restored: RestoredIds, forms: StepForms
) -> None:
    held: list[AnyRow] = list(db.execute(select(growth_steps).filter_by(mind_id=mind.id)))
    known = {(row.kind, row.at, row.tick, str(_in_full(forms[row.kind], row.body))): row.id for row in held}
    for step in inner.growth:
        body = (
            None if any(ref in restored.gone for ref, _ in step.sources) else _renumber(step, restored, forms)
        )
        if body is None:
            restored.gone.add(step.ref)
        elif item := known.get((step.kind, step.at, step.tick, str(body))):
            restored.items[step.ref] = item
        else:
            item = restored.items[step.ref] = new_item(db, ItemKind.TRAIT)
            row = step.model_dump(include={"kind", "tick", "at", "model"})
            db.execute(insert(growth_steps).values(id=item, mind_id=mind.id, body=body, **row))
            _link(db, item, step.sources, restored)
            restored.steps += 1


def _in_full(form: TypeAdapter[Any], body: object) -> dict[str, Any]:
    """A step's body with every field, which one stored by an earlier release may lack."""
    return dict(form.dump_python(form.validate_python(body), mode="json"))


def _renumber(step: ExportedStep, restored: RestoredIds, forms: StepForms) -> dict[str, Any] | None:
    """Give a step of growth this installation's ids.

    Raise `ValueError` if it is no step. Return none if it is about a change that did not come.
    """
    if step.kind not in forms:
        raise ValueError(f'"{step.kind[:40]}" is no kind of growth. Export it again.')
    body = _in_full(forms[step.kind], step.body)
    for key, value in body.items():
        if key in ("signs", "about"):
            body[key] = [restored.items[ref] for ref in value if ref in restored.items]
        elif key in ("person", "by"):
            body[key] = restored.people.get(value)
        elif key == "change":
            body[key] = restored.items.get(value)
    return None if body.get("change", True) is None else body


def _link(db: Connection, item: ItemId, sources: Sources, restored: RestoredIds) -> None:
    link_sources(db, item, {restored.items[ref]: role for ref, role in sources if ref in restored.items})


def _restore_summary(
    db: Connection, mind: Mind, summary: ExportedSummary | None, kind: SummaryKind, restored: RestoredIds
) -> None:
    """Restore a mind's summary or state.

    It lies beside the imported history, and a new conversation leads in from both.
    """
    if summary is None or not all(ref in restored.items for ref in summary.covers):
        return
    covered = [restored.items[ref] for ref in summary.covers]
    last = find_row(db, messages, id=covered[-1])
    if last and not find_row(db, summaries, mind_id=mind.id, through_id=last.id, kind=kind):
        item = new_item(db, ItemKind.SUMMARY)
        row = {
            "mind_id": mind.id,
            "place_id": last.place_id,
            "through_id": last.id,
            "kind": kind,
            "text": summary.text,
        }
        add_rows(db, summaries, {"id": item, **row})
        _link(db, item, [(ref, Role.CITED) for ref in summary.covers], restored)


def _mark_dreamt_and_grown(
    db: Connection, mind: Mind, inner: ExportedMind, restored: RestoredIds, now: datetime
) -> None:
    """Mark the scenes that were dreamt and grown from before the export, so that neither is done twice."""
    dreamt, grown = set(inner.dreamt), {scene: (day, tick) for scene, day, tick in inner.looked_back}
    for scene, parts in restored.scenes.items():
        key = {"scene_id": scene, "mind_id": mind.id}
        revision = db.scalar(select(scenes.c.revision).filter_by(id=scene))
        if parts <= dreamt and not db.scalar(select(dreams.c.scene_id).filter_by(**key)):
            outcome = {"done": True, "at": now, "failures": 0, "kept": 0, "dropped": 0}
            db.execute(insert(dreams).values(**key, **outcome, revision=revision))
        if parts <= grown.keys() and not db.scalar(select(grown_scenes.c.scene_id).filter_by(**key)):
            day, tick = max(grown[part] for part in parts)
            db.execute(insert(grown_scenes).values(**key, revision=revision, day=day, tick=tick))
