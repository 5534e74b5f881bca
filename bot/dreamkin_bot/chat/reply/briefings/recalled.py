"""Puts what comes to mind into the prompt: as an answer, as background, as a callback, or as a blank."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection

from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.base.text import clip, quote, spell_date, tokens
from dreamkin_memory.base.types import ItemId
from dreamkin_memory.index.features import terms
from dreamkin_memory.log.derivation import Role, Source
from dreamkin_memory.log.records import Form, Memory, MemoryKind, Message, Outcome, Provenance
from dreamkin_memory.memories.storing import note_recalled
from dreamkin_memory.memories.strength import as_recalled
from dreamkin_memory.recall.callbacks import choose_callback, note_callbacks, read_cooldowns, voiced_in
from dreamkin_memory.recall.intent import asks_to_remember, is_question, is_small_talk, topics
from dreamkin_memory.recall.search import Recollection
from dreamkin_memory.recall.unprompted import Talk, recall_unprompted
from dreamkin_personality.character.tics import without

PLAIN = "You remember:"
ASKED = "You remember these. Use whatever answers the question, and leave the rest unsaid:"
BACKGROUND = "Background. Let it shape your answer, but bring it up only if you are asked:"
CALLBACK = "If it fits naturally, you may bring up this one thing:"
BLANK = "You have no memory of what you are being asked about. Say so, and do not guess."
UNSURE = "Nothing that you remember names what you are being asked about. If it is not here, say so."
PLAIN_BLANK = "{person} has not told you that. Say that you do not know."
PLAIN_UNSURE = "If {person} has not told you, say that you do not know."

_SHORT_ANSWER = 20  # tokens; such a line means little without the question that it answered
_ANY_QUESTION = frozenset(terms("name called favourite favorite kind type sort mention last first ago"))

_ITEM_TOKENS = 150
_ASIDE_TOKENS = 40

_ORIGINS = {
    Provenance.WITNESSED: "you were there",
    Provenance.TOLD: "you were told",
    Provenance.READ: "you read it",
    Provenance.INFERRED: "your own conclusion",
    Provenance.SEEDED: "you know this",
}


@dataclass(frozen=True)
class _Note:
    found: Recollection
    line: str
    shown: Sequence[Message | Memory]


def recollection(
    installation: Installation, situation: Situation, at_hand: Sequence[Briefing] = ()
) -> Briefing:
    """Whatever is `at_hand` is in the prompt already, so it is not given twice, and is no blank."""
    mind, now = situation.gate.mind, situation.now
    talk = Talk(situation.recent, situation.latest, now.astimezone(situation.zone))
    found = recall_unprompted(installation.index, situation.gate, talk, situation.budget.recalled_count)
    given = [source.item for each in at_hand for source in each.sources if source.role is Role.RECALLED]
    known = [item.text for item in given if isinstance(item, Memory) and item.kind is not MemoryKind.LESSON]
    given_ids = {item.id for item in given}
    found = [each for each in found if each.item.id not in given_ids]
    if not found:
        return Briefing(notes=_blank(situation, talk, known))
    rest = timedelta(days=installation.settings.recall.cooldown_days)
    answered = [each.answered for each in found if each.answered and tokens(each.item.text) < _SHORT_ANSWER]
    cooldowns, questions = installation.store.briefly(
        lambda db: (read_cooldowns(db, mind, now, rest), situation.gate.lasting(db, answered))
    )
    found, questions = _within_scenes(found, questions)
    asked = is_question(talk.said) or asks_to_remember(talk.said)
    if situation.small_model and not asked:  # a small model cannot keep anything to itself
        found = [each for each in found if not cooldowns.lately_voiced(each)]
    notes = _first_that_fit(situation, found, questions, blur=installation.settings.dream.blur)
    kept = [note.found for note in notes]
    callback = None if asked or situation.small_model else choose_callback(kept, cooldowns)

    def on_reply(db: Connection, _: ItemId, reply: str) -> None:
        heard = {term for line in situation.latest for term in terms(f"{line.speaker.name} {line.text}")}
        note_callbacks(
            db, mind, callback, [each for each in kept if voiced_in(reply, each, heard)], now, rest
        )
        if remembered := [each.item.id for each in kept if isinstance(each.item, Memory)]:
            note_recalled(db, mind, remembered, now)

    heading = PLAIN if situation.small_model else ASKED if asked else BACKGROUND
    return Briefing(
        notes=[
            *_section(heading, [note for note in notes if note.found is not callback]),
            *_section(CALLBACK, [note for note in notes if note.found is callback]),
            *_blank(situation, talk, [*known, *(note.line for note in notes)]),
        ],
        sources=[Source(item, Role.RECALLED) for note in notes for item in note.shown],
        remarks=["One recalled item was offered as a callback."] if callback else [],
        on_reply=on_reply,
    )


def _within_scenes(
    found: Sequence[Recollection], questions: Mapping[ItemId, Message | Memory]
) -> tuple[list[Recollection], dict[ItemId, Message | Memory]]:
    """Tomorrow's "hey" is no answer to the last question of today, and without it says nothing."""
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
    """A quoted question or past belief counts as an item too."""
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
    """Said when the character is asked to remember a thing that is nowhere before it."""
    if not asks_to_remember(talk.said):
        return []
    person = situation.latest[-1].speaker.name
    wanted = set(topics(talk.said, (person, situation.gate.mind.name))) - _ANY_QUESTION
    told = [line.text for line in situation.recent if not is_question(line.text)]
    before_it = [*told, *known, situation.summary.text if situation.summary else ""]
    if not wanted or any(not wanted.isdisjoint(terms(text)) for text in before_it):
        return []
    unsure, blank = (PLAIN_UNSURE, PLAIN_BLANK) if situation.small_model else (UNSURE, BLANK)
    return [(unsure if any(before_it) else blank).format(person=person)]  # the answer may be in other words


def word_item(
    situation: Situation, found: Recollection, question: Message | Memory | None, *, blur: bool
) -> tuple[str, list[Message | Memory]]:
    """The line, and every item that it quotes. `question` is what a message was the answer to."""
    item, budget = found.item, min(_ITEM_TOKENS, situation.budget.recalled // 2)
    if isinstance(item, Message):
        own = situation.is_own(item)
        speaker = "you" if own else item.speaker.name
        asked = f", after the question {quote(clip(question.text, _ASIDE_TOKENS))}," if question else ""
        day = spell_date(item.local_time(situation.zone))
        said = without(item.text, situation.retired) if own else item.text
        line = f"On {day}, {speaker}{asked} said: {quote(clip(said, budget))}"
        return line, [item, question] if question else [item]
    clear = as_recalled(item, situation.now, blur=blur)
    text = quote(clip(clear.text, budget))
    if situation.small_model:  # a small model takes the old belief for the present one
        return text, [item]
    if clear.vague:
        return f"On the tip of your tongue, with the details gone: {text}", [item]
    origin = f"{clear.told_by} told you" if clear.told_by else _ORIGINS[item.provenance]
    if item.told_by and not clear.told_by:
        origin = "you forget who told you"
    day = spell_date(item.said_at.astimezone(situation.zone)) if found.sources else "before"
    remarks = ["only a guess of yours" if item.form is Form.WONDERING else origin, *_timing(item, day)]
    line = f"From {day} ({'; '.join(remarks)}): {text}"
    for old in found.past[:1]:
        line += f" Before that, and {outdated(old)}: {quote(clip(old.text, _ASIDE_TOKENS))}"
    return line, [item, *found.past[:1]]


def outdated(past: Memory) -> str:
    """An interview that has led to a job was not untrue."""
    return "now over or changed" if past.kind is MemoryKind.GOAL else "no longer true"


def _timing(memory: Memory, day: str) -> list[str]:
    """`day` is given already, and so is any date in the text."""
    if memory.kind is not MemoryKind.GOAL:
        date = str(memory.when).partition(" ")[2]
        return [f"it dates to {date}"] if memory.when and date != day and date not in memory.text else []
    if memory.outcome in (Outcome.DONE, Outcome.DROPPED):
        return [f"since {memory.outcome}"]
    return [f"due {memory.when}" if memory.when else "still open"]
