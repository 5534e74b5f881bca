"""Adds to a prompt the lore, habits and passages of books that fit what is being said."""

from collections.abc import Sequence
from contextlib import suppress

from dreamkin_bot.chat.reply.briefings.card import filled
from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.locales.catalogue import _, ngettext
from dreamkin_bot.prompts import prompt
from dreamkin_memory import (
    RELEVANCE_FLOOR,
    Memory,
    MemoryService,
    ModelError,
    clip,
    distinctive_words,
    inner_gate,
    library_of,
    quote,
)
from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.lore import Scan, likeness
from dreamkin_personality.character.world import Lore, Position

_EMBEDDED = 500  # entries, by priority: each costs a wait at the first reply
_NEAR_LORE = 0.18
_NEAR_HABIT = 0.1
_IN_ANY_HABIT = distinctive_words("someone people mentions talks brings asks says")
_BY_MEANING = 2
_NAMED = 30  # entries, in `/why`

_PASSAGE_TOKENS = 220


def lore_and_habits(
    memory: MemoryService, situation: Situation, character: Character, lore: Sequence[Lore]
) -> tuple[Briefing, Briefing]:
    """Return all that goes before the character or elsewhere, and then what goes just after it."""
    budget = situation.budget.lore
    open_to_meaning = [each for each in lore if each.by_meaning and each.enabled and not each.always]
    embedded = sorted(open_to_meaning, key=lambda each: -each.priority)[:_EMBEDDED]
    habits = character.habits[: situation.budget.habit_count]
    said = situation.said
    texts = [*map(_gist, embedded), *map(_occasion, habits)]
    near: dict[str, float] = {}
    with suppress(ModelError):  # keys and shared words still count, and recall warns the operator
        near = likeness(memory.embedder, said, texts, keeper=memory) if texts else {}

    def nearness(habit: str) -> float:
        shared = distinctive_words(_occasion(habit)) & distinctive_words(said) - _IN_ANY_HABIT
        return max(near.get(_occasion(habit), 0), 0) + _NEAR_HABIT * len(shared)

    fitting = sorted((each for each in habits if nearness(each) >= _NEAR_HABIT), key=nearness, reverse=True)
    meant = [each for each in embedded if near.get(_gist(each), 0) >= _NEAR_LORE]
    meant.sort(key=lambda each: -near[_gist(each)])

    scan = _scan_of(situation)
    awake = scan.awaken(lore, budget, meant[:_BY_MEANING])
    texts_of = {
        id(each): clip(filled(situation, each.text, character, afresh=not each.always), budget)
        for each in awake
    }
    # The order owes nothing to what woke first, so that the same entries make the same, cached, prompt.
    in_order = sorted((each for each in lore if id(each) in texts_of), key=lambda each: each.priority)

    as_asked = situation.budget.lore_where_asked

    def listed(position: Position) -> list[str]:
        placed = [each for each in in_order if (each.position if as_asked else Position.NOTES) is position]
        texts = [texts_of[id(each)] for each in placed]
        lines = [f"- {text if situation.gate.mind.story else quote(text)}" for text in texts]
        return ["\n".join([situation.word("reply.lore"), *lines])] if lines else []

    remarks = [ngettext("Lore: {n} entry.", "Lore: {n} entries.", len(awake))] if awake else []
    remarks += [_("Lore that woke: {titles}.", titles=_titles(awake))] if awake else []
    remarks += [_("Lore that did not fit: {titles}.", titles=_titles(scan.left_out))] if scan.left_out else []
    if scan.stalled:
        remarks.append(
            ngettext(
                "Skipped {n} lore pattern that took too long.",
                "Skipped {n} lore patterns that took too long.",
                len(scan.stalled),
            )
        )
    deep = [each for each in awake if each.position is Position.AT_DEPTH and as_asked]
    elsewhere = Briefing(
        standing=listed(Position.BEFORE_CHARACTER),
        at_depth=[(each.at_depth, texts_of[id(each)]) for each in deep],
        notes=[
            *listed(Position.NOTES),
            *(prompt("reply.habit", text=filled(situation, habit)) for habit in fitting[:_BY_MEANING]),
        ],
        remarks=remarks,
    )
    return elsewhere, Briefing(standing=listed(Position.AFTER_CHARACTER))


def _scan_of(situation: Situation) -> Scan:
    lines = sorted(situation.in_view, key=lambda line: (line.said_at, line.id))
    answered = {
        at: line.id
        for at, (line, after) in enumerate(zip(lines, [*lines[1:], None], strict=True))
        if after is None or situation.is_own(after)
    }
    return Scan([line.text for line in lines], answered, situation.earlier)


def _titles(lore: Sequence[Lore]) -> str:
    titles = [(each.title or next(iter(each.keys), _("untitled")))[:40] for each in lore]
    return ", ".join([*titles[:_NAMED], *([f"+{len(titles) - _NAMED}"] if titles[_NAMED:] else [])])


def _gist(entry: Lore) -> str:
    return f"{', '.join(entry.keys[:8])}: {entry.text}"


def _occasion(habit: str) -> str:
    """Take the opening of a habit, which says when it applies."""
    return habit.partition(",")[0]


def book_passages(memory: MemoryService, situation: Situation) -> Briefing:
    return find_passages(memory, situation, situation.said, limit=situation.budget.passage_count, asked=False)


def find_passages(
    memory: MemoryService, situation: Situation, query: str, *, limit: int, asked: bool
) -> Briefing:
    """Search a character's books.

    The trace names the books but links no passage, so removing a book erases nobody's conversation.
    """
    with memory.store.reading() as db:
        library = library_of(db, situation.gate.mind.character)
    if library is None:
        return Briefing()
    found = memory.recall(inner_gate(library), query, limit=limit, floor=-1 if asked else RELEVANCE_FLOOR)
    read = [(each.item.about or "", each.item.text) for each in found if isinstance(each.item, Memory)]
    return Briefing(
        notes=[
            prompt("reply.book_passage", title=title, text=clip(text, _PASSAGE_TOKENS))
            for title, text in read
        ],
        remarks=[_("Read from “{title}”.", title=title) for title in dict(read)],
    )
