"""Lays out what a character is given to answer from: the stable parts first, so that providers cache them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import groupby

from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.chat.reply.window import LINE_TOKENS
from dreamkin_memory import Message, Speaker, Turn, asks_to_remember, clip, quote

_OUR_MARKUP = re.compile(r"<(?=\s*+/?\s*+notes\b)", re.IGNORECASE)
_QUOTE_TOKENS = 40
_LONG_PAUSE = timedelta(hours=6)


def lay_out(situation: Situation, briefings: Sequence[Briefing]) -> tuple[Turn, ...]:
    arrange = _notes_in_system if situation.tiny else _notes_by_message
    system, turns, latest = arrange(_carrying_on(situation), briefings)
    if turns and turns[0].role == "assistant":  # some chat templates insist that the user speaks first
        turns.insert(0, Turn("user", "…"))
    runs = groupby([*turns, Turn("user", latest)], lambda turn: turn.role)
    return Turn("system", system), *(Turn(role, "\n".join(turn.text for turn in run)) for role, run in runs)


def _notes_by_message(situation: Situation, briefings: Sequence[Briefing]) -> tuple[str, list[Turn], str]:
    """Return the system message, the earlier turns, and the last one, which holds all that changes."""
    directions, meanwhile = _directions(briefings), _meanwhile(situation)
    earlier = [line for line in situation.recent if line not in meanwhile]
    latest = situation.word(
        "reply.latest",
        now=situation.spell(situation.now),
        pause=_pause(situation, earlier[-1], situation.latest[0]) if earlier else None,
        away=_days_away(situation, earlier),
        answering=_plain(situation.latest[-1].speaker.name) if meanwhile else None,
        notes=list(map(_plain, _notes(briefings))),
        message=_latest(situation, meanwhile),
    )
    if closing := [*(text for depth, text in directions if not depth), *_last_words(briefings)]:
        latest += "\n\n" + situation.word("reply.directions", texts=closing)
    return _system(situation, briefings), _history(situation, earlier, directions), latest


def _notes_in_system(situation: Situation, briefings: Sequence[Briefing]) -> tuple[str, list[Turn], str]:
    """The same for a model that answers whatever comes last, and copies whatever stands beside that."""
    closing = [*(text for _, text in _directions(briefings)), *_last_words(briefings)]
    system = "\n".join([_system(situation, briefings), "", *_notes(briefings), *closing]).strip()
    latest = _latest(situation, [])
    if situation.person and asks_to_remember(latest):  # or it takes "my" for its own, and makes it up
        latest = situation.word("reply.question", person=_plain(situation.person), message=latest)
    return system, _history(situation, situation.recent, []), latest


def _notes(briefings: Sequence[Briefing]) -> list[str]:
    return [note for briefing in briefings for note in briefing.notes if note]


def _directions(briefings: Sequence[Briefing]) -> list[tuple[int, str]]:
    return [(depth, _plain(text)) for briefing in briefings for depth, text in briefing.at_depth]


def _last_words(briefings: Sequence[Briefing]) -> list[str]:
    directed = any(briefing.at_depth for briefing in briefings)
    return [briefing.last_word for briefing in briefings if directed and briefing.last_word]


def _latest(situation: Situation, meanwhile: Sequence[Message]) -> str:
    share = max(situation.budget.latest // len(situation.latest), 20)
    return "\n".join(
        _turn(situation, line, LINE_TOKENS if line in meanwhile else share).text
        for line in sorted([*situation.latest, *meanwhile], key=lambda line: line.id)
    )


def _carrying_on(situation: Situation) -> Situation:
    """Where a character owes an answer to its own reply, put that among the earlier lines to go on from."""
    own = [line for line in situation.latest if situation.is_own(line)]
    if not own:
        return situation
    done = [line for line in situation.latest if line.id <= own[-1].id]
    more = replace(own[-1], speaker=Speaker(""), text=situation.word("reply.go_on"), quoted=None)
    return replace(
        situation,
        recent=sorted([*situation.recent, *done], key=lambda line: (line.said_at, line.id)),
        latest=situation.latest[len(done) :] or [more],
    )


def _meanwhile(situation: Situation) -> list[Message]:
    """What others have said since the message to be answered."""
    first = situation.latest[0]
    return [
        line
        for line in situation.recent
        if line.id > first.id and line.place == first.place and not situation.is_own(line)
    ]


def _history(
    situation: Situation, lines: Sequence[Message], directions: Sequence[tuple[int, str]]
) -> list[Turn]:
    """Turn the recent lines into turns, with each direction at its depth.

    Each long pause is marked, or "tomorrow" in last week's lines would be read as tomorrow.
    """
    turns = []

    def directed(at: int) -> list[Turn]:
        texts = [text for depth, text in directions if depth and max(len(lines) + 1 - depth, 0) == at]
        return [Turn("user", situation.word("reply.directions", texts=texts))] if texts else []

    for at, (before, line) in enumerate(zip([None, *lines], lines, strict=False)):
        turns += directed(at)
        if before and (pause := _pause(situation, before, line)):
            turns.append(Turn("user", f"<notes>{pause}</notes>"))
        turns.append(_turn(situation, line, LINE_TOKENS))
    return [*turns, *directed(len(lines))]


def _system(situation: Situation, briefings: Sequence[Briefing]) -> str:
    own_style = any(briefing.own_style for briefing in briefings)
    answered = situation.user or situation.latest[-1].speaker.name  # a roll of the dice is no player
    sections = [
        *(_plain(paragraph) for briefing in briefings for paragraph in briefing.opening),
        *(_plain(paragraph) for briefing in briefings for paragraph in briefing.standing),
        situation.word("reply.company", person=situation.person and _plain(situation.person)),
        situation.word("reply.rules", person=answered, own_style=own_style),
    ]
    if situation.summary:
        summary = _plain(clip(situation.summary.text, situation.budget.summary))
        until = situation.summary.until.astimezone(situation.zone)
        sections.append(situation.word("reply.summary", text=summary, until=until))
    return "\n\n".join(sections)


def _turn(situation: Situation, line: Message, budget: int) -> Turn:
    text = _plain(clip(line.text, budget))
    if situation.is_own(line):
        return Turn("assistant", text)
    about = _replying_to(situation, line)
    theirs = line.speaker.person and (not line.story or line.speaker.name == situation.person)
    if (situation.person and theirs) or not line.speaker.name:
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
    return _plain(situation.word("reply.replying_to", speaker=speaker, text=clip(quoted.text, _QUOTE_TOKENS)))


def _pause(situation: Situation, before: Message, after: Message) -> str | None:
    if after.said_at - before.said_at <= _LONG_PAUSE:
        return None
    return situation.word("reply.pause", ended=situation.spell(before.said_at))


def _days_away(situation: Situation, earlier: Sequence[Message]) -> int:
    last = situation.last_spoken_in(earlier)
    today = situation.latest[0].local_time(situation.zone).date()
    return (today - last.astimezone(situation.zone).date()).days if last else 0


def _plain(text: str) -> str:
    """Disarm any notes tag in a text. Nobody's words may open or close the notes."""
    return _OUR_MARKUP.sub("‹", text)
