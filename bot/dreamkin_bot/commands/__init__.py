"""The chat commands. Each is declared once, and every platform offers them all."""

from dreamkin_bot.commands import persona, remembering
from dreamkin_bot.commands.command import Call, Command
from dreamkin_bot.commands.why import WHY
from dreamkin_bot.platforms import Signature


def _help(call: Call) -> str:
    names = " and ".join(mind.name for mind in call.cast)
    lines = [f"Just write, and {names} will answer. This is an AI, and it remembers what you tell it.", ""]
    for signature in SIGNATURES:
        usage = " ".join([f"/{signature.name}", *(f"[{option.name}]" for option in signature.options)])
        lines.append(f"{usage}: {signature.description}")
    return "\n".join(lines)


HELP = Command(Signature("help", "See what you can do here"), _help)

COMMANDS = {
    command.signature.name: command for command in (HELP, *remembering.COMMANDS, WHY, *persona.COMMANDS)
}
SIGNATURES = tuple(command.signature for command in COMMANDS.values())
