"""Takes people's choices along when a place changes circle. Of two choices, the stricter holds."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, select

from dreamkin_memory.base.types import CircleId, PersonId, PlaceId
from dreamkin_memory.log.circles import confirm_membership, join_circle
from dreamkin_memory.privacy.stored_preferences import ConsentChoice, consent_choice
from dreamkin_memory.store.rows import add_rows, drop_rows, find_row, find_rows
from dreamkin_memory.store.tables.audience import memberships
from dreamkin_memory.store.tables.conversations import messages
from dreamkin_memory.store.tables.operations import consents, diary_consents


def carry_refusals(db: Connection, old: CircleId, new: CircleId) -> None:
    """Copy each choice not to be remembered to another circle: a refusal holds for a wider audience too."""
    for row in find_rows(db, consents, circle_id=old, choice=ConsentChoice.CHAT):
        drop_rows(db, consents, person_id=row.person_id, circle_id=new)
        add_rows(db, consents, {**row._mapping, "circle_id": new})


def carry_choices(db: Connection, old: CircleId, new: CircleId, moved: Collection[PlaceId] = ()) -> None:
    """Bring a circle's members and their choices to another, along with what they said in `moved`.

    Someone who agreed in one, and never answered in the other, is asked again.
    """
    for row in find_rows(db, consents, circle_id=old):
        both = {ConsentChoice(row.choice), consent_choice(db, row.person_id, new)}
        if None in both:
            add_rows(db, consents, {**row._mapping, "circle_id": new})
        elif both == {ConsentChoice.REMEMBER, ConsentChoice.UNDECIDED}:
            for circle in (old, new):
                drop_rows(db, consents, person_id=row.person_id, circle_id=circle)
    carry_refusals(db, old, new)
    _carry_diary_consents(db, old, new, moved)
    for row in find_rows(db, memberships, circle_id=old):
        join_circle(db, new, row.person_id, row.since)
        confirm_membership(db, new, row.person_id, sure=False, joined=None)  # until the platform is asked


def _carry_diary_consents(db: Connection, old: CircleId, new: CircleId, moved: Collection[PlaceId]) -> None:
    """Leave nobody's words open to publishing unless they allowed it wherever those words were said."""
    allowed = {row.person_id: row for row in find_rows(db, diary_consents, circle_id=old)}
    for person in _speakers(db, old, messages.c.place_id.in_(moved)) - allowed.keys():
        drop_rows(db, diary_consents, person_id=person, circle_id=new)
    spoke_there = _speakers(db, new) if allowed else set()
    for person, row in allowed.items():
        if find_row(db, diary_consents, person_id=person, circle_id=new):
            continue
        if person not in spoke_there:
            add_rows(db, diary_consents, {**row._mapping, "circle_id": new})
        elif moved:
            drop_rows(db, diary_consents, person_id=person, circle_id=old)


def _speakers(db: Connection, circle: CircleId, *conditions: ColumnElement[bool]) -> set[PersonId]:
    spoke = select(messages.c.person_id).filter_by(circle_id=circle).where(messages.c.text.is_not(None))
    return set(db.scalars(spoke.where(messages.c.person_id.is_not(None), *conditions).distinct()))
