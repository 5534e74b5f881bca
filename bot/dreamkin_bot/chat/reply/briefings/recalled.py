"""Puts what comes to mind into the prompt: as an answer, as background, as a callback, or as a blank."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.locales.catalogue import _
from dreamkin_bot.prompts import prompt
from dreamkin_memory import (
    Connection,
    Form,
    ItemId,
    Memory,
    MemoryKind,
    MemoryService,
    Message,
    Outcome,
    Recollection,
    Role,
    Source,
    Talk,
    as_recalled,
    asks_to_remember,
    choose_callback,
    clip,
    is_question,
    is_small_talk,
    note_callbacks,
    note_recalled,
    quote,
    read_cooldowns,
    spell_date,
    terms,
    tokens,
    topics,
    voiced_in,
)
from dreamkin_personality.character.tics import without

_SHORT_ANSWER = 20  # tokens; such a line means little without the question that it answered
_ANY_QUESTION = frozenset(terms("name called favourite favorite kind type sort mention last first ago"))

_ITEM_TOKENS = 150
_ASIDE_TOKENS = 40


@dataclass(frozen=True)
class _Note:
    found: Recollection
    line: str
    shown: Sequence[Message | Memory]


def recollection(
    memory: MemoryService,
    situation: Situation,
    at_hand: Sequence[Briefing],
    *,
    cooldown_days: float,
    blur: bool,
) -> Briefing:
    """Recall what bears on the latest messages, and word it as notes.

    Whatever is `at_hand` is in the prompt already, so it is not given twice, and is no blank.
    """
    mind, now = situation.gate.mind, situation.now
    talk = Talk(situation.recent, situation.latest, now.astimezone(situation.zone))
    found = memory.recall_unprompted(situation.gate, talk, situation.budget.recalled_count)
    given = [source.item for each in at_hand for source in each.sources if source.role is Role.RECALLED]
    known = [item.text for item in given if isinstance(item, Memory) and item.kind is not MemoryKind.LESSON]
    given_ids = {item.id for item in given}
    found = [each for each in found if each.item.id not in given_ids]
    if not found:
        return Briefing(notes=_blank(situation, talk, known))
    rest = timedelta(days=cooldown_days)
    answered = [each.answered for each in found if each.answered and tokens(each.item.text) < _SHORT_ANSWER]
    cooldowns, questions = memory.store.briefly(
        lambda db: (read_cooldowns(db, mind, now, rest), situation.gate.lasting(db, answered))
    )
    found, questions = _within_scenes(found, questions)
    asked = is_question(talk.said) or asks_to_remember(talk.said)
    if situation.tiny and not asked:  # a tiny model cannot keep anything to itself
        found = [each for each in found if not cooldowns.lately_voiced(each)]
    notes = _first_that_fit(situation, found, questions, blur=blur)
    kept = [note.found for note in notes]
    callback = None if asked or situation.tiny else choose_callback(kept, cooldowns)

    def on_reply(db: Connection, _: ItemId, reply: str) -> None:
        heard = {term for line in situation.latest for term in terms(f"{line.speaker.name} {line.text}")}
        note_callbacks(
            db, mind, callback, [each for each in kept if voiced_in(reply, each, heard)], now, rest
        )
        if remembered := [each.item.id for each in kept if isinstance(each.item, Memory)]:
            note_recalled(db, mind, remembered, now)

    heading = prompt("reply.recalled", tiny=situation.tiny, asked=asked)
    return Briefing(
        notes=[
            *_section(heading, [note for note in notes if note.found is not callback]),
            *_section(prompt("reply.callback"), [note for note in notes if note.found is callback]),
            *_blank(situation, talk, [*known, *(note.line for note in notes)]),
        ],
        sources=[Source(item, Role.RECALLED) for note in notes for item in note.shown],
        remarks=[_("One recalled item was offered as a callback.")] if callback else [],
        on_reply=on_reply,
    )


def _within_scenes(
    found: Sequence[Recollection], questions: Mapping[ItemId, Message | Memory]
) -> tuple[list[Recollection], dict[ItemId, Message | Memory]]:
    """Unpair the lines whose question was in another scene.

    Tomorrow's "hey" is no answer to the last question of today, and without it says nothing.
    """
    kept, posed = [], dict(questions)
    for each in found:
        line, question = each.item, questions.get(each.answered or ItemId(0))
        if isinstance(line, Message) and isinstance(question, Message) and question.scene != line.scene:
            posed.pop(question.id, None)
            if is_small_talk(line.text, ()):
                continue
        kept.append(each)
    return kept, posed


def _first_that_fit(
    situation: Situation,
    found: Sequence[Recollection],
    questions: Mapping[ItemId, Message | Memory],
    *,
    blur: bool,
) -> list[_Note]:
    """Word the best items until the budget is spent.

    A quoted question or past belief counts as an item too.
    """
    budget, room = situation.budget.recalled, situation.budget.recalled_count
    notes: list[_Note] = []
    for each in found:
        if any(each.item in note.shown for note in notes):
            continue
        line, shown = word_item(situation, each, questions.get(each.answered or ItemId(0)), blur=blur)
        if (tokens(line) <= budget and len(shown) <= room) or not notes:
            notes.append(_Note(each, line, shown))
            budget, room = budget - tokens(line), room - len(shown)
    return notes


def _section(heading: str, notes: Sequence[_Note]) -> list[str]:
    return [heading, *(f"- {note.line}" for note in notes)] if notes else []


def _blank(situation: Situation, talk: Talk, known: Sequence[str]) -> list[str]:
    """Add a note to say so, when the character is asked to remember a thing that is nowhere before it."""
    if not asks_to_remember(talk.said):
        return []
    person = situation.latest[-1].speaker.name
    wanted = set(topics(talk.said, (person, situation.gate.mind.name))) - _ANY_QUESTION
    told = [line.text for line in situation.recent if not is_question(line.text)]
    before_it = [*told, *known, situation.summary.text if situation.summary else ""]
    if not wanted or any(not wanted.isdisjoint(terms(text)) for text in before_it):
        return []
    part = "maybe_no_memory" if any(before_it) else "no_memory"  # the answer may be there in other words
    return [prompt(f"reply.{part}", tiny=situation.tiny, person=person)]


def word_item(
    situation: Situation, found: Recollection, question: Message | Memory | None, *, blur: bool
) -> tuple[str, list[Message | Memory]]:
    """The line, and every item that it quotes. `question` is what a message was the answer to."""
    item, budget = found.item, min(_ITEM_TOKENS, situation.budget.recalled // 2)
    if isinstance(item, Message):
        own = situation.is_own(item)
        said = without(item.text, situation.retired) if own else item.text
        line = prompt(
            "reply.old_message",
            day=item.local_time(situation.zone),
            speaker=None if own else item.speaker.name,
            question=question and clip(question.text, _ASIDE_TOKENS),
            text=clip(said, budget),
        )
        return line, [item, question] if question else [item]
    clear = as_recalled(item, situation.now, blur=blur)
    text = clip(clear.text, budget)
    if situation.tiny:  # a tiny model takes the old belief for the present one
        return quote(text), [item]
    if clear.vague:
        return prompt("reply.vague_memory", text=text), [item]
    origin = prompt(
        "reply.origin",
        provenance=item.provenance,
        teller=clear.told_by,
        teller_forgotten=bool(item.told_by),
        guess=item.form is Form.WONDERING,
    )
    day = spell_date(item.said_at.astimezone(situation.zone)) if found.sources else "before"
    line = prompt("reply.memory", day=day, origin=origin, timing=_timing(item, day), text=text)
    for old in found.past[:1]:
        line += " " + prompt(
            "reply.earlier_belief", outdated=outdated(old), text=clip(old.text, _ASIDE_TOKENS)
        )
    return line, [item, *found.past[:1]]


def outdated(past: Memory) -> str:
    """Word how a replaced memory stands. An interview that has led to a job was not untrue."""
    return prompt("reply.outdated", goal=past.kind is MemoryKind.GOAL)


def _timing(memory: Memory, day: str) -> list[str]:
    """Word a memory's date or due date, unless that repeats something.

    `day` is given already, and so is any date in the text.
    """
    if memory.kind is not MemoryKind.GOAL:
        date = str(memory.when).partition(" ")[2]
        return [f"it dates to {date}"] if memory.when and date != day and date not in memory.text else []
    if memory.outcome in (Outcome.DONE, Outcome.DROPPED):
        return [f"since {memory.outcome}"]
    return [f"due {memory.when}" if memory.when else "still open"]
