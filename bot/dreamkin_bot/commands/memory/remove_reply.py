"""`/remove`: delete a character's reply from the chat, and forget it."""

from dreamkin_bot.commands.command import Call, Command, RefusalError
from dreamkin_bot.commands.memory.erasure_preview import pinned_losses
from dreamkin_bot.commands.memory.finding import find_reply, rights_in
from dreamkin_bot.commands.memory.undo_retry import withdraw_shown
from dreamkin_bot.locales.catalogue import N_, _
from dreamkin_bot.platforms.signatures import Signature
from dreamkin_memory import Connection, Erasure, may_erase, take_back


async def _remove(call: Call) -> str:
    erased, shown = await call.store.write(_erase_reply, call)
    await withdraw_shown(call, shown)
    return " ".join([_("That reply is removed and forgotten."), *pinned_losses(erased)])


def _erase_reply(db: Connection, call: Call) -> tuple[Erasure, list[str]]:
    __, reply = find_reply(db, call)
    if not may_erase(db, rights_in(db, call), reply):
        raise RefusalError(_("That reply was to someone else, so only they or an admin can remove it."))
    return take_back(db, call.place, reply.id, call.clock(), secret=False)


REMOVE = Command(Signature("remove", N_("Delete the last reply, and forget it")), _remove)
