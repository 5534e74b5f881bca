"""What a model has turned out to need, beyond its profile. Each lesson lasts an hour, and is then tested."""

import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Any

from dreamkin_bot.config.providers import Abilities
from dreamkin_bot.locales.catalogue import N_, _
from dreamkin_memory import Clock

RETRIED_AFTER = timedelta(hours=1)
_STRIKES = 3  # calls in a row, before a fault that may pass is taken to last

logger = logging.getLogger(__name__)


class Kind(StrEnum):
    AGAIN = "again"  # nothing is changed
    CONTEXT = "context"
    MAX_OUTPUT = "max_output"
    THINKS = "thinking_tokens"
    CAP_FIELD = "cap_field"
    OMITTED = "omitted"
    JSON_MODE = "json_mode"
    NO_STREAMED_JSON = "streams_json"
    NO_TOOLS = "tools"
    NO_FORCED_CALL = "forced_call"
    NO_THOUGHT_WITH_TOOLS = "thinks_with_tools"
    NO_SYSTEM_ROLE = "system_role"
    IN_THOUGHT = "in_thought"
    WANTS_REASONING_BACK = "wants_reasoning_back"


_SENTENCES = {
    Kind.CONTEXT: N_("has a context of {value} tokens, so prompts are fitted to that"),
    Kind.MAX_OUTPUT: N_("writes at most {value} tokens"),
    Kind.THINKS: N_("reasons first, so it is given {value} more tokens"),
    Kind.CAP_FIELD: N_("wants its limit given as {value}"),
    Kind.OMITTED: N_("refuses {value}, so that is left out"),
    Kind.JSON_MODE: N_("refuses a JSON mode, so json_mode is “{value}”"),
    Kind.NO_STREAMED_JSON: N_("cannot stream JSON"),
    Kind.NO_TOOLS: N_("cannot use tools, so it looks nothing up and sets no reminders itself"),
    Kind.NO_FORCED_CALL: N_("cannot be made to call a tool"),
    Kind.NO_THOUGHT_WITH_TOOLS: N_("takes tools only with reasoning_effort “none”"),
    Kind.NO_SYSTEM_ROLE: N_("takes no system role, so that text goes into the first message"),
    Kind.IN_THOUGHT: N_("does not mark where its reasoning begins, so its text is held until that ends"),
    Kind.WANTS_REASONING_BACK: N_("wants reasoning_content on each of its earlier messages"),
}


@dataclass(frozen=True)
class Quirk:
    """A change to the field of `Abilities` that its kind names."""

    kind: Kind
    value: int | str | bool = False
    doubtful: bool = field(default=False, compare=False)  # the fault may have been a passing one
    lasts: bool = field(default=True, compare=False)  # or else it is for one request, and is not learnt

    @property
    def key(self) -> str:
        return f"{self.kind} {self.value}" if self.kind is Kind.OMITTED else self.kind.value

    def describe(self, model: str) -> str:
        return _("The model {model} {quirk}.", model=model, quirk=_(_SENTENCES[self.kind], value=self.value))


def adapted(abilities: Abilities, quirks: Iterable[Quirk]) -> Abilities:
    for quirk in quirks:
        value: Any = abilities.omitted | {quirk.value} if quirk.kind is Kind.OMITTED else quirk.value
        if quirk.kind is not Kind.AGAIN:
            abilities = replace(abilities, **{quirk.kind.value: value})
    return abilities


@dataclass
class Quirks:
    """One model's, in this process. `record` keeps each for `doctor` and `/admin health`."""

    model: str
    clock: Clock = lambda: datetime.now(UTC)
    record: Callable[[Quirk], Awaitable[None]] | None = None
    _learnt: dict[str, tuple[Quirk, datetime]] = field(default_factory=dict)
    _strikes: Counter[Kind] = field(default_factory=Counter)

    def current(self) -> list[Quirk]:
        return [quirk for quirk, at in list(self._learnt.values()) if self.clock() - at < RETRIED_AFTER]

    async def learn(self, quirk: Quirk) -> None:
        known = quirk in self.current()
        if not known or quirk.kind is Kind.IN_THOUGHT:  # to test that one would be to show its reasoning
            self._learnt[quirk.key] = quirk, self.clock()
        if not known:
            logger.warning("%s", quirk.describe(self.model))
            if self.record:
                await self.record(quirk)

    async def confirm(self, tried: Iterable[Quirk]) -> None:
        """Learn the changes with which a call has succeeded."""
        for quirk in {each.key: each for each in tried if each.lasts}.values():
            self._strikes[quirk.kind] += quirk.doubtful
            if not quirk.doubtful or self._strikes[quirk.kind] >= _STRIKES:
                await self.learn(quirk)

    def worked(self, kind: Kind) -> None:
        self._strikes.pop(kind, None)
