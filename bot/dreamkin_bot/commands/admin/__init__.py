"""The commands of a server's or group's admins, and of the operator."""

from dreamkin_bot.commands.admin import minds, people, places
from dreamkin_bot.commands.admin.audit import AUDIT
from dreamkin_bot.commands.admin.health import HEALTH
from dreamkin_bot.commands.admin.memory import MEMORY

COMMANDS = (MEMORY, *minds.COMMANDS, *places.COMMANDS, *people.COMMANDS, HEALTH, AUDIT)
