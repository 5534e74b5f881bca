"""`/remember`: keep something word for word, at once."""

from dreamkin_bot.commands.command import Call, Command, RefusalError
from dreamkin_bot.commands.listing import one_line
from dreamkin_bot.commands.memory.contest import tell_those_named
from dreamkin_bot.commands.memory.finding import NOT_YOURS, require_text, rights_in
from dreamkin_bot.locales.catalogue import N_, _, all_of, translated
from dreamkin_bot.platforms.signatures import Option, Signature
from dreamkin_memory import inner_gate, log_command_text, may_erase, pin_line

MEMORY_LIMIT = 1000  # characters


def _remember(call: Call) -> str:
    text, line = call.arguments.get("text", ""), call.replied_to
    with call.store.writing() as db:
        if text.strip() and call.cast:
            words = require_text(text, MEMORY_LIMIT)
            line = log_command_text(db, call.place, call.person, call.cast, words, call.clock())
        elif line is None:
            return _("Say what to remember after /remember, or send it in reply to a message.")
        elif not may_erase(db, rights_in(db, call), line):
            raise RefusalError(_(NOT_YOURS))
        heard = [mind for mind in call.cast if inner_gate(mind).message(db, line.id, lasting=True)]
        if not heard:
            raise RefusalError(_("No character here may keep that message. Put it in words after /remember."))
        for mind in heard:
            pin_line(db, mind, line, call.zone, translated)
        if call.origin.venue:
            tell_those_named(db, call, line)
    names, words = all_of(mind.name for mind in heard), one_line(line.text, 40)
    if call.place.circle.person:
        return _("{names} will remember “{words}”.", names=names, words=words)
    return _("{names} will remember “{words}”, and may bring it up in this group.", names=names, words=words)


REMEMBER = Command(
    Signature(
        "remember",
        N_("Have something kept word for word"),
        (Option("text", N_("What to remember")),),
        on_message=True,
    ),
    _remember,
    keeps_words=True,
)
