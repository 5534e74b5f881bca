"""Step 3. Drafts one character's reply: reads the situation, gathers the briefings, and has it written."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, nullcontext
from contextvars import copy_context
from dataclasses import dataclass, replace
from datetime import tzinfo
from functools import partial
from itertools import islice

from dreamkin_bot.chat.media import holds
from dreamkin_bot.chat.reply.briefings.card import instructions
from dreamkin_bot.chat.reply.briefings.client_prompt import client_prompt
from dreamkin_bot.chat.reply.briefings.conduct import conduct
from dreamkin_bot.chat.reply.briefings.follow_up import follow_up
from dreamkin_bot.chat.reply.briefings.identity import in_present_voice, persona
from dreamkin_bot.chat.reply.briefings.known import knowledge
from dreamkin_bot.chat.reply.briefings.lore_and_books import book_passages, lore_and_habits
from dreamkin_bot.chat.reply.briefings.moment import moment
from dreamkin_bot.chat.reply.briefings.recalled import recollection
from dreamkin_bot.chat.reply.briefings.reply_form import reply_form
from dreamkin_bot.chat.reply.briefings.story import story_briefings, with_players
from dreamkin_bot.chat.reply.content_filter import past_the_filter
from dreamkin_bot.chat.reply.retry_draft import Accepted, write_until_accepted
from dreamkin_bot.chat.reply.situation import Briefing, Situation, read_situation
from dreamkin_bot.chat.reply.tools.actions import GiveCrisisContacts, TakeNote
from dreamkin_bot.chat.reply.tools.reminder_tools import (
    CancelReminder,
    ListReminders,
    SetReminder,
    reminders_in_view,
)
from dreamkin_bot.chat.reply.tools.search_tools import (
    AboutSpeaker,
    LookUp,
    Present,
    Search,
    SearchBooks,
    TraceConnection,
)
from dreamkin_bot.chat.reply.tools.story_tools import story_tools
from dreamkin_bot.chat.reply.tools.tool import Tool, ToolContext
from dreamkin_bot.chat.reply.window import Budget, budget_for, fit_rest, size_of
from dreamkin_bot.chat.reply.writer import Writer
from dreamkin_bot.config.settings import Settings
from dreamkin_bot.llm.model_client import ModelClient
from dreamkin_bot.llm.models import Models
from dreamkin_bot.locales.catalogue import _
from dreamkin_bot.platforms.events import Medium
from dreamkin_memory import (
    Care,
    Clock,
    Connection,
    Consent,
    ItemId,
    Lookup,
    MemoryService,
    Mind,
    Place,
    Remark,
    RemarkKind,
    Role,
    SendAs,
    Source,
    Trace,
    inner_gate,
    library_of,
    picture_among,
    tokens,
    wants_whole,
)
from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.roster import Roster
from dreamkin_personality.growth.persona import Persona
from dreamkin_personality.growth.step_history import Personas

_THREADS = 8  # most of them only wait, for the embedder or the database


@dataclass(frozen=True)
class Draft:
    """A reply that has passed review, and is yet to be committed."""

    text: str
    trace: Trace
    consent: Consent  # a reply lasts only if all that it answers does
    briefings: Sequence[Briefing]
    overfills: bool  # the window, so that a summary is due
    passed: bool = True  # or else no draft did, and this is a set line
    send_as: SendAs | None = None
    reacts_to: str | None = None  # the outside id of the message that a reaction would go on


@dataclass(frozen=True)
class _AtHand:
    """All that one transaction gives, with no search."""

    situation: Situation
    grown: Persona
    has_books: bool
    model: ModelClient
    form: Briefing
    picture: str | None
    persona: Briefing
    conduct: Briefing
    rest: Callable[[], list[Briefing]]  # it may embed, so it is called outside the transaction
    tools: Mapping[str, type[Tool]]
    blur: bool  # old memories lose their details


class Drafter:
    """Turns the messages that a character owes an answer into a draft that has passed review."""

    def __init__(
        self,
        settings: Settings,
        memory: MemoryService,
        models: Models,
        roster: Roster,
        clock: Clock,
        zone: tzinfo,
    ) -> None:
        self._settings, self._memory, self.models, self._roster = settings, memory, models, roster
        self._clock, self._zone = clock, zone
        self._personas = Personas(settings.growth)
        # Threads of its own, so that no command or finished reply waits behind a queue of prompts.
        self._threads = ThreadPoolExecutor(_THREADS, "drafting")

    @property
    def budget(self) -> Budget:
        return budget_for(self._settings, self.models.chat.profile)

    async def start(self) -> None:
        """Load the chat model off the event loop, if that has not been done."""
        await asyncio.to_thread(self.models.chat.start)

    async def draft(
        self,
        mind: Mind,
        place: Place,
        waiting: Sequence[ItemId],
        attend: Callable[[Writer, Care], AbstractAsyncContextManager[None]] = lambda *_: nullcontext(),
        *,
        unprompted: bool = False,
    ) -> Draft:
        """Gather a prompt, and have a reply written and reviewed.

        `attend` is entered once recall is done, and lasts while the model writes. If the character writes
        `unprompted`, `waiting` is the person's last message, however old.
        """
        self._roster.require_sound(mind.name)
        character = self._roster.get(mind.name)
        care = place.care or character.care or self._settings.reply.care
        await self.models.prepare(mind, place)
        prepare = partial(
            self.writer_for,
            mind,
            place,
            waiting,
            with_tools=care != "quick" and not unprompted,
            unprompted=unprompted,
        )
        writer = await asyncio.wrap_future(self._threads.submit(copy_context().run, prepare))
        async with attend(writer, care):
            accepted = await past_the_filter(
                writer, partial(write_until_accepted, writer, care, character, self.models)
            )
        situation, briefings = writer.situation, writer.given
        trace = Trace(
            sources_of(writer),
            accepted.model,
            writer.prompt_tokens,
            _remarks(briefings, accepted),
            [
                Lookup(each.tool, each.asked, [source.item.id for source in each.sources])
                for each in writer.findings
                if each.tool
            ],
        )
        lasting = all(line.consent is Consent.GIVEN for line in situation.latest)
        consent = Consent.GIVEN if lasting else Consent.WITHHELD
        send_as = next((each.send_as for each in briefings if each.send_as), None)
        reacting = send_as is SendAs.TEXTING and not unprompted
        return Draft(
            accepted.text,
            trace,
            consent,
            briefings,
            overfills=size_of(accepted.text) > situation.room,
            passed=accepted.passed,
            send_as=send_as,
            reacts_to=situation.latest[-1].outside_id if reacting else None,
        )

    def writer_for(
        self,
        mind: Mind,
        place: Place,
        waiting: Sequence[ItemId],
        *,
        with_tools: bool,
        unprompted: bool = False,
    ) -> Writer:
        """Gather all that goes into a prompt. This blocks."""
        settings, memory = self._settings, self._memory
        read = memory.store.briefly(self._read_at_hand, mind, place, waiting, unprompted)
        situation, character = read.situation, read.grown.character
        # The rest embed and search, which can take long, so no transaction waits for them.
        at_hand = [read.conduct, *read.rest()]
        lore, more_lore = lore_and_habits(
            memory,
            self._fitted(situation, [read.persona, *at_hand]),
            character,
            self._roster.lore_of(mind.name, place.server),
        )
        briefings = [
            lore,
            client_prompt(situation),
            read.persona,
            more_lore,
            *at_hand,
            recollection(
                memory,
                self._fitted(situation, [lore, read.persona, more_lore, *at_hand]),
                at_hand,
                cooldown_days=settings.recall.cooldown_days,
                blur=read.blur,
            ),
            *([book_passages(memory, situation)] if read.has_books else []),
            read.form,
        ]
        tools = dict(islice(read.tools.items(), situation.budget.tool_count if with_tools else 0))
        context = ToolContext(memory, situation, settings.safety, self._zone)
        return Writer(read.model, settings.reply, situation, briefings, tools, context, read.picture)

    def _fitted(self, situation: Situation, so_far: Sequence[Briefing]) -> Situation:
        """Share what is left of a prompt between lore and recall."""
        if not situation.budget.takes_spare_room:
            return situation
        texts = [text for each in so_far for text in each.texts]
        used = sum(map(tokens, [*texts, *(line.text for line in situation.in_view)]))
        budget = fit_rest(self._settings, situation.budget, used, whole=wants_whole(situation.said))
        return replace(situation, budget=budget)

    def read_situation(
        self, db: Connection, mind: Mind, place: Place, waiting: Sequence[ItemId]
    ) -> Situation:
        profile = self.models.chosen(db, mind, place).profile
        return read_situation(
            db,
            mind,
            place,
            waiting,
            budget_for(self._settings, profile, mind.story),
            self._clock(),
            self._zone,
            tiny=profile.tiny,
        )

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _read_at_hand(
        self, db: Connection, mind: Mind, place: Place, waiting: Sequence[ItemId], unprompted: bool
    ) -> _AtHand:
        grown = self._personas.read(db, mind, self._roster.get(mind.name))
        model, situation = self.models.chosen(db, mind, place), self.read_situation(db, mind, place, waiting)
        if unprompted:  # no platform has been asked about their groups, so it draws on none
            situation = replace(situation, gate=inner_gate(mind), unprompted=True)
        situation = in_present_voice(db, self._memory.store, situation, grown.persona)
        shown = holds(situation.said, Medium.IMAGE) and self._settings.can_see(model.settings)
        card, has_books = grown.persona.character, library_of(db, mind.character) is not None
        if mind.story:
            situation = with_players(db, situation)
        identity = persona(db, self._settings.growth, situation, grown)
        if mind.story:
            rest, tools = story_briefings(db, self._memory, situation, card), story_tools(has_books=has_books)
        else:
            has_reminders = bool(situation.budget.tool_count and reminders_in_view(db, situation))
            rest = self._real_life(db, situation, grown.persona, has_reminders=has_reminders)
            tools = tools_for(card, has_books=has_books, has_reminders=has_reminders)
        return _AtHand(
            situation,
            grown.persona,
            has_books=has_books,
            model=model,
            form=reply_form(db, self._settings, situation, card),
            picture=picture_among(db, [line.id for line in situation.latest]) if shown else None,
            persona=identity,
            conduct=conduct(db, self._settings.safety, situation),
            rest=rest,
            tools=tools,
            blur=self._settings.dream.blur and not mind.story,
        )

    def _real_life(
        self, db: Connection, situation: Situation, grown: Persona, *, has_reminders: bool
    ) -> Callable[[], list[Briefing]]:
        known, due = knowledge(db, self._memory, situation), follow_up(db, situation, self._zone)
        return lambda: [
            instructions(situation, grown.character),
            moment(self._memory.embedder, situation, grown),
            known(),
            Briefing(standing=[situation.word("reply.has_reminders")] if has_reminders else []),
            due,
        ]


def _remarks(briefings: Sequence[Briefing], accepted: Accepted) -> tuple[Remark, ...]:
    remarks = []
    for briefing in briefings:
        remarks += (
            [Remark(_("Used {tool}.", tool=_(briefing.tool)), RemarkKind.LOOKUP)] if briefing.tool else []
        )
        remarks += map(Remark, briefing.remarks)
    return (*remarks, *(Remark(text, RemarkKind.REVIEW) for text in accepted.remarks))


def sources_of(writer: Writer) -> list[Source]:
    situation, briefings = writer.situation, writer.given
    return [
        *(Source(line, Role.RECENT if situation.unprompted else Role.ANSWERED) for line in situation.latest),
        *(Source(line, Role.RECENT) for line in situation.recent),
        *([Source(situation.summary, Role.SUMMARY)] if situation.summary else []),
        *sorted(
            (each for briefing in briefings for each in briefing.sources),
            key=lambda each: each.role is Role.CORE,
        ),
    ]


def tools_for(character: Character, *, has_books: bool, has_reminders: bool = False) -> dict[str, type[Tool]]:
    """Choose the tools to offer.

    Only those that can be of use, since every offer is paid for in every prompt.
    """
    offered: list[type[Tool]] = [
        Search,
        LookUp,
        TraceConnection,
        AboutSpeaker,
        Present,
        SetReminder,
        GiveCrisisContacts,
    ]
    if not character.curated:
        offered.append(TakeNote)
    if has_reminders:
        offered += [ListReminders, CancelReminder]
    if has_books:
        offered.append(SearchBooks)
    return {tool.called: tool for tool in offered}
