"""What the three ways of correcting a memory are called, wherever they are offered."""

from dreamkin_bot.locales.catalogue import N_, _
from dreamkin_bot.platforms.signatures import Ask
from dreamkin_memory import Correction, Memory

LABELS = {
    Correction.CHANGED: N_("This has changed"),
    Correction.WRONG: N_("This was never true"),
    Correction.REWORDED: N_("Reword it"),
}
QUESTIONS = {
    Correction.CHANGED: N_("What is true now?"),
    Correction.WRONG: N_("What is the truth?"),
    Correction.REWORDED: N_("How should it be worded?"),
}
OUTCOMES = {
    Correction.CHANGED: N_("Updated. What it said before is remembered as the past."),
    Correction.WRONG: N_("Corrected. What it said before is marked as never true, and will not be recalled."),
    Correction.REWORDED: N_("Reworded, here and wherever it is shared. Nothing else about it has changed."),
}
STALE = N_("That memory has changed since it was shown. Look at it again.")
UNCHANGED = N_("That is how it is worded already, so nothing has changed.")


def ask_for_correction(memory: Memory, how: Correction) -> Ask:
    return Ask("text", _(QUESTIONS[how]), memory.text)
