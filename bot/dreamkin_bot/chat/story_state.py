"""Keeps each mind's present state of its story up with the lines that it has witnessed."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from dreamkin_bot.chat.reply.window import LINE_TOKENS, last_that_fit
from dreamkin_bot.llm.models import Models
from dreamkin_bot.prompts import prompt
from dreamkin_memory import (
    ChatModel,
    EntryKind,
    KnownState,
    Mind,
    ModelError,
    Place,
    PresentState,
    Request,
    Scope,
    StaleSourceError,
    Store,
    Turn,
    ask_for,
    clip,
    is_aside,
    read_entries,
    read_state,
    save_state,
)

EVERY = 8  # lines; those since are in view, and carry the state on meanwhile
MOST_LINES = 60
_MOST_ITEMS, _ITEM_TOKENS = 16, 50

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class StateKeeper:
    store: Store
    models: Models

    async def catch_up(self, cast: Sequence[Mind], place: Place, *, least: int = EVERY) -> None:
        """Update the state of each mind that is `least` lines behind. Those that know the same share a call.

        If the model fails, or cannot judge, the state stays as it was.
        """
        alike: dict[object, list[tuple[Mind, KnownState]]] = defaultdict(list)
        for mind in cast:
            known = await self.store.read_briefly(read_state, mind, MOST_LINES)
            if len(known.since) >= least:
                alike[known.state.model_dump_json(), tuple(known.since)].append((mind, known))
        try:
            for group in alike.values():
                model = await self.store.read_briefly(self.models.chosen, group[0][0], place)
                if model.profile.can_judge:
                    with suppress(StaleSourceError):  # a line was erased meanwhile
                        await self._update(group, place, model)
        except ModelError as error:
            logger.warning("The state of a story will be updated after a later reply. %s", error)

    async def _update(self, group: Sequence[tuple[Mind, KnownState]], place: Place, model: ChatModel) -> None:
        first, known = group[0]
        if await self.store.read_briefly(read_state, first, MOST_LINES) != known:
            return
        lines = last_that_fit(known.since, MOST_LINES, model.profile.context // 2) or known.since[-1:]
        told = [
            (line.speaker.name, clip(line.text, LINE_TOKENS)) for line in lines if not is_aside(line.text)
        ]
        named = await self.store.read_briefly(read_entries, place, EntryKind.PLAYER)
        players, earlier = [each.speaker.name for each in named], known.state.model_dump_json()
        turns = (
            Turn("system", prompt("story_state.system")),
            Turn("user", prompt("story_state.user", players=players, earlier=earlier, lines=told)),
        )
        answer, _ = await ask_for(
            PresentState, model, Request("summary", turns, 900, 0.1, circle=first.circle)
        )
        for mind, its in group:
            store = self.store.within(Scope.mind(mind.id))
            await store.write(save_state, mind, its.stored, lines, within_limits(answer) or its.state)


def within_limits(state: PresentState) -> PresentState:
    """Cut a state down to what every prompt can carry."""

    def short(text: str) -> str:
        return clip(" ".join(text.split()), _ITEM_TOKENS)

    return PresentState.model_validate(
        {
            key: short(value)
            if isinstance(value, str)
            else [short(each) for each in value if each.strip()][:_MOST_ITEMS]
            for key, value in state
        }
    )
