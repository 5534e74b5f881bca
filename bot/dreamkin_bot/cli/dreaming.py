"""`dreamkin dream`: dream now, and say what came of it."""

from dreamkin_bot import console
from dreamkin_bot.cli.opening import run_opened
from dreamkin_bot.console import count
from dreamkin_bot.installation import Installation
from dreamkin_bot.work.dreaming import dreamer_of
from dreamkin_bot.work.growing import grow
from dreamkin_memory.dreamscape import Night
from dreamkin_memory.errors import DreamkinError


def dream(*, confirmed: bool) -> None:
    night = run_opened(_dream)
    if night.scenes:
        console.show(
            f"Dreamt {count(night.scenes, 'scene')}: {count(night.kept, 'memory', 'memories')} kept, "
            f"{night.dropped} dropped because the conversation did not bear them out."
        )
    if night.faults:
        raise DreamkinError(f"{count(len(night.faults), 'scene')} could not be dreamt yet. {night.faults[0]}")
    if not night.scenes:
        console.show("There is nothing new to dream about.")


async def _dream(installation: Installation) -> Night:
    with console.progress("Dreaming") as progress:
        night = await dreamer_of(installation).dream(asked=True, progress=progress)
    for outcome in await grow(installation):
        console.tell(outcome)
    return night
