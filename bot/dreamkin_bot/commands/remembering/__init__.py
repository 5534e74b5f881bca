"""The commands by which a person sees and shapes what is remembered."""

from dreamkin_bot.commands.remembering.memory import MEMORY

COMMANDS = (MEMORY,)
