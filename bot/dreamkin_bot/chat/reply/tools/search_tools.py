"""The tools that read: memory and the log, the graph, the speaker, the books and the present."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta

from pydantic import Field

from dreamkin_bot.chat.reply.briefings.lore_and_books import find_passages
from dreamkin_bot.chat.reply.briefings.recalled import outdated, word_item
from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.chat.reply.tools.tool import Tool, ToolContext
from dreamkin_bot.prompts import prompt
from dreamkin_memory import (
    RELEVANCE_FLOOR,
    Correction,
    Memory,
    Message,
    QueryContext,
    Recollection,
    Role,
    Source,
    cast_of,
    entity_profile,
    find_connection,
    latest_messages,
    memories_from,
    name_key,
    tokens,
)

_RESULT_TOKENS = 500
_SHOWN = 8
_SIFTED = 300  # how many messages a search with no query looks back over


class Search(Tool):
    """Search your memories and everything said before, by meaning."""

    called = "search"

    query: str = ""
    person: str | None = Field(None, description="Only what this person said")
    since: date | None = Field(None, description="YYYY-MM-DD")
    until: date | None = Field(None, description="YYYY-MM-DD")

    def run(self, context: ToolContext) -> Briefing:
        situation = context.situation
        in_view = {line.id for line in situation.in_view}

        def wanted(item: Message | Memory) -> bool:
            day = item.said_at.astimezone(situation.zone).date()
            teller = name_key(item.speaker.name if isinstance(item, Message) else item.told_by or "")
            by_them = not self.person or name_key(self.person) in (teller, *teller.split())
            return by_them and item.id not in in_view and (self.since or day) <= day <= (self.until or day)

        if not self.query:
            latest = list(filter(wanted, self._latest(context)))
            return _listed(context, latest[:_SHOWN])
        asking = QueryContext(
            now=situation.now.astimezone(situation.zone), asker=situation.latest[-1].speaker.person
        )
        found = context.memory.recall(
            situation.gate,
            self.query,
            limit=_SHOWN,
            floor=RELEVANCE_FLOOR / 2,
            context=asking,
            wanted=wanted,
        )
        return _results(situation, found)

    def _latest(self, context: ToolContext) -> list[Message]:
        day_after = None
        if self.until and 1900 <= self.until.year <= 2200:
            day_after = datetime.combine(self.until + timedelta(days=1), time(), context.situation.zone)
        with context.memory.store.reading() as db:
            return latest_messages(
                db, context.situation.gate, _SIFTED, said_before=day_after, lasting=True, by_time=True
            )


class LookUp(Tool):
    """Read all that you know of one person, place or thing."""

    called = "look_up"

    name: str = Field(min_length=1)

    def run(self, context: ToolContext) -> Briefing:
        with context.memory.store.reading() as db:
            dossier = entity_profile(db, context.situation.gate, self.name)
        if dossier is None:  # it may have been talked of and not yet dreamt
            return Briefing(notes=[prompt("tool_results.unknown_name")])
        weightiest = sorted(dossier.memories, key=lambda each: (each.active, each.significance), reverse=True)
        return _listed(context, weightiest)


class TraceConnection(Tool):
    """Trace how two people, places or things are connected."""

    called = "connection"

    one: str = Field(min_length=1)
    other: str = Field(min_length=1)

    def run(self, context: ToolContext) -> Briefing:
        with context.memory.store.reading() as db:
            chain = find_connection(db, context.situation.gate, self.one, self.other)
        return _listed(context, chain)


class AboutSpeaker(Tool):
    """Recall what you know from the person you are answering."""

    called = "about_speaker"

    def run(self, context: ToolContext) -> Briefing:
        # By id, so that a borrowed name brings nobody else's memories.
        person = context.situation.latest[-1].speaker.person
        with context.memory.store.reading() as db:
            found = memories_from(db, context.situation.gate, person, 30)
        return _listed(context, found)


class SearchBooks(Tool):
    """Search the books on your shelf."""

    called = "search_books"

    query: str = Field(min_length=1)

    def run(self, context: ToolContext) -> Briefing:
        found = find_passages(context.memory, context.situation, self.query, limit=3, asked=True)
        return found if found.notes else Briefing(notes=[prompt("tool_results.nothing")])


class Present(Tool):
    """See the date, the time and who is here."""

    called = "present"

    def run(self, context: ToolContext) -> Briefing:
        situation = context.situation
        with context.memory.store.reading() as db:
            cast = [mind.name for mind in cast_of(db, situation.place)]
        people = {line.speaker.name for line in situation.in_view if line.speaker.person}
        return Briefing(
            notes=[
                prompt(
                    "tool_results.present",
                    now=situation.spell(situation.now),
                    zone=situation.zone,
                    private=situation.person,
                    characters=cast,
                    people=sorted(people),
                )
            ]
        )


def _listed(context: ToolContext, items: Sequence[Message | Memory]) -> Briefing:
    """Word some items as a tool's result.

    A memory is dated only if it has sources: one from the character's author was never said.
    """
    with context.memory.store.reading() as db:
        behind = context.situation.gate.sources(db, [item.id for item in items if isinstance(item, Memory)])
    return _results(
        context.situation, [Recollection(item, tuple(behind.get(item.id, ())), 0) for item in items]
    )


def _results(situation: Situation, found: Sequence[Recollection]) -> Briefing:
    notes: list[str] = []
    sources: list[Source] = []
    for each in found:
        if isinstance(each.item, Memory) and each.item.corrected is Correction.WRONG:
            continue
        if tokens("".join(notes)) > _RESULT_TOKENS:
            notes.append(prompt("tool_results.more", number=len(found) - len(notes)))
            break
        line, shown = word_item(situation, each, None, blur=False)  # what is looked up comes back whole
        if isinstance(each.item, Memory) and each.item.superseded_by:
            line = f"{outdated(each.item).capitalize()}. {line}"
        notes.append(f"- {line}")
        sources += [Source(item, Role.RECALLED) for item in shown]
    return Briefing(notes=notes or [prompt("tool_results.nothing")], sources=sources)
