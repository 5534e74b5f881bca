"""`/undo` and `/remove`: take back the last exchange, or only its reply."""

from collections.abc import Sequence

from dreamkin_bot.commands.command import Call, Command, RefusalError
from dreamkin_bot.commands.listing import one_line
from dreamkin_bot.commands.memory.erasure_preview import describe_outcome, pinned_losses
from dreamkin_bot.commands.memory.finding import find_reply, last_line, rights_in
from dreamkin_bot.locales.catalogue import N_, _
from dreamkin_bot.platforms.signatures import Signature
from dreamkin_memory import Connection, Erasure, may_erase, take_back


async def _undo(call: Call) -> str:
    store = call.store
    line = await store.read(last_line, call, person=call.person.id)
    if line is None:
        return _("You have said nothing here that could be taken back.")
    erased, shown = await store.write(take_back, call.place, line.id, call.clock())
    await withdraw_shown(call, shown)
    return _("Took back “{text}”. {outcome}", text=one_line(line.text, 20), outcome=describe_outcome(erased))


async def _remove(call: Call) -> str:
    erased, shown = await call.store.write(_erase_reply, call)
    await withdraw_shown(call, shown)
    return " ".join([_("That reply is removed and forgotten."), *pinned_losses(erased)])


def _erase_reply(db: Connection, call: Call) -> tuple[Erasure, list[str]]:
    __, reply = find_reply(db, call)
    if not may_erase(db, rights_in(db, call), reply):
        raise RefusalError(_("That reply was to someone else, so only they or an admin can remove it."))
    return take_back(db, call.place, reply.id, call.clock(), secret=False)


async def withdraw_shown(call: Call, shown: Sequence[str]) -> None:
    if platform := call.platforms.get(call.place.address.platform):
        await platform.withdraw(call.place.address, shown)


UNDO = Command(Signature("undo", N_("Take back your last message, and the reply to it")), _undo)
REMOVE = Command(Signature("remove", N_("Delete the last reply, and forget it")), _remove)
