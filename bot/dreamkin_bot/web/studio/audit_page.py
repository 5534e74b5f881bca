"""The audit log, with names in place of ids, and links to what each entry was about."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby, islice
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from dreamkin_bot.commands.admin.audit import describe_action
from dreamkin_bot.web.rendering import PageNumber, result_page
from dreamkin_bot.web.studio.context import ACCOUNT, Here
from dreamkin_memory import (
    Address,
    AuditEntry,
    Connection,
    circle_names,
    find_person,
    find_place,
    minds_in_circle,
    read_audit,
)

router = APIRouter()
_PAGE, _BATCH = 40, 500
_LOOKS = ("viewed", "read_", "checked", "listed", "searched", "previewed")  # how such actions begin
_ITEM = re.compile(r"\b(memory|message|scene|reply|doubt) (\d{1,12})\b")
_PAGES = {"memory": "memories", "message": "messages", "scene": "conversations", "reply": "messages"}


@dataclass(frozen=True)
class Act:
    at: datetime
    who: str
    what: str
    where: str
    link: str
    is_look: bool


@router.get("/audit")
def audit_log(
    studio: Here,
    q: Annotated[str, Query(max_length=200)] = "",
    only: Literal["", "changes", "looks"] = "",
    page: PageNumber = 1,
) -> HTMLResponse:
    """Looks that follow each other, by one person in one circle, are folded into one row."""
    wanted = q.casefold().split()
    with studio.installation.store.reading() as db:
        acts = (
            act
            for act in _acts(db)
            if only in ("", "looks" if act.is_look else "changes")
            and all(word in f"{act.who} {act.what} {act.where}".casefold() for word in wanted)
        )
        runs = groupby(acts, lambda act: (act.who, act.where, act.at.date()) if act.is_look else object())
        rows = list(islice((list(run) for _, run in runs), page * _PAGE + 1))
    return studio.show("audit", result_page=result_page(rows, page, _PAGE), q=q, only=only)


def _acts(db: Connection) -> Iterator[Act]:
    before = None
    while entries := read_audit(db, _BATCH, before=before):
        names = circle_names(db, {each.circle_id for each in entries if each.circle_id})
        for entry in entries:
            what = describe_action(entry)
            if entry.details and (place := find_place(db, Address.parse(entry.details["place"]))):
                what = what.replace(entry.details["place"], place.name)
            yield Act(
                entry.at,
                _who(db, entry.account),
                _ITEM.sub(lambda item: f"a {item[1]}".replace("scene", "conversation"), what).replace(
                    "'s a ", "'s "
                ),
                names[entry.circle_id] if entry.circle_id else "",
                _link(db, entry, what),
                entry.action.startswith(_LOOKS),
            )
        before = entries[-1].id


def _who(db: Connection, account: str) -> str:
    if account == ACCOUNT:
        return "You, in the studio,"
    person = find_person(db, Address.parse(account))
    return f"{person.name} ({account})" if person else account


def _link(db: Connection, entry: AuditEntry, what: str) -> str:
    minds = minds_in_circle(db, entry.circle_id) if entry.circle_id else []
    named = [mind for mind in minds if mind.name in what] or minds[:1]
    item = None if "erased" in entry.action else _ITEM.search(what)
    if not named:
        return ""
    page = f"{_PAGES[item[1]]}/{item[2]}" if item and item[1] in _PAGES else "memories"
    return f"/minds/{named[0].id}/{page}"
