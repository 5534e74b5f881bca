"""`/remember`: keep something word for word, at once."""

from dreamkin_bot.commands.command import Call, Command, RefusalError
from dreamkin_bot.commands.listing import one_line
from dreamkin_bot.commands.memory.finding import NOT_YOURS, require_text, rights_in
from dreamkin_bot.platforms.signatures import Option, Signature
from dreamkin_memory.gate import LASTING, inner_gate
from dreamkin_memory.memories.pinning import log_command_text, pin_line
from dreamkin_memory.privacy.rights import may_erase
from dreamkin_memory.store.tables.conversations import messages

MEMORY_LIMIT = 1000  # characters


def _remember(call: Call) -> str:
    text, line = call.arguments.get("text", ""), call.replied_to
    with call.installation.store.writing() as db:
        if text.strip() and call.cast:
            words = require_text(text, MEMORY_LIMIT)
            line = log_command_text(db, call.place, call.person, call.cast, words, call.installation.clock())
        elif line is None:
            return "Say what to remember after /remember, or send it in reply to a message."
        elif not may_erase(db, rights_in(db, call), line):
            raise RefusalError(NOT_YOURS)
        heard = [
            mind for mind in call.cast if inner_gate(mind).messages(db, messages.c.id == line.id, LASTING)
        ]
        if not heard:
            raise RefusalError("No character here may keep that message. Put it in words after /remember.")
        for mind in heard:
            pin_line(db, mind, line, call.zone)
    where = "" if call.place.circle.person else ", and may bring it up in this group"
    return f"{' and '.join(mind.name for mind in heard)} will remember “{one_line(line.text, 40)}”{where}."


REMEMBER = Command(
    Signature(
        "remember",
        "Have something kept word for word",
        (Option("text", "What to remember"),),
        on_message=True,
    ),
    _remember,
)
