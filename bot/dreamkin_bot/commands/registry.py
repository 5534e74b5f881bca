"""Lists every chat command, and holds `/help`."""

from dreamkin_bot.commands.admin.allow_block import ACCESS_COMMANDS
from dreamkin_bot.commands.admin.audit import AUDIT
from dreamkin_bot.commands.admin.cards.manage import CARD
from dreamkin_bot.commands.admin.circles import CIRCLES
from dreamkin_bot.commands.admin.health import HEALTH
from dreamkin_bot.commands.admin.inspect_growth import GROWTH_COMMANDS
from dreamkin_bot.commands.admin.inspect_memory import ADMIN_MEMORY
from dreamkin_bot.commands.admin.model_choice import MODEL
from dreamkin_bot.commands.admin.names_and_roles import ALIAS, MODERATOR
from dreamkin_bot.commands.admin.place_setup import PLACE_COMMANDS
from dreamkin_bot.commands.command import Call, Command
from dreamkin_bot.commands.conversation import CHARACTER, NEW
from dreamkin_bot.commands.language import LANGUAGE_COMMANDS
from dreamkin_bot.commands.memory.browse import MEMORY
from dreamkin_bot.commands.memory.contest import CONTEST
from dreamkin_bot.commands.memory.dreams import DREAMS
from dreamkin_bot.commands.memory.explain import WHY
from dreamkin_bot.commands.memory.feedback import FEEDBACK, RULES
from dreamkin_bot.commands.memory.forget import FORGET
from dreamkin_bot.commands.memory.remember import REMEMBER
from dreamkin_bot.commands.memory.share import SHARE
from dreamkin_bot.commands.memory.take_back import REMOVE, UNDO
from dreamkin_bot.commands.personal_data import DIARY, LINK, PRIVACY_COMMANDS
from dreamkin_bot.commands.personality import PERSONA
from dreamkin_bot.commands.preferences import PREFERENCE_COMMANDS
from dreamkin_bot.commands.stories.directing import DIRECTING_COMMANDS
from dreamkin_bot.commands.stories.keeping import KEEPING_COMMANDS
from dreamkin_bot.commands.stories.last_reply import LAST_REPLY_COMMANDS
from dreamkin_bot.commands.timezone import TIMEZONE
from dreamkin_bot.commands.usage import USAGE
from dreamkin_bot.commands.whisper import WHISPER
from dreamkin_bot.locales.catalogue import N_, _, one_of
from dreamkin_bot.platforms.signatures import Scope, Signature
from dreamkin_bot.platforms.typed_commands import usage


def _help(call: Call) -> str:
    names, in_a_dm = one_of(mind.name for mind in call.cast), call.place.circle.person is not None
    scopes = {Scope.ANYWHERE, Scope.DM if in_a_dm else Scope.GROUP}
    if call.operator or (call.admin and not in_a_dm):
        scopes.add(Scope.ADMIN)
    lines = [f"{usage(each)}: {_(each.description)}" for each in SIGNATURES if each.scope in scopes]
    with call.store.writing() as db:
        if in_a_dm and (hello := call.greeter.greet_first(db, call.cast[0])):
            lines += ["", f"{call.cast[0].name}: {hello.text}"]  # on Telegram, this is the answer to /start
    how = (
        _("Name {names}, or reply to them, and they will answer.", names=names)
        if call.origin.venue
        else _("Just write, and {names} will answer.", names=names)
    )
    return "\n".join([f"{how} " + _("This is an AI, and it remembers what you tell it."), "", *lines])


HELP = Command(Signature("help", N_("See what you can do here"), public=True), _help)

COMMANDS = {
    command.signature.name: command
    for command in (
        HELP,
        MEMORY,
        REMEMBER,
        FORGET,
        UNDO,
        *LAST_REPLY_COMMANDS,
        REMOVE,
        CONTEST,
        FEEDBACK,
        RULES,
        DREAMS,
        WHY,
        PERSONA,
        NEW,
        CHARACTER,
        WHISPER,
        SHARE,
        *KEEPING_COMMANDS,
        *DIRECTING_COMMANDS,
        TIMEZONE,
        *LANGUAGE_COMMANDS,
        LINK,
        USAGE,
        *PREFERENCE_COMMANDS,
        *PRIVACY_COMMANDS,
        DIARY,
        ADMIN_MEMORY,
        *GROWTH_COMMANDS,
        *PLACE_COMMANDS,
        CIRCLES,
        *ACCESS_COMMANDS,
        MODEL,
        CARD,
        ALIAS,
        MODERATOR,
        HEALTH,
        AUDIT,
    )
}
SIGNATURES = tuple(command.signature for command in COMMANDS.values())
