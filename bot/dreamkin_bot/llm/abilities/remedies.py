"""Chooses what to change in a request that was refused, or whose answer was crowded out by reasoning."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dreamkin_bot.config.providers import THINKING_TOKENS, Abilities
from dreamkin_bot.llm.abilities.quirks import Kind, Quirk
from dreamkin_bot.llm.wire.answer import Answer
from dreamkin_bot.llm.wire.refusals import RefusedError
from dreamkin_bot.llm.wire.request_body import Body, cap_for, least_answer, size_for
from dreamkin_memory import Request, tokens

_ESSENTIAL = {
    "model",
    "messages",
    "tools",
    "tool_choice",
    "response_format",
    "max_tokens",
    "max_completion_tokens",
}
_IN_ANY_MESSAGE = {"role", "content", "tool_calls", "tool_call_id"}
_UNSUPPORTED = (
    r"(not|n't) (\w+ )?(support|permit|allow|accept|availab|enabled|implement)|unsupported|unavailable|"
    r"unknown|unrecogni[sz]ed|no endpoints|requires? --|must (be|alternate)|cannot|deprecated|only"
)
_BOTCHED = r"_failed\b|failed to (call|parse|generate|validate)|error parsing|validation failed|malformed"
_SPELLINGS = {  # by which a refusal may name a field
    "stream": r"stream(ing)?",
    "reasoning_effort": r"(reasoning.)?effort|thinking",
    "stop": r"stop(_sequences)?",
    **{f"{kind}_penalty": rf"({kind}_?)?penalty" for kind in ("frequency", "presence", "repetition")},
}
_ROLES = r"\broles?\b|(system|developer) (message|prompt|instruction)"
_CAP = r"max_(completion_|output_|new_)?tokens|output limit"


def remedy_for(
    refusal: RefusedError, request: Request, body: Body, abilities: Abilities, tried: Sequence[Quirk]
) -> Quirk | None:
    """Choose a change that has not been tried. Before a feature is given up in doubt, it is tried again."""
    if refusal.status in (401, 402, 408, 429) or refusal.is_filter:
        return None
    plain = refusal.says(_UNSUPPORTED) and not refusal.says(_BOTCHED)
    if refusal.status >= 500 and not (plain or refusal.says(_BOTCHED)):
        return None
    for quirk in _about_the_cap(refusal, request, abilities):
        if quirk not in tried:
            return quirk
    if refusal.is_overflow:
        return None
    for quirk in (*_about_a_field(refusal, body, abilities), *_about_a_feature(refusal, request, body)):
        if quirk not in tried:
            if plain or quirk.kind not in (Kind.NO_TOOLS, Kind.NO_FORCED_CALL, Kind.JSON_MODE):
                return quirk
            return (
                Quirk(quirk.kind, quirk.value, doubtful=True)
                if Quirk(Kind.AGAIN) in tried
                else Quirk(Kind.AGAIN, lasts=False)
            )
    return None


def room_to_think(request: Request, answer: Answer, abilities: Abilities) -> Quirk | None:
    """Give more tokens to an answer that was cut off long before it had used its own."""
    starved = answer.cut_off and tokens(answer.visible.text) < request.max_tokens / 2
    suspect = answer.reasoned or answer.wrote_unseen or not answer.visible.text or request.purpose != "reply"
    return _more_room(request, abilities) if starved and suspect else None


def shorter_answer(request: Request, abilities: Abilities, context: int) -> Quirk | None:
    """Ask for fewer tokens, if it is they and not the prompt that overflow `context`.

    A prompt's size is only an estimate, so when a cap that seems to fit is refused, reasoning gives way.
    """
    left, asked = context - size_for(request, abilities), cap_for(request, abilities)
    cap = left if left < asked else max(asked // 2, request.max_tokens)
    return Quirk(Kind.MAX_OUTPUT, cap, lasts=False) if least_answer(request) <= cap < asked else None


def _more_room(request: Request, abilities: Abilities) -> Quirk | None:
    more = min(4 * abilities.thinking_tokens or THINKING_TOKENS, 4 * THINKING_TOKENS)
    helps = cap_for(request, replace(abilities, thinking_tokens=more)) > cap_for(request, abilities)
    return Quirk(Kind.THINKS, more) if helps else None


def _about_the_cap(refusal: RefusedError, request: Request, abilities: Abilities) -> Iterator[Quirk]:
    if not refusal.says(_CAP) or refusal.says(r"context (length|size)|exceed context|`inputs`"):
        return
    lower = [number for number in refusal.numbers if 256 <= number < cap_for(request, abilities)]
    if refusal.says(r"was reached|budget_tokens|higher|too (low|small)|reasoning|thinking|at least"):
        yield from filter(None, [_more_room(request, abilities)])
    if lower and refusal.says(r"too large|at most|less than|maximum|range|exceed|<="):
        yield Quirk(Kind.MAX_OUTPUT, max(lower))
    elif refusal.says("max_completion_tokens"):
        other = "max_completion_tokens" if abilities.cap_field == "max_tokens" else "max_tokens"
        yield Quirk(Kind.CAP_FIELD, other)


def _about_a_field(refusal: RefusedError, body: Body, abilities: Abilities) -> Iterator[Quirk]:
    if "tools" in body and refusal.says(r"tools.*reasoning_effort") and abilities.thinks_with_tools:
        yield Quirk(Kind.NO_THOUGHT_WITH_TOOLS)
    if refusal.says(r"reasoning_content.*(passed back|missing|required)|missing.*reasoning_content"):
        yield Quirk(Kind.WANTS_REASONING_BACK, True)
        return
    if "response_format" in body and body.get("stream") and refusal.says(r"\bstream(ing)?\b"):
        yield Quirk(Kind.NO_STREAMED_JSON)
    echoed = {key for message in body["messages"] for key in message} - _IN_ANY_MESSAGE
    for name in (*sorted(body.keys() - _ESSENTIAL, key=len, reverse=True), *echoed, *abilities.cache_mark):
        if refusal.says(rf"\b({_SPELLINGS.get(name, re.escape(name))})\b") and (
            name != "stream" or refusal.says(_UNSUPPORTED)
        ):
            yield Quirk(Kind.OMITTED, name)


def _about_a_feature(refusal: RefusedError, request: Request, body: Body) -> Iterator[Quirk]:
    tools = refusal.says(r"tool|function|signature")
    if "tool_choice" in body and tools and refusal.says(r"tool.?choice|required|forc"):
        yield Quirk(Kind.NO_FORCED_CALL)
    if refusal.says(r"\b(system|developer)\b") and refusal.says(_ROLES) and not tools:
        yield Quirk(Kind.NO_SYSTEM_ROLE)
    if "tools" in body and (tools or (refusal.says(_ROLES) and any(turn.calls for turn in request.turns))):
        yield Quirk(Kind.NO_TOOLS)
    if "response_format" in body and refusal.says(r"response.?format|json|schema|grammar|structured"):
        yield Quirk(
            Kind.JSON_MODE, "object" if body["response_format"].get("type") == "json_schema" else "none"
        )
    if refusal.says(_ROLES):
        yield Quirk(Kind.NO_SYSTEM_ROLE)
