"""`dreamkin dream`, `recall`, `reindex` and `usage`."""

import sys
import time

import typer

from dreamkin_bot import console
from dreamkin_bot.cli.session import opened, run_opened
from dreamkin_bot.commands.listing import show_item
from dreamkin_bot.commands.usage import usage_report
from dreamkin_bot.console import count
from dreamkin_bot.runtime.dream_runner import dreamer_of, grow
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.transfer.formats.log_format import json_line
from dreamkin_memory.base.errors import DreamkinError
from dreamkin_memory.base.types import CharacterId, MindId
from dreamkin_memory.dreams.dreamer import DreamResult, Estimate
from dreamkin_memory.gate import open_gate
from dreamkin_memory.log.locations import Where, locate
from dreamkin_memory.log.minds import Mind, find_character, find_mind, read_minds
from dreamkin_memory.recall.query import QueryContext
from dreamkin_memory.recall.search import recall
from dreamkin_memory.store.tables.operations import calls


def dream(*, confirmed: bool) -> None:
    result = run_opened(lambda installation: _dream(installation, confirmed=confirmed))
    _report(result)
    if result.held_back and _agreed(result.held_back):
        dream(confirmed=True)
    elif result.faults:
        raise DreamkinError(
            f"{count(len(result.faults), 'scene')} could not be dreamt yet. {result.faults[0]}"
        )


async def _dream(installation: Installation, *, confirmed: bool) -> DreamResult:
    with console.progress("Dreaming") as progress:
        result = await dreamer_of(installation).dream(asked=True, confirmed=confirmed, progress=progress)
    for outcome in await grow(installation, asked=True):
        console.tell(outcome)
    return result


def _report(result: DreamResult) -> None:
    if result.scenes:
        console.show(
            f"Dreamt {count(result.scenes, 'scene')}: {count(result.kept, 'memory', 'memories')} kept, "
            f"{result.dropped} dropped because the conversation did not bear them out."
        )
    elif not (result.faults or result.held_back):
        console.show("There is nothing new to dream about.")
    for lapse in result.lapses:
        console.tell(f"A reflection will be tried again another day. {lapse}")


def _agreed(estimate: Estimate) -> bool:
    cost = (
        f"Dreaming {count(estimate.messages, 'imported message')} would take up to about "
        f"{count(estimate.calls, 'model call')} and {round(estimate.tokens, -3):,} tokens."
    )
    if sys.stdin.isatty():
        return typer.confirm(f"{cost} Go ahead?", err=True)
    console.show(f"{cost} Add --yes to go ahead.")
    return False


def recall_lines(user: str | None, group: str | None, name: str, limit: int, *, as_json: bool) -> None:
    where = Where(None if group else user, group)
    with opened() as installation:
        with installation.store.reading() as db:
            location = locate(db, where)
            circle = location.circle.id
            character = find_character(db, installation.require_character(db, name)) or CharacterId(0)
            # A character that has never been here has no mind yet, but may hear other circles from it.
            mind = find_mind(db, character, circle) or Mind(MindId(0), character, circle, name)
            gate = open_gate(db, mind)
            asker = location.circle.person
        for reach in gate.reach:
            with console.progress("Indexing") as progress:
                installation.index.load(reach.mind, progress)
        if sys.stdin.isatty():
            console.tell("Type one search on each line; Ctrl-D leaves.")
        for line in sys.stdin:
            started = time.perf_counter()
            context = QueryContext(installation.clock().astimezone(installation.zone), asker)
            found = recall(installation.index, gate, line.strip(), limit=limit, context=context)
            elapsed = round((time.perf_counter() - started) * 1000, 2)
            if as_json:
                results = [
                    {"text": each.item.text, "sources": [source.label for source in each.sources]}
                    for each in found
                ]
                console.show(json_line({"results": results, "ms": elapsed}))
            else:
                listed = [show_item(each.item, installation.zone, each.sources) for each in found]
                console.show("\n".join(listed or ["Nothing found."]) + "\n")


def reindex() -> None:
    """Minds are otherwise embedded at their first search, which after a change of embedder is a long wait."""
    with opened() as installation:
        with installation.store.reading() as db:
            minds = read_minds(db)
        for number, mind in enumerate(minds, start=1):
            with console.progress(f"Indexing mind {number:,} of {len(minds):,}") as progress:
                installation.index.load(mind.id, progress)
        console.show(f"Indexed {console.count(len(minds), 'mind')} with {installation.index.embedder.name}.")


def usage(user: str | None, group: str | None) -> None:
    with opened() as installation, installation.store.reading() as db:
        meter = installation.meter
        if user is None and group is None:
            console.show(usage_report(db, meter, "The whole bot", meter.settings.daily_tokens))
            return
        location = locate(db, Where(user, group))
        if location.person:
            theirs = calls.c.person_id == location.person.id
            console.show(
                usage_report(db, meter, location.person.name, meter.settings.daily_tokens_per_person, theirs)
            )
        if location.group:
            there = calls.c.server_id == location.circle.server
            console.show(
                usage_report(db, meter, location.group.name, meter.settings.daily_tokens_per_server, there)
            )
