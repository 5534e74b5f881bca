"""`/remove`: delete a character's reply from the chat, and forget it."""

from dreamkin_bot.commands.command import Call, Command, RefusalError
from dreamkin_bot.commands.memory.finding import find_reply, rights_in
from dreamkin_bot.locales.catalogue import N_, _
from dreamkin_bot.platforms.signatures import Signature
from dreamkin_memory import Connection, may_erase, take_back


async def _remove(call: Call) -> str:
    shown = await call.store.write(_erase_reply, call)
    if platform := call.platforms.get(call.place.address.platform):
        await platform.withdraw(call.place.address, shown)
    return _("That reply is removed and forgotten.")


def _erase_reply(db: Connection, call: Call) -> list[str]:
    __, reply = find_reply(db, call)
    if not may_erase(db, rights_in(db, call), reply):
        raise RefusalError(_("That reply was to someone else, so only they or an admin can remove it."))
    return take_back(db, call.place, reply.id, call.clock())[1]


REMOVE = Command(Signature("remove", N_("Delete the last reply, and forget it")), _remove)
