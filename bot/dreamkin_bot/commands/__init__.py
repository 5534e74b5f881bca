"""The chat commands. Each is declared once, and every platform offers them all."""

from dreamkin_bot.arrival import first_greeting
from dreamkin_bot.commands import admin, privacy, remembering, wishes
from dreamkin_bot.commands.command import Call, Command
from dreamkin_bot.commands.conversation import CHARACTER, NEW
from dreamkin_bot.commands.diary import DIARY
from dreamkin_bot.commands.link import LINK
from dreamkin_bot.commands.persona import PERSONA
from dreamkin_bot.commands.share import SHARE
from dreamkin_bot.commands.timezone import TIMEZONE
from dreamkin_bot.commands.usage import USAGE
from dreamkin_bot.commands.whisper import WHISPER
from dreamkin_bot.commands.why import WHY
from dreamkin_bot.platforms import Scope, Signature
from dreamkin_bot.platforms.typed_commands import usage


def _help(call: Call) -> str:
    names, in_a_dm = " or ".join(mind.name for mind in call.cast), call.place.circle.person is not None
    how = f"Name {names}, or reply to them," if call.origin.venue else "Just write,"
    scopes = {Scope.ANYWHERE, Scope.DM if in_a_dm else Scope.GROUP}
    if call.operator or (call.admin and not in_a_dm):
        scopes.add(Scope.ADMIN)
    lines = [f"{usage(each)}: {each.description}" for each in SIGNATURES if each.scope in scopes]
    with call.installation.store.reading() as db:
        if in_a_dm and (hello := first_greeting(db, call.installation, call.cast[0], call.person)):
            lines += ["", f"{call.cast[0].name}: {hello}"]  # on Telegram, this is the answer to /start
    who = "they" if call.origin.venue else names
    return "\n".join(
        [f"{how} and {who} will answer. This is an AI, and it remembers what you tell it.", "", *lines]
    )


HELP = Command(Signature("help", "See what you can do here", public=True), _help)

COMMANDS = {
    command.signature.name: command
    for command in (
        HELP,
        *remembering.COMMANDS,
        WHY,
        PERSONA,
        NEW,
        CHARACTER,
        WHISPER,
        SHARE,
        TIMEZONE,
        LINK,
        USAGE,
        *wishes.COMMANDS,
        *privacy.COMMANDS,
        DIARY,
        *admin.COMMANDS,
    )
}
SIGNATURES = tuple(command.signature for command in COMMANDS.values())
