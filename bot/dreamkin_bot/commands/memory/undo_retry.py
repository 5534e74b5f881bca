"""`/undo` and `/retry`: take back the last exchange, or only its reply."""

import asyncio
from collections.abc import Sequence

from sqlalchemy import Connection

from dreamkin_bot.chat.edits import take_back
from dreamkin_bot.commands.command import Call, Command, RefusalError
from dreamkin_bot.commands.listing import describe_erasure, drop_vectors, one_line
from dreamkin_bot.commands.memory.finding import find_reply, last_line, rights_in
from dreamkin_bot.platforms.signatures import Signature
from dreamkin_memory.privacy.erasure import Erasure
from dreamkin_memory.privacy.rights import answered_by, may_erase
from dreamkin_memory.store.tables.conversations import messages


async def _undo(call: Call) -> str:
    store = call.installation.store
    line = await store.read(last_line, call, messages.c.person_id == call.person.id)
    if line is None:
        return "You have said nothing here that could be taken back."
    erased, shown = await store.write(take_back, call.place, line.id, call.installation.clock())
    await _clear_away(call, erased, shown)
    return f"Took back “{one_line(line.text, 20)}”. Forgotten: {describe_erasure(erased)}."


async def _retry(call: Call) -> str:
    name, erased, shown = await call.installation.store.write(_discard_reply, call)
    await _clear_away(call, erased, shown)
    return f"That reply is forgotten, and {name} will answer again."


def _discard_reply(db: Connection, call: Call) -> tuple[str, Erasure, list[str]]:
    mind, reply = find_reply(db, call)
    asked = answered_by(db, reply.id)
    if not may_erase(db, rights_in(db, call), reply):
        raise RefusalError("That reply was to someone else, so only they or an admin can ask for another.")
    if not asked:
        raise RefusalError("That answered no message, so it cannot be tried again. /forget can erase it.")
    erased, shown = take_back(db, call.place, reply.id, call.installation.clock())
    call.ask_again(db, mind, asked)
    return mind.name, erased, shown


async def _clear_away(call: Call, erased: Erasure, shown: Sequence[str]) -> None:
    await asyncio.to_thread(drop_vectors, call.installation, erased.minds)
    if platform := call.platforms.get(call.place.address.platform):
        await platform.withdraw(call.place.address, shown)


UNDO = Command(Signature("undo", "Take back your last message, and the reply to it"), _undo)
RETRY = Command(Signature("retry", "Forget the last reply, and get another"), _retry)
