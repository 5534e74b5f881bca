"""`/undo` and `/retry`: take back the last exchange, or only its reply."""

from dreamkin_bot.commands.command import Call, Command, RefusalError
from dreamkin_bot.commands.listing import one_line
from dreamkin_bot.commands.remembering.finding import catch_up, describe, find_reply, last_line, rights
from dreamkin_bot.platforms import Signature
from dreamkin_memory.erasure import erase
from dreamkin_memory.forgetting import answered_by, may_erase
from dreamkin_memory.store.tables.log import messages


def _undo(call: Call) -> str:
    with call.installation.store.writing() as db:
        line = last_line(db, call, messages.c.person_id == call.person.id)
        if line is None:
            return "You have said nothing here that could be taken back."
        erased = erase(db, [line.id], call.installation.clock())
    catch_up(call, [erased])
    return f"Took back “{one_line(line.text, 20)}”. Forgotten: {describe(erased)}."


def _retry(call: Call) -> str:
    with call.installation.store.writing() as db:
        mind, reply = find_reply(db, call)
        asked = answered_by(db, reply.id)
        if not may_erase(db, rights(db, call), reply):
            raise RefusalError(
                "That reply was to someone else, so only they or an admin can ask for another."
            )
        if not asked:
            raise RefusalError("That answered no message, so it cannot be tried again. /forget can erase it.")
        erased = erase(db, [reply.id], call.installation.clock())
        call.ask_again(db, mind, asked)
    catch_up(call, [erased])
    return f"That reply is forgotten, and {mind.name} will answer again."


UNDO = Command(Signature("undo", "Take back your last message, and the reply to it"), _undo)
RETRY = Command(Signature("retry", "Forget the last reply, and get another"), _retry)
