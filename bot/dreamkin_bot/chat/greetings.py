"""A character's greeting, which is logged as the first turn of a conversation or a story."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo

from dreamkin_bot.config.settings import Settings
from dreamkin_bot.locales.catalogue import N_, _, set_line
from dreamkin_memory import (
    Connection,
    ItemId,
    Mind,
    NewMessage,
    Person,
    Place,
    Remark,
    Speaker,
    Trace,
    as_player,
    cast_of,
    consent_of,
    has_witnessed,
    keep_trace,
    log_message,
    post_notice,
    post_reply,
    zone_of,
)
from dreamkin_personality.character.macros import greeting, greetings_of
from dreamkin_personality.character.portrayal import invites_a_story
from dreamkin_personality.character.roster import Roster

STORY_OFFER = N_("{name} is written for role-play. /story new starts a story, with a memory of its own.")


@dataclass(frozen=True)
class Greeting:
    id: ItemId
    text: str


@dataclass(frozen=True)
class Greeter:
    """Words and logs the greetings for one person in one place."""

    settings: Settings
    roster: Roster
    place: Place
    person: Person
    now: datetime
    zone: tzinfo

    def choices(self, db: Connection, mind: Mind) -> Sequence[str]:
        """Word each of a character's greetings, the author's first choice first."""
        character, group = self.roster.get(mind.name), self.place.circle.person is None
        name = _("everyone") if group else as_player(db, self.place, self.person.id, self.person.name).name
        now = self.now.astimezone(zone_of(db, self.place.circle.id, self.zone))
        count = len(greetings_of(character, group=group))
        return [
            set_line(greeting(character, name, group=group, number=n, seed=mind.id, now=now))
            for n in range(count)
        ]

    def greet(self, db: Connection, mind: Mind, number: int = 0) -> Greeting | None:
        """Log one of a character's greetings, if it has any."""
        choices = self.choices(db, mind)
        if not (text := choices and choices[number % len(choices)]):
            return None
        # In a group it names nobody, and so needs nobody's consent.
        consent = consent_of(
            db, self.place.circle.person, self.place, must_ask=self.settings.privacy.must_ask
        )
        speaker, present = Speaker(mind.name, character=mind.character), (mind, *cast_of(db, self.place))
        message = log_message(
            db, self.place, NewMessage(speaker, str(text), self.now, present, consent=consent)
        )
        assert message is not None  # only a message with an outside id can be a repeat
        keep_trace(
            db, message, mind, Trace([], "none", 0, (Remark(_("A greeting, as its author wrote it.")),))
        )
        return Greeting(message, str(text))

    def greet_unmet(self, db: Connection, mind: Mind, *, send: bool) -> None:
        """Have an operator's own character greet someone who has written first, so that its scene is set."""
        character = self.roster.get(mind.name)
        if (
            character.greeting
            and self.roster.file_of(character)
            and (hello := self.greet_first(db, mind))
            and send
        ):
            post_reply(db, self.place.id, hello.id)
            if invites_a_story(character) and not self.place.story:
                post_notice(
                    db, self.place.id, _(STORY_OFFER, name=mind.name), {_("Start a story"): "story new"}
                )

    def greet_first(self, db: Connection, mind: Mind) -> Greeting | None:
        """Log a character's greeting, if it has never heard anything in this DM or this story."""
        private = self.place.circle.person or self.place.story
        return self.greet(db, mind) if private and not has_witnessed(db, mind) else None
