"""`dreamkin dream`: dream now, and say what came of it."""

import sys

import typer

from dreamkin_bot import console
from dreamkin_bot.cli.opening import run_opened
from dreamkin_bot.console import count
from dreamkin_bot.installation import Installation
from dreamkin_bot.work.dreaming import dreamer_of
from dreamkin_bot.work.growing import grow
from dreamkin_memory.dreamscape.dreamer import Estimate, Night
from dreamkin_memory.errors import DreamkinError


def dream(*, confirmed: bool) -> None:
    night = run_opened(lambda installation: _dream(installation, confirmed=confirmed))
    _report(night)
    if night.held_back and _agreed(night.held_back):
        dream(confirmed=True)
    elif night.faults:
        raise DreamkinError(f"{count(len(night.faults), 'scene')} could not be dreamt yet. {night.faults[0]}")


async def _dream(installation: Installation, *, confirmed: bool) -> Night:
    with console.progress("Dreaming") as progress:
        night = await dreamer_of(installation).dream(asked=True, confirmed=confirmed, progress=progress)
    for outcome in await grow(installation, asked=True):
        console.tell(outcome)
    return night


def _report(night: Night) -> None:
    if night.scenes:
        console.show(
            f"Dreamt {count(night.scenes, 'scene')}: {count(night.kept, 'memory', 'memories')} kept, "
            f"{night.dropped} dropped because the conversation did not bear them out."
        )
    elif not (night.faults or night.held_back):
        console.show("There is nothing new to dream about.")
    for lapse in night.lapses:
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
