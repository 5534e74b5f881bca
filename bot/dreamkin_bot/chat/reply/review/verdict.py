"""Decides on a draft from what the checks found, asking the critic wherever they only suspect a fault.

While the critic is down, only two suspicions stand: a bare name or figure given as remembered, with nothing
like it in the prompt, and a claim to be human in answer to that question.
"""

import logging
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import replace

from dreamkin_bot.chat.reply.review.faults import Fault
from dreamkin_bot.locales.catalogue import _
from dreamkin_memory import ModelError

logger = logging.getLogger(__name__)


def as_certain(found: Sequence[Fault]) -> list[Fault]:
    """Take every suspicion for a fault, as for a tiny model's draft, so that no critic is asked."""
    return [replace(fault, dimensions=()) for fault in found if not fault.routine]


async def decide(
    found: Sequence[Fault],
    ask_critic: Callable[[Collection[str]], Awaitable[list[Fault]]],
    *,
    letter: bool,
) -> tuple[list[Fault], list[str]]:
    """Return a draft's faults, and remarks for `/why`. A letter faces the critic on every dimension."""
    if certain := [fault for fault in found if not fault.dimensions]:
        return certain, []
    if not (found or letter):
        return [], []
    try:
        criticised = await ask_critic(
            () if letter else {each for fault in found for each in fault.dimensions}
        )
    except ModelError as error:
        logger.warning("The critic could not review a reply. %s", error)
        return [fault for fault in found if fault.sure], [
            _("The critic was down, so only sure faults counted.")
        ]
    faults = (
        criticised
        if letter
        else [
            replace(fault, reason=" ".join(reasons))
            for fault in found
            if (reasons := [each.reason for each in criticised if each.dimensions[0] in fault.dimensions])
        ]
    )
    return faults, [] if faults else [_("The critic passed it.")]
