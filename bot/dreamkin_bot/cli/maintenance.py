"""`dreamkin dream`, `recall`, `reindex` and `usage`."""

import sys
import time

import typer

from dreamkin_bot import console
from dreamkin_bot.cli.session import lines_of_stdin, opened, run_app
from dreamkin_bot.commands.usage import usage_report
from dreamkin_bot.config.where import read_where
from dreamkin_bot.console import count
from dreamkin_bot.runtime.library.app import App
from dreamkin_bot.runtime.library.results import Dreamt
from dreamkin_bot.transfer.formats.log_format import json_line
from dreamkin_memory import DreamkinError, Estimate, locate, read_minds


def dream(*, confirmed: bool, again: bool) -> None:
    if again:
        result = run_app(lambda app: app.dream_again(confirmed=confirmed, track=console.progress))
    else:
        result = run_app(lambda app: app.dream(long_imports=confirmed, track=console.progress))
    _report(result)
    if result.held_back and _agreed(result.held_back, "message" if again else "imported message"):
        dream(confirmed=True, again=again)
    elif result.failures:
        raise DreamkinError(
            f"{count(len(result.failures), 'scene')} could not be dreamt yet. {result.failures[0]}"
        )


def _report(result: Dreamt) -> None:
    if result.scenes:
        console.show(
            f"Dreamt {count(result.scenes, 'scene')}: {count(result.kept, 'memory', 'memories')} kept, "
            f"{result.doubted} doubted, {result.dropped} dropped."
        )
        if result.doubted:
            console.tell("/dreams lists what was doubted, and keeps it with one press.")
    elif not (result.failures or result.held_back):
        console.show("There is nothing new to dream about.")
    for note in result.notes:
        console.tell(note)


def _agreed(estimate: Estimate, what: str) -> bool:
    cost = (
        f"Dreaming {count(estimate.messages, what)} would take up to about "
        f"{count(estimate.calls, 'model call')} and {round(estimate.tokens, -3):,} tokens."
    )
    if sys.stdin.isatty():
        return typer.confirm(f"{cost} Go ahead?", err=True)
    console.show(f"{cost} Add --yes to go ahead.")
    return False


def recall_lines(
    user: str | None, group: str | None, story: str | None, name: str, limit: int, *, as_json: bool
) -> None:
    where = read_where(user, group, story)

    async def search(app: App) -> None:
        chat = app.chat(user, name, group, story)
        await chat.recall("", track=console.progress)  # which indexes, so that no search is timed doing so
        if sys.stdin.isatty():
            console.tell("Type one search on each line; Ctrl-D leaves.")
        async for line in lines_of_stdin():
            started = time.perf_counter()
            found = await chat.recall(line.strip(), limit=limit)
            elapsed = round((time.perf_counter() - started) * 1000, 2)
            if as_json:
                results = [
                    {"text": each.text, "sources": [source.id for source in each.sources]} for each in found
                ]
                console.show(json_line({"results": results, "ms": elapsed}))
            else:
                console.show("\n".join([each.description for each in found] or ["Nothing found."]) + "\n")

    run_app(search, where)


def reindex() -> None:
    """Embed every mind now.

    Minds are otherwise embedded at their first search, which after a change of embedder is a long wait.
    """
    with opened() as installation:
        with installation.store.reading() as db:
            minds = read_minds(db)
        for number, mind in enumerate(minds, start=1):
            with console.progress(f"Indexing mind {number:,} of {len(minds):,}") as progress:
                installation.memory.load(mind.id, progress)
        console.show(f"Indexed {console.count(len(minds), 'mind')} with {installation.memory.embedder.name}.")


def usage(user: str | None, group: str | None) -> None:
    with opened() as installation, installation.store.reading() as db:
        meter, caps = installation.models.meter, installation.settings.spending
        if user is None and group is None:
            console.show(usage_report(db, meter, "The whole bot", caps.daily_tokens))
            return
        location = locate(db, read_where(user, group))
        if person := location.person:
            console.show(usage_report(db, meter, person.name, caps.daily_tokens_per_person, person=person.id))
        if location.group:
            name, server = location.group.name, location.circle.server
            console.show(usage_report(db, meter, name, caps.daily_tokens_per_server, server=server))
