"""Lets each mind grow from what it has dreamt."""

from functools import partial

from dreamkin_bot.console import count
from dreamkin_bot.installation import Installation
from dreamkin_bot.work.leases import DREAM
from dreamkin_memory.ids import CircleId
from dreamkin_memory.store.fenced import Claim
from dreamkin_personality.growth.grower import Grower


async def grow(
    installation: Installation,
    *,
    asked: bool = False,
    circle: CircleId | None = None,
    claim: Claim | None = None,
) -> list[str]:
    """Return a line for the operator on each thing that came of it. When `asked`, no mind waits its turn."""
    season = await Grower(
        installation.store,
        installation.dream_model,
        installation.clock,
        installation.zone,
        installation.roster,
        installation.settings.growth,
        claim or partial(installation.holder.awaiting, DREAM),
    ).grow(asked=asked, circle=circle)
    outcomes = [f"Growth was held back. {fault}" for fault in dict.fromkeys(season.faults)]
    if season.changes:
        turning = f", {season.turning_points} of them on probation" if season.turning_points else ""
        outcomes.append(f"Characters grew: {count(season.changes, 'change')}{turning}. /persona shows why.")
    if season.dropped:
        outcomes.append(f"Dropped {count(season.dropped, 'sign')} of growth that no line bore out.")
    return outcomes
