"""`/remember`: keep something word for word, at once."""

from dreamkin_bot.commands.command import Call, Command, RefusalError
from dreamkin_bot.commands.listing import one_line
from dreamkin_bot.commands.memory.contest import tell_those_named
from dreamkin_bot.commands.memory.finding import NOT_YOURS, require_text, rights_in
from dreamkin_bot.locales.catalogue import N_, _, all_of, translated
from dreamkin_bot.platforms.signatures import Option, Signature
from dreamkin_bot.safety.crisis import refer
from dreamkin_bot.safety.self_harm_phrases import screen
from dreamkin_memory import inner_gate, log_command_text, may_erase, pin_line

MEMORY_LIMIT = 1000  # characters


def _remember(call: Call) -> str:
    text, line = call.arguments.get("text", ""), call.replied_to
    worrying = not call.place.story and screen(text[:MEMORY_LIMIT]).enough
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
        contacts = [refer(db, call.settings.safety, call.clock())] if worrying else []
    names, words = all_of(mind.name for mind in heard), one_line(line.text, 40)
    if call.place.circle.person:
        kept = _("{names} will remember “{words}”.", names=names, words=words)
    else:
        kept = _(
            "{names} will remember “{words}”, and may bring it up in this group.", names=names, words=words
        )
    return "\n\n".join([kept, *contacts])


REMEMBER = Command(
    Signature(
        "remember",
        N_("Have something kept word for word"),
        (Option("text", N_("What to remember")),),
        on_message=True,
    ),
    _remember,
)
