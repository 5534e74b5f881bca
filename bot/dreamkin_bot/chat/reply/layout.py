"""Lays out what a character is given to answer from: the stable parts first, so that providers cache them."""

import re
from collections.abc import Sequence
from datetime import timedelta
from itertools import groupby

from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.chat.reply.window import LINE_TOKENS
from dreamkin_bot.prompts import prompt
from dreamkin_memory import Message, Turn, asks_to_remember, clip, quote

_OUR_MARKUP = re.compile(r"<(?=\s*+/?\s*+notes\b)", re.IGNORECASE)
_QUOTE_TOKENS = 40
_LONG_PAUSE = timedelta(hours=6)


def lay_out(situation: Situation, briefings: Sequence[Briefing]) -> tuple[Turn, ...]:
    meanwhile = _meanwhile(situation)
    earlier = [line for line in situation.recent if line not in meanwhile]
    turns = _history(situation, earlier)
    if turns and turns[0].role == "assistant":  # some chat templates insist that the user speaks first
        turns.insert(0, Turn("user", "…"))
    share = max(situation.budget.latest // len(situation.latest), 20)
    latest = "\n".join(
        _turn(situation, line, LINE_TOKENS if line in meanwhile else share).text
        for line in sorted([*situation.latest, *meanwhile], key=lambda line: line.id)
    )
    system = _system(situation, briefings)
    notes = [note for briefing in briefings for note in briefing.notes]
    if situation.tiny:  # a tiny model copies whatever stands beside the message that it answers
        system = "\n".join([system, "", *notes]).strip()
        if situation.person and asks_to_remember(latest):  # or it takes "my" for its own, and makes it up
            latest = prompt("reply.question", person=_plain(situation.person), message=latest)
    else:
        latest = prompt(
            "reply.latest",
            now=situation.spell(situation.now),
            pause=_pause(situation, earlier[-1], situation.latest[0]) if earlier else None,
            away=_days_away(situation, earlier),
            answering=_plain(situation.latest[-1].speaker.name) if meanwhile else None,
            notes=list(map(_plain, notes)),
            message=latest,
        )
    runs = groupby([*turns, Turn("user", latest)], lambda turn: turn.role)
    return Turn("system", system), *(Turn(role, "\n".join(turn.text for turn in run)) for role, run in runs)


def _meanwhile(situation: Situation) -> list[Message]:
    """What others have said since the message to be answered. A tiny model answers whatever comes last."""
    if situation.tiny:
        return []
    first = situation.latest[0]
    return [
        line
        for line in situation.recent
        if line.id > first.id and line.place == first.place and not situation.is_own(line)
    ]


def _history(situation: Situation, lines: Sequence[Message]) -> list[Turn]:
    """Turn the recent lines into turns.

    Each long pause is marked, or "tomorrow" in last week's lines would be read as tomorrow.
    """
    turns = []
    for before, line in zip([None, *lines], lines, strict=False):
        if before and not situation.tiny and (pause := _pause(situation, before, line)):
            turns.append(Turn("user", f"<notes>{pause}</notes>"))
        turns.append(_turn(situation, line, LINE_TOKENS))
    return turns


def _system(situation: Situation, briefings: Sequence[Briefing]) -> str:
    sections = [
        *(_plain(paragraph) for briefing in briefings for paragraph in briefing.standing),
        prompt("reply.company", tiny=situation.tiny, person=situation.person and _plain(situation.person)),
        prompt("reply.rules", tiny=situation.tiny, person=situation.latest[-1].speaker.name),
    ]
    if situation.summary:
        summary = _plain(clip(situation.summary.text, situation.budget.summary))
        until = situation.summary.until.astimezone(situation.zone)
        sections.append(prompt("reply.summary", text=summary, until=None if situation.tiny else until))
    return "\n\n".join(sections)


def _turn(situation: Situation, line: Message, budget: int) -> Turn:
    text = _plain(clip(line.text, budget))
    if situation.is_own(line):
        return Turn("assistant", text)
    about = _replying_to(situation, line)
    if situation.person and line.speaker.person:
        return Turn("user", f"{about} {text}".lstrip() if about else text)
    return Turn("user", f"{_plain(line.speaker.name)}{about and ' '}{about}: {quote(text)}")


def _replying_to(situation: Situation, line: Message) -> str:
    """Say which message a line replies to.

    Only what came through the gate is quoted, never the copy that a platform sends with a reply.
    """
    quoted = line.quoted and next((each for each in situation.in_view if each.id == line.quoted), None)
    if not quoted:
        return ""
    speaker = None if situation.is_own(quoted) else quoted.speaker.name
    return _plain(prompt("reply.replying_to", speaker=speaker, text=clip(quoted.text, _QUOTE_TOKENS)))


def _pause(situation: Situation, before: Message, after: Message) -> str | None:
    if after.said_at - before.said_at <= _LONG_PAUSE:
        return None
    return prompt("reply.pause", ended=situation.spell(before.said_at))


def _days_away(situation: Situation, earlier: Sequence[Message]) -> int:
    last = earlier[-1].said_at if earlier else situation.last_talked
    today = situation.latest[0].local_time(situation.zone).date()
    return (today - last.astimezone(situation.zone).date()).days if last else 0


def _plain(text: str) -> str:
    """Disarm any notes tag in a text. Nobody's words may open or close the notes."""
    return _OUR_MARKUP.sub("‹", text)
