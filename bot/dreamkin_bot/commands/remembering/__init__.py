"""The commands by which a person sees and shapes what is remembered."""

from dreamkin_bot.commands.remembering.dreams import DREAMS
from dreamkin_bot.commands.remembering.feedback import FEEDBACK, RULES
from dreamkin_bot.commands.remembering.forget import FORGET
from dreamkin_bot.commands.remembering.memory import MEMORY
from dreamkin_bot.commands.remembering.remember import REMEMBER
from dreamkin_bot.commands.remembering.undo import RETRY, UNDO

COMMANDS = (MEMORY, REMEMBER, FORGET, UNDO, RETRY, FEEDBACK, RULES, DREAMS)
