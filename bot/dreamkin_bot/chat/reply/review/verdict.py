"""Decides on a draft from what the checks found, asking the critic wherever they only suspect a fault."""

import logging
from collections.abc import Awaitable, Callable, Sequence

from dreamkin_bot.chat.reply.review.faults import Fault
from dreamkin_bot.locales.catalogue import _
from dreamkin_memory import ModelError

logger = logging.getLogger(__name__)


async def decide(
    found: Sequence[Fault], ask_critic: Callable[[], Awaitable[list[Fault]]], *, tiny: bool, letter: bool
) -> tuple[list[Fault], list[str]]:
    """Return a draft's faults, and remarks for `/why`. A letter faces the critic on every dimension.

    A tiny model's draft fails on any suspicion.
    """
    if certain := [fault for fault in found if tiny or not fault.dimensions]:
        return certain, []
    if not (found or letter):
        return [], []
    try:
        criticised = await ask_critic()
    except ModelError as error:
        logger.warning("The critic could not review a reply. %s", error)
        return [fault for fault in found if fault.sure], [
            _("The critic was down, so only sure faults counted.")
        ]
    suspected = {dimension for fault in found for dimension in fault.dimensions}
    faults = [fault for fault in criticised if letter or suspected.intersection(fault.dimensions)]
    return faults, [] if faults else [_("The critic passed it.")]
