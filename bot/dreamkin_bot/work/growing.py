"""Lets each mind grow from what it has dreamt."""

from dreamkin_bot.installation import Installation


async def grow(installation: Installation) -> list[str]:
    """Return a line for the operator on each thing that came of it."""
    return []
