"""Adds to a prompt the lore, habits and passages of books that fit what is being said."""

from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.console import count
from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.base.text import clip, quote
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.language.words import distinctive_words
from dreamkin_memory.log.records import Memory
from dreamkin_memory.recall.library import library_of
from dreamkin_memory.recall.search import RELEVANCE_FLOOR, recall
from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.lore import Scan, likeness
from dreamkin_personality.character.macros import expand
from dreamkin_personality.character.world import Lore

LORE = "What you know of your world, none of which is a past that you share with anyone here:"

_SMALL_MODEL_TOKENS = 100
_EMBEDDED = 500  # entries, by priority: each costs a wait at the first reply
_NEAR_LORE = 0.18
_NEAR_HABIT = 0.1
_IN_ANY_HABIT = distinctive_words("someone people mentions talks brings asks says")
_BY_MEANING = 2

_PASSAGE_TOKENS = 220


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


def reading(installation: Installation, situation: Situation) -> Briefing:
    return passages(
        installation, situation, situation.said, limit=1 if situation.small_model else 2, asked=False
    )


def passages(
    installation: Installation, situation: Situation, query: str, *, limit: int, asked: bool
) -> Briefing:
    """The trace names the books but links no passage, so removing a book erases nobody's conversation."""
    with installation.store.reading() as db:
        library = library_of(db, situation.gate.mind.character)
    if library is None:
        return Briefing()
    found = recall(
        installation.index, inner_gate(library), query, limit=limit, floor=-1 if asked else RELEVANCE_FLOOR
    )
    read = [(each.item.about or "", each.item.text) for each in found if isinstance(each.item, Memory)]
    return Briefing(
        notes=[
            f"You have read, in {quote(title)}: {quote(clip(text, _PASSAGE_TOKENS))}" for title, text in read
        ],
        remarks=[f"Read from “{title}”." for title in dict.fromkeys(title for title, _ in read)],
    )
