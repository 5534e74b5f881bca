"""Brings up the lore and the habits that fit what is being said."""

from dreamkin_bot.console import count
from dreamkin_bot.installation import Installation
from dreamkin_bot.reply.briefing import Briefing, Situation
from dreamkin_memory.quoting import clip, quote
from dreamkin_memory.words import distinctive_words
from dreamkin_personality.character import Character
from dreamkin_personality.lore import Scan
from dreamkin_personality.macros import expand
from dreamkin_personality.meaning import likeness
from dreamkin_personality.world import Lore

LORE = "What you know of your world, none of which is a past that you share with anyone here:"

_SMALL_MODEL_TOKENS = 100
_EMBEDDED = 500  # entries, by priority: each costs a wait at the first reply
_NEAR_LORE = 0.18
_NEAR_HABIT = 0.1
_IN_ANY_HABIT = distinctive_words("someone people mentions talks brings asks says")
_BY_MEANING = 2


def lore_and_habits(installation: Installation, situation: Situation, character: Character) -> Briefing:
    lore = installation.roster.lore_of(character.name)
    open_to_meaning = [each for each in lore if each.by_meaning and each.enabled and not each.always]
    embedded = sorted(open_to_meaning, key=lambda each: -each.priority)[:_EMBEDDED]
    habits = () if situation.small_model else character.habits
    said = situation.said
    texts = [*map(_gist, embedded), *map(_occasion, habits)]
    near = likeness(installation.index.embedder, said, texts, keeper=installation.index) if texts else {}

    def nearness(habit: str) -> float:
        shared = distinctive_words(_occasion(habit)) & distinctive_words(said) - _IN_ANY_HABIT
        return max(near.get(_occasion(habit), 0), 0) + _NEAR_HABIT * len(shared)

    fitting = sorted((each for each in habits if nearness(each) >= _NEAR_HABIT), key=nearness, reverse=True)
    meant = [each for each in embedded if near.get(_gist(each), 0) >= _NEAR_LORE]
    meant.sort(key=lambda each: -near[_gist(each)])

    budget = installation.settings.reply.lore_tokens
    budget = min(budget, _SMALL_MODEL_TOKENS) if situation.small_model else budget
    scan = Scan([line.text for line in situation.in_view])
    awake = scan.awaken(lore, budget, meant[:_BY_MEANING])
    notes = [f"- {quote(filled(situation, clip(each.text, budget)))}" for each in awake]
    remarks = [f"Lore: {count(len(awake), 'entry', 'entries')}."] if awake else []
    if scan.stalled:
        remarks.append(f"Skipped {count(len(scan.stalled), 'lore pattern')} that took too long.")
    return Briefing(
        notes=[
            *(["You know:" if situation.small_model else LORE, *notes] if notes else []),
            *(f"A habit of yours: {filled(situation, habit)}" for habit in fitting[:_BY_MEANING]),
        ],
        remarks=remarks,
    )


def filled(situation: Situation, text: str) -> str:
    """In a group {{user}} is nobody in particular, which also keeps the prompt the same for all."""
    mind, person = situation.gate.mind, situation.person or "whoever you are talking to"
    return expand(text, mind.name, person, seed=mind.id, now=situation.now.astimezone(situation.zone))


def _gist(entry: Lore) -> str:
    return f"{', '.join(entry.keys[:8])}: {entry.text}"


def _occasion(habit: str) -> str:
    """A habit opens with when it applies."""
    return habit.partition(",")[0]
