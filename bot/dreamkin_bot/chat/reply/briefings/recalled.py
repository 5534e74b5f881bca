"""Puts what comes to mind into the prompt: as an answer, as background, as a callback, or as a blank."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import groupby

from dreamkin_bot.chat.reminder_requests import mentions_reminding
from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.llm.meanings import ASKS_TO_RECALL, read_meanings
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
    listed_words,
    misleading_among,
    note_callbacks,
    note_recalled,
    read_cooldowns,
    terms,
    tokens,
    topics,
    voiced_in,
)
from dreamkin_personality.character.tics import without

_SHORT_ANSWER = 20  # tokens; such a line means little without the question that it answered
_ASIDE_TOKENS = 40
_DAY_TOKENS = 9  # of a heading
_BEST = 6  # of what is recalled, which alone count as used, or may be a callback


@dataclass(frozen=True)
class _Note:
    found: Recollection
    line: str  # empty if it is all in `log`
    shown: Sequence[Message | Memory]
    log: Sequence[Message] = ()  # lines to be listed under their days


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
    if situation.unprompted:  # nothing has been asked
        return Briefing()
    mind, now = situation.gate.mind, situation.now
    asks = read_meanings(memory.embedder, [situation.latest[-1].text]) == [ASKS_TO_RECALL]
    talk = Talk(situation.recent, situation.latest, now.astimezone(situation.zone), asks)
    count = situation.budget.recalled_count
    found = memory.recall_unprompted(situation.gate, talk, count) if count else []
    given = [
        source.item
        for each in at_hand
        for source in each.sources
        if source.role in (Role.RECALLED, Role.CORE)
    ]
    known = [item.text for item in given if isinstance(item, Memory) and item.kind is not MemoryKind.LESSON]
    if not found:
        return Briefing(notes=_blank(situation, talk, known))
    rest = timedelta(days=cooldown_days)
    answered = [each.answered for each in found if each.answered and tokens(each.item.text) < _SHORT_ANSWER]
    quotable = {*answered, *(item.id for each in found for item in (each.item, *each.sources[-3:]))}
    cooldowns, questions, misleading = memory.store.briefly(
        lambda db: (
            read_cooldowns(db, mind, now, rest),
            situation.gate.lasting(db, answered),
            misleading_among(db, situation.gate, quotable),
        )
    )
    found, questions = _within_scenes(found, questions)
    asked = is_question(talk.said) or asks_to_remember(talk.said)
    if not situation.budget.all_recalled:
        unwanted = {item.id for item in given} | misleading
        found = [
            each
            for each in found
            if each.item.id not in unwanted and (asked or not cooldowns.lately_voiced(each))
        ]
    notes = _first_that_fit(situation, found, questions, asked=asked, blur=blur)
    kept = [note.found for note in notes]
    sound = [each for each in kept[:_BEST] if each.item.id not in misleading]
    callback = None if asked or not situation.budget.callback_count else choose_callback(sound, cooldowns)

    def on_reply(db: Connection, _: ItemId, reply: str) -> None:
        heard = {term for line in situation.latest for term in terms(f"{line.speaker.name} {line.text}")}
        voiced = voiced_in(reply, kept, heard)
        note_callbacks(db, mind, callback, voiced, now, rest)
        used = [each.item for each in (*kept[:_BEST], *voiced)]  # depth alone strengthens nothing
        if remembered := {item.id for item in used if isinstance(item, Memory)}:
            note_recalled(db, mind, remembered, now)

    background = [note for note in notes if note.found is not callback]
    listed = [f"- {note.line}" for note in background if note.line]
    listed += _by_day(situation, [line for note in background for line in note.log])
    listed += [
        situation.word("reply.misleading_line", text=clip(line.text, _ASIDE_TOKENS))
        for note in background
        for line in note.log
        if line.id in misleading
    ]
    offered = [word_item(situation, callback, None, blur=blur)[0]] if callback else []
    return Briefing(
        notes=[
            *([situation.word("reply.recalled", asked=asked), *listed] if listed else []),
            *([situation.word("reply.callback"), f"- {offered[0]}"] if offered else []),
            *_blank(situation, talk, [*known, *listed, *offered]),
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
    asked: bool,
    blur: bool,
) -> list[_Note]:
    """Take the best items until the budget is spent. A quoted line or past belief counts as an item too."""
    budget, room = situation.budget.recalled, situation.budget.recalled_count
    notes: list[_Note] = []
    shown, days = {line.id for line in situation.in_view}, set[date]()
    for at, each in enumerate(found):
        if each.item.id in shown:
            continue
        question = questions.get(each.answered or ItemId(0))
        quoting = asked and at < situation.budget.quoted_count
        note = _note(situation, each, question, quoting=quoting, blur=blur)
        log = [line for line in note.log if line.id not in shown]
        new_days = {line.local_time(situation.zone).date() for line in log} - days
        size = tokens(note.line) + _DAY_TOKENS * len(new_days)
        size += sum(tokens(_log_line(situation, line)) + 1 for line in log)
        new = [item for item in note.shown if item.id not in shown]
        if (size <= budget and len(new) <= room) or not notes:
            notes.append(replace(note, shown=new, log=log))
            budget, room = budget - size, room - len(new)
            shown, days = shown | {item.id for item in new}, days | new_days
    return notes


def _note(
    situation: Situation, found: Recollection, question: Message | Memory | None, *, quoting: bool, blur: bool
) -> _Note:
    item = found.item
    if isinstance(item, Message) and situation.budget.lines_by_day:
        lines = [item, question] if isinstance(question, Message) else [item]
        return _Note(found, "", lines, lines)
    line, shown = word_item(situation, found, question, blur=blur)
    if not quoting or not isinstance(item, Memory) or item.kind is MemoryKind.EPISODE:
        return _Note(found, line, shown)
    told = [each for each in found.sources[-3:] if each.scene == found.sources[-1].scene]
    clear = (
        as_recalled(item, situation.now, blur=blur).told_by == item.told_by
    )  # the lines would name the teller
    return _Note(found, line, [*shown, *told], told) if clear else _Note(found, line, shown)


def _by_day(situation: Situation, lines: Sequence[Message]) -> list[str]:
    """List old lines in the order in which they were said, so that a model can tell what came later."""
    listed = [situation.word("reply.log_heading")] if lines else []
    in_order = sorted(lines, key=lambda line: (line.said_at, line.id))
    for day, said in groupby(in_order, lambda line: line.local_time(situation.zone).date()):
        listed += [situation.word("reply.log_day", day=day), *(_log_line(situation, line) for line in said)]
    return listed


def _log_line(situation: Situation, line: Message) -> str:
    own = situation.is_own(line)
    said = without(line.text, situation.retired) if own else line.text
    text = clip(said, min(situation.budget.item, situation.budget.recalled // 2))
    return situation.word("reply.log_line", speaker=None if own else line.speaker.name, text=text) + _if_lent(
        situation, [line]
    )


def _if_lent(situation: Situation, lines: Sequence[Message]) -> str:
    """Mark what "knows me" has lent a story."""
    return (
        prompt("story_reply.lent") if any(line.story != situation.gate.mind.story for line in lines) else ""
    )


def _blank(situation: Situation, talk: Talk, known: Sequence[str]) -> list[str]:
    """Add a note to say so, when the character is asked to remember a thing that is nowhere before it.

    The answer may be there in other words or another language, so the words alone bring only a milder
    note, which the full prompts leave out.
    """
    if not asks_to_remember(talk.said) or mentions_reminding(talk.said):
        return []
    person = situation.latest[-1].speaker.name
    wanted = set(topics(talk.said, (person, situation.gate.mind.name))) - listed_words("generic")
    told = [line.text for line in situation.recent if not is_question(line.text)]
    before_it = [*told, *known, situation.summary.text if situation.summary else ""]
    if wanted and not any(before_it):
        return [situation.word("reply.no_memory", person=person)]
    milder = situation.word("reply.maybe_no_memory", person=person)
    unmatched = milder and wanted and all(wanted.isdisjoint(terms(text)) for text in before_it)
    return [milder] if unmatched else []


def word_item(
    situation: Situation, found: Recollection, question: Message | Memory | None, *, blur: bool
) -> tuple[str, list[Message | Memory]]:
    """The line, and every item that it quotes. `question` is what a message was the answer to."""
    item, budget = found.item, min(situation.budget.item, situation.budget.recalled // 2)
    if isinstance(item, Message):
        own = situation.is_own(item)
        said = without(item.text, situation.retired) if own else item.text
        line = situation.word(
            "reply.old_message",
            day=item.local_time(situation.zone),
            speaker=None if own else item.speaker.name,
            question=question and clip(question.text, _ASIDE_TOKENS),
            text=clip(said, budget),
        )
        return line + _if_lent(situation, [item]), [item, question] if question else [item]
    clear = as_recalled(item, situation.now, blur=blur)
    text = clip(clear.text, budget)
    if clear.vague:
        return situation.word("reply.vague_memory", text=text), [item]
    origin = situation.word(
        "reply.origin",
        provenance=item.provenance,
        teller=item.told_by if item.told_by == situation.person else clear.told_by,  # who else, in a DM
        teller_forgotten=bool(item.told_by),
        guess=item.form is Form.WONDERING,
    )
    today, heard = (each.astimezone(situation.zone).date() for each in (situation.now, item.said_at))
    days_ago = max((today - heard).days, 0) if found.sources else None
    when = None if item.outcome is None and str(item.when) in text else item.when
    line = situation.word(
        "reply.memory", text=text, origin=origin, days_ago=days_ago, when=when, outcome=item.outcome
    )
    past = found.past[: situation.budget.past_count]
    for old in past:
        line += " " + situation.word(
            "reply.earlier_belief", outdated=outdated(old), text=clip(old.text, _ASIDE_TOKENS)
        )
    return line + _if_lent(situation, found.sources), [item, *past]


def outdated(past: Memory) -> str:
    """Word how a replaced memory stands. An interview that has led to a job was not untrue."""
    return prompt("reply.outdated", goal=past.kind is MemoryKind.GOAL)
