"""The tools that read: memory and the log, the graph, the speaker, the books and the present."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta

from pydantic import Field

from dreamkin_bot.chat.reply.briefings.lore_and_books import passages
from dreamkin_bot.chat.reply.briefings.recalled import outdated, word_item
from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_bot.chat.reply.tools.tool import Tool
from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.base.text import quote, tokens
from dreamkin_memory.gate import LASTING
from dreamkin_memory.log.derivation import Role, Source
from dreamkin_memory.log.people import name_key
from dreamkin_memory.log.places import cast_of
from dreamkin_memory.log.records import Memory, Message
from dreamkin_memory.memories.graph import entity_profile, find_connection
from dreamkin_memory.memories.storing import ACTIVE
from dreamkin_memory.recall.query import QueryContext
from dreamkin_memory.recall.search import RELEVANCE_FLOOR, Recollection, recall
from dreamkin_memory.store.tables.conversations import derivations, messages
from dreamkin_memory.store.tables.knowledge import memories

NOTHING = "Nothing found."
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

    def run(self, installation: Installation, situation: Situation) -> Briefing:
        in_view = {line.id for line in situation.in_view}

        def wanted(item: Message | Memory) -> bool:
            day = item.said_at.astimezone(situation.zone).date()
            teller = name_key(item.speaker.name if isinstance(item, Message) else item.told_by or "")
            by_them = not self.person or name_key(self.person) in (teller, *teller.split())
            return by_them and item.id not in in_view and (self.since or day) <= day <= (self.until or day)

        if not self.query:
            latest = list(filter(wanted, self._latest(installation, situation)))
            return _listed(installation, situation, latest[:_SHOWN])
        context = QueryContext(
            now=situation.now.astimezone(situation.zone), asker=situation.latest[-1].speaker.person
        )
        found = recall(
            installation.index,
            situation.gate,
            self.query,
            limit=_SHOWN,
            floor=RELEVANCE_FLOOR / 2,
            context=context,
            wanted=wanted,
        )
        return _results(situation, found)

    def _latest(self, installation: Installation, situation: Situation) -> list[Message]:
        conditions = [LASTING]
        if self.until and 1900 <= self.until.year <= 2200:
            day_after = datetime.combine(self.until + timedelta(days=1), time(), situation.zone)
            conditions.append(messages.c.said_at < day_after)
        with installation.store.reading() as db:
            return situation.gate.messages(db, *conditions, order=[messages.c.said_at.desc()], limit=_SIFTED)


class LookUp(Tool):
    """Read all that you know of one person, place or thing."""

    called = "look_up"

    name: str = Field(min_length=1)

    def run(self, installation: Installation, situation: Situation) -> Briefing:
        with installation.store.reading() as db:
            dossier = entity_profile(db, situation.gate, self.name)
        if dossier is None:  # it may have been talked of and not yet dreamt
            return Briefing(notes=["There is no record under that name. Try search."])
        weightiest = sorted(dossier.memories, key=lambda each: (each.active, each.significance), reverse=True)
        return _listed(installation, situation, weightiest)


class Connection(Tool):
    """Trace how two people, places or things are connected."""

    called = "connection"

    one: str = Field(min_length=1)
    other: str = Field(min_length=1)

    def run(self, installation: Installation, situation: Situation) -> Briefing:
        with installation.store.reading() as db:
            chain = find_connection(db, situation.gate, self.one, self.other)
        return _listed(installation, situation, chain)


class AboutSpeaker(Tool):
    """Recall what you know from the person you are answering."""

    called = "about_speaker"

    def run(self, installation: Installation, situation: Situation) -> Briefing:
        person = situation.latest[-1].speaker.person  # by id: a borrowed name brings nobody else's memories
        theirs = derivations.join(messages, messages.c.id == derivations.c.source_id).select()
        told = theirs.with_only_columns(derivations.c.derived_id).where(messages.c.person_id == (person or 0))
        order = [memories.c.significance.desc(), memories.c.said_at.desc()]
        with installation.store.reading() as db:
            found = situation.gate.memories(db, ACTIVE, memories.c.id.in_(told), order=order, limit=30)
        return _listed(installation, situation, found)


class SearchBooks(Tool):
    """Search the books on your shelf."""

    called = "search_books"

    query: str = Field(min_length=1)

    def run(self, installation: Installation, situation: Situation) -> Briefing:
        found = passages(installation, situation, self.query, limit=3, asked=True)
        return found if found.notes else Briefing(notes=[NOTHING])


class Present(Tool):
    """See the date, the time and who is here."""

    called = "present"

    def run(self, installation: Installation, situation: Situation) -> Briefing:
        with installation.store.reading() as db:
            cast = [mind.name for mind in cast_of(db, situation.place)]
        people = {line.speaker.name for line in situation.in_view if line.speaker.person}
        return Briefing(
            notes=[
                f"It is {situation.spell(situation.now)} ({situation.zone}).",
                f"This is {'a private chat' if situation.person else 'a group'}.",
                f"Characters present: {', '.join(cast)}.",
                f"People who have spoken lately: {', '.join(map(quote, sorted(people)))}.",
            ]
        )


def _listed(installation: Installation, situation: Situation, items: Sequence[Message | Memory]) -> Briefing:
    """A memory is dated only if it has sources: a seeded one was never said."""
    with installation.store.reading() as db:
        behind = situation.gate.sources(db, [item.id for item in items if isinstance(item, Memory)])
    return _results(situation, [Recollection(item, tuple(behind.get(item.id, ())), 0) for item in items])


def _results(situation: Situation, found: Sequence[Recollection]) -> Briefing:
    notes: list[str] = []
    sources: list[Source] = []
    for each in found:
        if tokens("".join(notes)) > _RESULT_TOKENS:
            notes.append(f"There are {len(found) - len(notes)} more. Search to narrow them down.")
            break
        line, shown = word_item(situation, each, None, blur=False)  # what is looked up comes back whole
        if isinstance(each.item, Memory) and each.item.superseded_by:
            line = f"{outdated(each.item).capitalize()}. {line}"
        notes.append(f"- {line}")
        sources += [Source(item, Role.RECALLED) for item in shown]
    return Briefing(notes=notes or [NOTHING], sources=sources)
