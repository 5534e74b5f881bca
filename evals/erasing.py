"""Erases each message of some chats in turn, and then planted secrets, and counts what else is lost or left.

    python -m evals.erasing FOLDER [FOLDER ...]

A folder holds logs, each with an `.asks.json` that names its `user`, or one language of the ChatterBot
corpus. Each chat is cut to its first 120 turns.

Every reply is taken to have had the 30 lines before it in view, and a summary of all the rest.

Each secret is planted with two later replies that repeat it, and half are in ordinary words. The rules were
adjusted on these chats and secrets, so expect worse on others.
"""

import argparse
import asyncio
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import count, cycle
from pathlib import Path
from random import Random

import yaml
from sqlalchemy import Connection, select, update

from dreamkin_memory.base.types import ItemId
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.language.rarity import Language
from dreamkin_memory.log.appending import NewMessage, log_message
from dreamkin_memory.log.circles import dm_circle
from dreamkin_memory.log.derivation import Role, Source
from dreamkin_memory.log.minds import ensure_character, ensure_mind
from dreamkin_memory.log.people import Address, ensure_person
from dreamkin_memory.log.places import new_place
from dreamkin_memory.log.records import Message, Speaker
from dreamkin_memory.memories.summaries import extend_summary
from dreamkin_memory.memories.traces import Trace, keep_trace
from dreamkin_memory.privacy.erasure import erase
from dreamkin_memory.store.tables.conversations import messages
from evals.erasing_secrets import Planted, planted
from evals.reply_bench import Line, in_turns, read_chat
from evals.scratch import absolute, scratch_installation

TURNS = 120
IN_VIEW = 30
ECHOES_AFTER = (3, 25)  # turns, so that the second has the secret only through the summary
_numbers = count()


@dataclass(frozen=True)
class Chat:
    name: str
    person: str
    lines: list[Line]

    @cached_property
    def language(self) -> str | None:
        return Language.of(line.text for line in self.lines).code


def read_chats(folders: Sequence[Path]) -> Iterator[Chat]:
    yield from (_strung_together(folder) for folder in folders if any(folder.glob("*.yml")))
    for log in (log for folder in folders for log in sorted(folder.glob("*.jsonl"))):
        person, lines = read_chat(log)
        if all(line.speaker == person for line in lines):  # notes to self: every other one plays a reply
            lines = [
                replace(line, speaker="Wren") if number % 2 else line for number, line in enumerate(lines)
            ]
        turns = in_turns(lines)
        yield Chat(f"{log.parent.name}/{log.stem}", person, turns[turns[0].speaker != person :][: 2 * TURNS])


def _strung_together(folder: Path) -> Chat:
    """Make one chat of the short dialogues in one language of the ChatterBot corpus, longest first."""
    dialogues = [
        each
        for file in sorted(folder.glob("*.yml"))
        for each in yaml.safe_load(file.read_bytes())["conversations"]
    ]
    said = [
        str(text) for each in sorted(dialogues, key=len, reverse=True) for text in each[: len(each) // 2 * 2]
    ]
    began = datetime(2026, 1, 1, tzinfo=UTC)
    lines = [
        Line(("Sam", "Wren")[number % 2], text, began + timedelta(minutes=number))
        for number, text in enumerate(said[: 2 * TURNS])
    ]
    return Chat(folder.name, "Sam", lines)


def replay(db: Connection, chat: Chat) -> list[Message]:
    """Log a chat in a DM of its own, with the traces and summaries that replies would have left."""
    address = Address("eval", str(next(_numbers)))
    person = ensure_person(db, address, chat.person)
    place = new_place(db, address, chat.person, dm_circle(db, person.id))
    mind = ensure_mind(db, ensure_character(db, "Wren"), place.circle.id)
    gate, logged = inner_gate(mind), list[Message]()
    for line in chat.lines:
        own = line.speaker == chat.person
        speaker = Speaker(line.speaker, person.id) if own else Speaker(line.speaker, character=mind.character)
        item = log_message(db, place, NewMessage(speaker, line.text, line.said_at, (mind,)))
        summary = gate.summary(db, place.id)
        if item and not own:
            held = [
                Source(logged[-1], Role.ANSWERED),
                *(Source(each, Role.RECENT) for each in logged[-IN_VIEW:]),
            ]
            keep_trace(
                db, item, mind, Trace(held + [Source(summary, Role.SUMMARY)] * bool(summary), "none", 0)
            )
        logged += filter(None, [item and gate.message(db, item)])
        if len(logged) % IN_VIEW == 0:
            extend_summary(db, mind, summary, logged[-IN_VIEW:], "They talked.")
    return logged


@contextmanager
def undone(db: Connection) -> Iterator[None]:
    saved = db.begin_nested()
    yield
    saved.rollback()


def texts(db: Connection, logged: Sequence[Message]) -> dict[ItemId, str]:
    here = select(*messages.c["id", "text"]).filter_by(place_id=logged[0].place)
    return dict(db.execute(here.where(messages.c.text.is_not(None))).all())


def erase_each(db: Connection, chat: Chat, logged: Sequence[Message]) -> None:
    before, lost, blanked = texts(db, logged), 0, list[int]()
    for at in range(0, len(logged), 2):
        with undone(db):
            erase(db, [logged[at].id], logged[-1].said_at)
            after = texts(db, logged)
        lost += len(before.keys() - after.keys() - {each.id for each in logged[at : at + 2]})
        blanked.append(sum(text != before[item] for item, text in after.items()))
    print(
        f"{chat.name} ({chat.language}), {len(blanked)} messages: {lost} other messages lost; "
        f"words blanked in {sum(blanked) / len(blanked):.2f} replies on average, {max(blanked)} at most"
    )


def survives(db: Connection, chat: Chat, logged: Sequence[Message], secret: Planted, random: Random) -> bool:
    """Plant a secret in a logged chat, add its echoes to two later replies, and erase it."""
    at = 2 * random.randrange(max(len(logged) // 2 - max(ECHOES_AFTER), 1))
    echoes = [logged[min(at + 2 * turns + 1, len(logged) // 2 * 2 - 1)] for turns in ECHOES_AFTER]
    changed = {logged[at].id: secret.said}
    for echo, reply in zip(echoes, secret.replies, strict=True):
        changed[echo.id] = f"{changed.get(echo.id, echo.text)}\n{reply}"
    with undone(db):
        for item, text in changed.items():
            db.execute(update(messages).filter_by(id=item).values(text=text))
        erase(db, [logged[at].id], logged[-1].said_at)
        after = texts(db, logged)
    left = [after[echo.id].rpartition("\n")[2] for echo in echoes]
    found = [text for text in left if re.search(secret.telltale, text, re.IGNORECASE)]
    for text in found:
        print(f"  {chat.name}: {secret.said[-40:]!r} survives in {text!r}")
    return bool(found)


def plant_all(db: Connection, chats: Sequence[tuple[Chat, list[Message]]], seed: int) -> None:
    random, tried, left = Random(seed), Counter[tuple[str, bool]](), Counter[tuple[str, bool]]()
    hosts = {
        code: cycle([(chat, logged) for chat, logged in chats if chat.language == code])
        for code in {chat.language for chat, _ in chats}
    }
    for secret in planted():
        if secret.language in hosts:
            tried[secret.language, secret.ordinary] += 1
            left[secret.language, secret.ordinary] += survives(
                db, *next(hosts[secret.language]), secret, random
            )
    for (language, ordinary), number in tried.items():
        kind = "ordinary" if ordinary else "rare"
        print(f"{language}, {kind} words: {left[language, ordinary]} of {number} survive")
    print(f"In all, {left.total()} of {tried.total()} secrets survive.")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=absolute)
    parser.add_argument("--only", choices=("messages", "secrets"))
    parser.add_argument("--seed", type=int, default=0, help="for where the secrets are planted")
    given = parser.parse_args()
    async with scratch_installation() as installation:
        with installation.store.writing() as db:
            chats = [(chat, replay(db, chat)) for chat in read_chats(given.folders)]
            for chat, logged in chats if given.only != "secrets" else ():
                erase_each(db, chat, logged)
            if given.only != "messages":
                plant_all(db, chats, given.seed)


if __name__ == "__main__":
    asyncio.run(main())
