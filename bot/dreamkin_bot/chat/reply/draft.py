"""Makes one character's reply: the situation, what each part of its mind adds, the writing and the review."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from sqlalchemy import Connection

from dreamkin_bot.chat.reply.briefings.conduct import conduct
from dreamkin_bot.chat.reply.briefings.follow_up import follow_up
from dreamkin_bot.chat.reply.briefings.identity import in_present_voice, persona
from dreamkin_bot.chat.reply.briefings.known import knowledge
from dreamkin_bot.chat.reply.briefings.lore_and_books import lore_and_habits, reading
from dreamkin_bot.chat.reply.briefings.recalled import recollection
from dreamkin_bot.chat.reply.retry_draft import write_with_care
from dreamkin_bot.chat.reply.situation import Briefing, Situation, read_situation
from dreamkin_bot.chat.reply.tools.actions import GiveCrisisContacts, SetReminder, TakeNote
from dreamkin_bot.chat.reply.tools.lookups import AboutSpeaker, LookUp, Present, Search, SearchBooks
from dreamkin_bot.chat.reply.tools.tool import Tool
from dreamkin_bot.chat.reply.window import size_of
from dreamkin_bot.chat.reply.writer import Writer
from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.base.types import ItemId
from dreamkin_memory.log.derivation import Role, Source
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.places import Place
from dreamkin_memory.log.records import Consent
from dreamkin_memory.memories.traces import Trace
from dreamkin_memory.recall.library import library_of
from dreamkin_personality.character.definition import Character


@dataclass(frozen=True)
class Draft:
    """A reply that has passed review, and is yet to be committed."""

    text: str
    trace: Trace
    consent: Consent  # a reply lasts only if all that it answers does
    briefings: Sequence[Briefing]
    overfills: bool  # the window, so that a summary is due


@dataclass(frozen=True)
class _AtHand:
    """All that one transaction gives, with no search."""

    situation: Situation
    character: Character
    has_books: bool
    persona: Briefing
    conduct: Briefing
    knowledge: Callable[[], Briefing]
    follow_up: Briefing


async def draft_reply(
    installation: Installation, mind: Mind, place: Place, waiting: Sequence[ItemId]
) -> Draft:
    care = place.care or installation.roster.get(mind.name).care or installation.settings.reply.care
    prepare = partial(writer_for, installation, mind, place, waiting, with_tools=care != "quick")
    writer = await asyncio.wrap_future(installation.drafting.submit(prepare))
    accepted, situation = await write_with_care(writer, care), writer.situation
    briefings = [*writer.briefings, *writer.findings]
    trace = Trace(
        sources=_sources(situation, briefings),
        model=accepted.model,
        prompt_tokens=writer.prompt_tokens,
        remarks=(*(remark for briefing in briefings for remark in briefing.remarks), *accepted.remarks),
    )
    lasting = all(line.consent is Consent.GIVEN for line in situation.latest)
    consent = Consent.GIVEN if lasting else Consent.WITHHELD
    return Draft(accepted.text, trace, consent, briefings, overfills=size_of(accepted.text) > situation.room)


def writer_for(
    installation: Installation, mind: Mind, place: Place, waiting: Sequence[ItemId], *, with_tools: bool
) -> Writer:
    """A small model is offered no tools: their descriptions alone would double its prompt. This blocks."""
    read = installation.store.briefly(_read_at_hand, installation, mind, place, waiting)
    situation, at_hand = read.situation, [read.persona, read.conduct, read.knowledge(), read.follow_up]
    briefings = [  # these embed and search, which can take long, so no transaction waits for them
        lore_and_habits(installation, situation, read.character),
        *at_hand,
        recollection(installation, situation, at_hand),
        *([reading(installation, situation)] if read.has_books else []),
    ]
    offered = with_tools and not situation.small_model
    tools = tools_for(read.character, has_books=read.has_books) if offered else {}
    return Writer(installation, situation, briefings, tools)


def _read_at_hand(
    db: Connection, installation: Installation, mind: Mind, place: Place, waiting: Sequence[ItemId]
) -> _AtHand:
    grown = installation.personas.read(db, mind, installation.roster.get(mind.name))
    situation = read_situation(db, installation, mind, place, waiting)
    situation = in_present_voice(db, installation, situation, grown.persona)
    return _AtHand(
        situation,
        grown.persona.character,
        has_books=library_of(db, mind.character) is not None,
        persona=persona(db, installation, situation, grown),
        conduct=conduct(db, installation, situation),
        knowledge=knowledge(db, installation, situation),
        follow_up=follow_up(db, installation, situation),
    )


def _sources(situation: Situation, briefings: Sequence[Briefing]) -> list[Source]:
    return [
        *(Source(line, Role.ANSWERED) for line in situation.latest),
        *(Source(line, Role.RECENT) for line in situation.recent),
        *([Source(situation.summary, Role.SUMMARY)] if situation.summary else []),
        *(source for briefing in briefings for source in briefing.sources),
    ]


def tools_for(character: Character, *, has_books: bool) -> dict[str, type[Tool]]:
    """Only those that can be of use, since every offer is paid for in every prompt."""
    offered: list[type[Tool]] = [
        Search,
        LookUp,
        Connection,
        AboutSpeaker,
        Present,
        SetReminder,
        GiveCrisisContacts,
    ]
    if not character.curated:
        offered.append(TakeNote)
    if has_books:
        offered.append(SearchBooks)
    return {tool.called: tool for tool in offered}
