"""Has the model write one message, looking things up on the way if it wants to."""

import asyncio
import logging
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace

from dreamkin_bot.chat.reply.layout import lay_out
from dreamkin_bot.chat.reply.sentence_gate import SentenceGate, without_label
from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.chat.reply.tools.tool import Tool, ToolContext, use
from dreamkin_bot.chat.reply.window import last_that_fit, size_of
from dreamkin_bot.config.settings import ReplySettings
from dreamkin_bot.llm.model_client import ModelClient
from dreamkin_bot.platforms.events import Medium
from dreamkin_bot.prompts import prompt
from dreamkin_memory import (
    TEXT_LIMIT,
    Completion,
    Mind,
    ModelError,
    PromptTooLongError,
    Request,
    Turn,
    asks_to_remember,
    clip,
    tokens,
)

STEPS = 4  # model calls that may ask for tools, in one reply with all its revisions
CALLS = 8  # uses of a tool, likewise
_STREAMS = 2  # that may break off. A whole answer is then asked for, which the fallback model can give.
_MOST_HALVINGS = 3

logger = logging.getLogger(__name__)


@dataclass
class Writer:
    model: ModelClient
    settings: ReplySettings
    situation: Situation
    briefings: Sequence[Briefing]
    tools: Mapping[str, type[Tool]]
    tool_context: ToolContext
    picture: str | None = None  # of the latest message, as a data URL
    findings: list[Briefing] = field(default_factory=list)  # one for each use of a tool
    steps: int = 0
    prompt_tokens: int = 0
    halvings: int = 0  # of this reply's prompt, each time that it has been too long
    sentences: SentenceGate = field(default_factory=SentenceGate)  # is given the words as they come

    @property
    def given(self) -> list[Briefing]:
        """All that the model has been given so far, with what it has looked up."""
        return [*self.briefings, *self.findings]

    async def write(self, advice: Sequence[str] = (), *, look_first: bool = False) -> Completion:
        """Get one draft, running any tools that the model calls.

        `advice` goes last in the notes, as does whatever was looked up for an earlier draft.
        """
        earlier, exchange = list(self.findings), list[Turn]()
        while self.tools and self.steps < STEPS and len(self.findings) < CALLS:
            completion = await self._complete(
                earlier, advice, exchange, must_call=look_first and not self.findings
            )
            if not completion.calls:
                return completion
            self.steps += 1
            calls = completion.calls[: CALLS - len(self.findings)]
            exchange.append(Turn("assistant", completion.text, calls=calls, verbatim=completion.verbatim))
            for call in calls:
                found = await asyncio.to_thread(use, self.tools, call, self.tool_context)
                self.findings.append(found)
                exchange.append(Turn("tool", "\n".join(found.notes), answers=call.id))
        # Some providers refuse a history of calls when no tool is on offer, so the results go in as notes.
        return await self._complete(self.findings, advice, None)

    def request(self, findings: Sequence[Briefing], advice: Sequence[str] = ()) -> Request:
        looked_up = [note for found in findings for note in found.notes]
        if self.picture and self.situation.said.count(f"[{Medium.IMAGE}") > 1:
            advice = [prompt("reply.one_of_several_pictures"), *advice]
        last = Briefing(notes=[*([prompt("reply.looked_up"), *looked_up] if looked_up else []), *advice])
        situation, briefings = _shrunk(_cued(self.situation), self.briefings, self.halvings)
        turns = lay_out(situation, [*briefings, last])
        offered = sum(tool.offer().size for tool in self.tools.values())
        excess = offered + _size(turns) - situation.budget.prompt
        if excess > 0:
            held = sum(size_of(line.text) for line in situation.recent)
            recent = last_that_fit(situation.recent, len(situation.recent), max(held - excess, held // 2))
            turns = lay_out(replace(situation, recent=recent), [*briefings, last])
        turns = (*turns[:-1], replace(turns[-1], image=self.picture))
        temperature = self.settings.temperature
        temperature *= math.prod(briefing.temperature_factor for briefing in briefings)
        length = min(math.prod(briefing.length_factor for briefing in briefings), 1)
        return Request(
            "reply",
            turns,
            max_tokens=math.ceil(situation.budget.answer * length),
            temperature=round(min(temperature, _warmest(situation)), 2),
            circle=situation.place.circle.id,
            person=situation.latest[-1].speaker.person,
        )

    async def _complete(
        self,
        findings: Sequence[Briefing],
        advice: Sequence[str],
        exchange: Sequence[Turn] | None,
        *,
        must_call: bool = False,
    ) -> Completion:
        """Make one call, with a smaller prompt if it is too long.

        With an `exchange`, even an empty one, the tools are on offer.
        """
        model, streams = self.model, _STREAMS * self.sentences.live
        while True:
            request = self.request(findings, advice)
            if exchange or (exchange is not None and self.halvings < _MOST_HALVINGS):  # offers give way last
                offers = tuple(tool.offer() for tool in self.tools.values())
                request = replace(request, tools=offers, must_call=must_call)
            request = replace(request, turns=(*request.turns, *self._so_far(exchange or ())))
            try:
                completion = await (self._stream(request) if streams else model.complete(request))
            except PromptTooLongError as error:
                if self.halvings >= _MOST_HALVINGS:
                    raise
                self.halvings += 1
                logger.warning("One reply's prompt is halved. %s", error)
            except ModelError as error:
                if self.picture is None:
                    raise
                self.picture = None
                logger.warning("A reply is asked for again, with only its picture's description. %s", error)
            else:
                if completion is None:
                    streams -= 1
                    continue
                self.prompt_tokens = completion.tokens_read or _size(request.turns)
                return replace(completion, text=_unlabelled(completion.text, self.situation.gate.mind))

    def _so_far(self, exchange: Sequence[Turn]) -> Sequence[Turn]:
        """Give the turns after the latest message: calls of tools, and shown words to carry on from."""
        kept = self.sentences.kept
        if kept in " ".join(turn.text for turn in exchange if turn.calls):
            return exchange
        return *exchange, Turn("assistant", kept), Turn("user", self.situation.word("reply.go_on"))

    async def _stream(self, request: Request) -> Completion | None:
        """Make one call, and pass its words on as they come. None if it breaks off after some have."""
        completion, begun = None, False
        try:
            async with aclosing(self.model.stream(request)) as pieces:
                async for piece in pieces:
                    if isinstance(piece, Completion):
                        completion = piece
                    else:
                        begun = True
                        self.sentences.take(piece)
        except ModelError as error:
            if not begun:
                raise
            logger.warning("A reply broke off, and is asked for again. %s", error)
        finally:
            self.sentences.end_draft(completion.text if completion else None)
        return completion


def _cued(situation: Situation) -> Situation:
    """Where a character writes first, all that was said is past, and a cue stands for the latest message."""
    if not situation.unprompted:
        return situation
    said = sorted(situation.in_view, key=lambda line: (line.said_at, line.id))
    text, after = prompt("loose_ends.write_first", person=situation.person), max(line.id for line in said)
    cue = replace(situation.latest[-1], id=after, text=text, said_at=situation.now, quoted=None)
    return replace(situation, recent=said, latest=[cue])


def _warmest(situation: Situation) -> float:
    """Give the highest temperature that suits this reply."""
    usual, for_facts = situation.budget.warmest, situation.budget.warmest_for_facts
    asked = for_facts < usual and any(asks_to_remember(line.text) for line in situation.latest)
    return for_facts if asked else usual


def _size(turns: Sequence[Turn]) -> int:
    return sum(tokens(turn.text) for turn in turns)


def _shrunk(
    situation: Situation, briefings: Sequence[Briefing], halvings: int
) -> tuple[Situation, Sequence[Briefing]]:
    """The conversation gives way first. From the second halving on, so do the character and its notes."""
    if not halvings:
        return situation, briefings
    budget, share = situation.budget, 2**halvings
    held = sum(tokens(line.text) + 4 for line in situation.recent)
    situation = replace(
        situation,
        recent=last_that_fit(situation.recent, budget.recent_count, min(budget.recent // share, held // 2)),
        budget=replace(
            budget,
            latest=budget.latest // share,
            summary=budget.summary // share,
            answer=min(budget.answer, 1600 // share),
        ),
    )
    if halvings == 1:
        return situation, briefings
    return situation, [
        replace(
            briefing,
            standing=[clip(text, max(2 * tokens(text) // share, 40)) for text in briefing.standing],
            notes=briefing.notes[: 16 // share],
            opening=[clip(text, max(2 * tokens(text) // share, 40)) for text in briefing.opening],
            at_depth=briefing.at_depth[: 16 // share],
        )
        for briefing in briefings
    ]


def _unlabelled(text: str, mind: Mind) -> str:
    """Strip a name or quotation marks from around a draft.

    Models copy the form in which they see others' lines, with their own name in front, or in quotes. In a
    story, quotation marks tell speech from narration, so they go only from around an *action*.
    """
    quoted = r'\A"(\*[^"]+)"\Z' if mind.story else r'\A"([^"]+)"\Z'
    return re.sub(quoted, r"\1", without_label(text, mind.name))[: TEXT_LIMIT - 1]
