"""What a reply is about, and the form in which each part of a mind adds to its prompt."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo

from dreamkin_bot.chat.reply.window import Budget, last_that_fit, room_after
from dreamkin_bot.prompts import prompt
from dreamkin_memory import (
    Connection,
    Gate,
    ItemId,
    Message,
    Mind,
    PersonId,
    Place,
    SendAs,
    Source,
    StaleSourceError,
    Summary,
    count_heard,
    end_of_history,
    get_person,
    latest_messages,
    messages_among,
    open_gate,
    read_window,
    spell_date,
    unsummarised,
)

_QUOTED = 2  # old messages brought back into view because they are being replied to
_PASSED_OVER = 12
_LEAD_IN = 6  # lines of imported history that a new conversation carries on from


@dataclass(frozen=True)
class Situation:
    """The conversation as one character has it before it. All of it came through the gate, and fits."""

    gate: Gate
    place: Place
    person: str | None  # whose DM this is, or none in a group
    summary: Summary | None
    recent: Sequence[Message]
    latest: Sequence[Message]  # the messages to be answered
    now: datetime
    zone: tzinfo
    budget: Budget
    tiny: bool  # which prompts it gets: their wording, their layout and their review
    unprompted: bool = False  # the character writes first, and `latest` was answered long ago
    retired: tuple[str, ...] = ()  # phrases that the character no longer uses
    last_talked: datetime | None = None  # if none of that talk is in view
    room: int = 0  # tokens; a longer reply overfills the window
    earlier: int = 0  # about how many messages have scrolled out of view
    user: str | None = None  # whom {{user}} means, if not `person`
    players: Mapping[str, str] = field(default_factory=dict)  # in a story: the description of each
    variables: dict[str, str] = field(default_factory=dict)  # that the macros of this prompt have set

    def word(self, part: str, /, **values: object) -> str:
        """Render a part of the prompt, in the wording for this story and this model."""
        return prompt.within(self.gate.mind.story, tiny=self.tiny)(part, **values)

    @property
    def in_view(self) -> list[Message]:
        return [*self.recent, *self.latest]

    @property
    def said(self) -> str:
        """All that is to be answered."""
        return "\n".join(line.text for line in self.latest)

    @property
    def last_spoken(self) -> datetime | None:
        """When a person last spoke, apart from what is to be answered."""
        return self.last_spoken_in(self.in_view if self.unprompted else self.recent)

    def last_spoken_in(self, lines: Sequence[Message]) -> datetime | None:
        """Only people count, since a reminder or a check-in that went unanswered is no talk."""
        times = [self.last_talked, *(line.said_at for line in lines if line.speaker.person)]
        return max(filter(None, times), default=None)

    def is_own(self, line: Message) -> bool:
        return line.speaker.character == self.gate.mind.character

    def spell(self, time: datetime) -> str:
        local = time.astimezone(self.zone)
        return f"{local:%A} {spell_date(local)}, {local:%H:%M}"


@dataclass(frozen=True)
class Briefing:
    """One part's share of a prompt. Each part keeps within its own budget."""

    standing: Sequence[str] = ()  # paragraphs of the system prompt; they change seldom, so they are cached
    notes: Sequence[str] = ()  # lines for this reply alone
    sources: Sequence[Source] = ()  # every item that either draws on, for `/why` and for erasure
    remarks: Sequence[str] = ()  # for `/why`, quoting nobody
    tool: str | None = None  # whose result this is
    send_as: SendAs | None = None
    asked_if_human: bool = False  # so the draft is checked for its answer
    asked: str = ""  # of that tool
    temperature_factor: float = 1.0
    length_factor: float = 1.0
    on_reply: Callable[[Connection, ItemId, str], None] | None = None  # commits with the reply's id and text
    opening: Sequence[str] = ()  # paragraphs that come before all that is standing
    at_depth: Sequence[tuple[int, str]] = ()  # directions, each with how many messages follow it
    last_word: str = ""  # follows all directions
    own_style: bool = False  # an author has said how replies are to be written, so we do not

    @property
    def texts(self) -> list[str]:
        return [*self.opening, *self.standing, *self.notes, *(text for _, text in self.at_depth)]


def read_situation(
    db: Connection,
    mind: Mind,
    place: Place,
    waiting: Sequence[ItemId],
    budget: Budget,
    now: datetime,
    zone: tzinfo,
    *,
    tiny: bool,
) -> Situation:
    """Read, through the gate, the conversation that one character is to answer."""
    gate = open_gate(db, mind)
    latest = messages_among(db, gate, waiting)
    if not latest:
        raise StaleSourceError
    # Messages that came later and are owed an answer are left for the next reply.
    window = read_window(db, gate, place, budget.lines_read, owed=False)
    earlier = [] if window.summary else end_of_history(db, gate, place, _LEAD_IN)
    summary = gate.summary(db, earlier[0].place) if earlier else window.summary
    before = [line for line in (*earlier, *window.lines) if line.id not in waiting]
    recent = last_that_fit(before, budget.recent_count, budget.recent)
    if window.summary:  # it leaves out whoever has not agreed to be remembered, so their lines stay in view
        passed_over = unsummarised(db, gate, place, window.summary, _PASSED_OVER)
        recent = [*last_that_fit(passed_over, _PASSED_OVER, budget.recent // 4), *recent]
    quoted = {line.quoted for line in latest if line.quoted} - {line.id for line in (*recent, *latest)}
    out_of_view = messages_among(db, gate, quoted)[:_QUOTED]
    person = get_person(db, place.circle.person) if place.circle.person else None
    talk_in_view = any(line.speaker.person for line in recent)
    return Situation(
        gate=gate,
        place=place,
        person=person.name if person else None,
        summary=summary if summary and summary.text else None,  # a tiny model's may hold nothing
        recent=[*out_of_view, *recent],
        latest=latest,
        now=now,
        zone=(person.zone if person else None) or zone,
        budget=budget,
        tiny=tiny,
        last_talked=_last_talked(db, gate, latest[0], person.id) if person and not talk_in_view else None,
        earlier=count_heard(db, mind, summary.through) if summary else 0,
        room=room_after([*window.lines, *latest], budget),
    )


def _last_talked(db: Connection, gate: Gate, first: Message, person: PersonId) -> datetime | None:
    before = latest_messages(
        db, gate, 1, circle=first.circle, person=person, said_before=first.said_at, by_time=True
    )
    return before[0].said_at if before else None
