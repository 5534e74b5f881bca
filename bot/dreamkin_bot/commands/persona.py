"""The commands that show who a character has become."""

from dreamkin_bot.commands.command import Command

COMMANDS: tuple[Command, ...] = ()
