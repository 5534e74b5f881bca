"""The commands of a server's or group's admins, and of the operator."""

from dreamkin_bot.commands.admin import people, places
from dreamkin_bot.commands.admin.audit import AUDIT
from dreamkin_bot.commands.admin.memory import MEMORY

COMMANDS = (MEMORY, *places.COMMANDS, *people.COMMANDS, AUDIT)
