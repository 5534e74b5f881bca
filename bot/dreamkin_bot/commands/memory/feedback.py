"""`/feedback` and `/rules`: keep, reject or rewrite a reply, and teach a lesson by it."""

from dataclasses import dataclass
from typing import Self

from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.listing import one_line, show_item
from dreamkin_bot.commands.memory.finding import find_reply, require_text, rights_in
from dreamkin_bot.locales.catalogue import N_, _, ngettext
from dreamkin_bot.platforms.signatures import Ask, Option, Signature
from dreamkin_memory import (
    LESSON_LIMIT,
    MOST_RULES,
    STANDING_AFTER,
    Clock,
    Connection,
    Consent,
    MemoryService,
    Message,
    Mind,
    Person,
    Place,
    answered_by,
    erase,
    inner_gate,
    lessons_of,
    log_command_text,
    may_erase,
    messages_among,
    pin_exchange,
    revise_message,
    teach,
)

_VERDICTS = ("keep", "reject", "rewrite", "lesson")
_ADMINS_ONLY = N_("In a group, only an admin can rewrite a reply or teach a lesson.")
_LISTED = 20

REWRITE_LIMIT = 4000  # characters


def _feedback(call: Call) -> str | Answer:
    verdict, text = call.arguments.get("verdict", "").strip(), call.arguments.get("text", "").strip()
    if (verdict or text) and verdict.casefold() not in _VERDICTS:
        verdict, text = "lesson", f"{verdict} {text}".strip()
    with call.store.reading() as db:
        mind, reply = find_reply(db, call)
        if not may_erase(db, rights_in(db, call), reply):
            raise RefusalError(_("That reply was to someone else, so only they or an admin can judge it."))
        feedback = ReplyFeedback.of(db, call.memory, call.clock, call.person, call.place, mind, reply)
    if text and not call.admin:
        raise RefusalError(_(_ADMINS_ONLY))
    match verdict.casefold():
        case "keep":
            return feedback.keep(text)
        case "reject":
            return feedback.reject(text)
        case "rewrite" if text:
            return Answer(
                _("{rewrite} What is the lesson?", rewrite=feedback.rewrite(text)), [_lesson_button(reply)]
            )
        case "lesson":
            return feedback.teach(text)
    return _offer(call, mind, reply)


def _offer(call: Call, mind: Mind, reply: Message) -> Answer:
    buttons = [_button(_("Keep"), "keep", reply), _button(_("Reject"), "reject", reply)]
    if call.admin:
        rewrite = Ask(
            "text", _("What should {character} have said?", character=mind.name), reply.text[:REWRITE_LIMIT]
        )
        buttons += [_button(_("Rewrite"), "rewrite", reply, rewrite), _lesson_button(reply)]
    return Answer(
        _("{character} said: “{text}”", character=mind.name, text=one_line(reply.text, 100)), buttons
    )


def _button(label: str, verdict: str, reply: Message, ask: Ask | None = None) -> Button:
    return Button(label, "feedback", {"verdict": verdict, "reply": str(reply.id)}, ask)


def _lesson_button(reply: Message) -> Button:
    return _button(_("Teach a lesson"), "lesson", reply, Ask("text", _("The lesson, in your own words")))


def _rules(call: Call) -> str | Answer:
    lines: list[str] = []
    buttons: list[Button] = []
    with call.store.reading() as db:
        for mind in call.cast:
            taught = lessons_of(db, inner_gate(mind), _LISTED)
            lines += [_("{character} has been taught:", character=mind.name)] if taught else []
            lines += [show_item(each, call.zone) for each in taught]
            buttons += [
                Button(_("Remove: {text}", text=one_line(each.text, 12)), "forget", {"items": str(each.id)})
                for each in taught
            ]
    if not lines:
        return _("There are no lessons or standing rules here. Teach one with /feedback.")
    return Answer("\n".join(lines), buttons[:25] if call.admin else ())


FEEDBACK = Command(
    Signature(
        "feedback",
        N_("Keep, reject or rewrite a reply, or teach a lesson by it"),
        (
            Option("verdict", N_("What to do with the reply"), _VERDICTS),
            Option("text", N_("The lesson, or the better reply")),
        ),
        on_message=True,
    ),
    _feedback,
)
RULES = Command(Signature("rules", N_("See or remove lessons and standing rules")), _rules)


@dataclass(frozen=True)
class ReplyFeedback:
    """A person before a reply that they may judge. Each verdict blocks, and says what it did."""

    memory: MemoryService
    clock: Clock
    person: Person
    place: Place
    mind: Mind
    reply: Message
    asked: list[Message]

    @classmethod
    def of(
        cls,
        db: Connection,
        memory: MemoryService,
        clock: Clock,
        person: Person,
        place: Place,
        mind: Mind,
        reply: Message,
    ) -> Self:
        asked = messages_among(db, inner_gate(mind), answered_by(db, reply.id), lasting=True)
        return cls(memory, clock, person, place, mind, reply, asked)

    def keep(self, lesson: str = "") -> str:
        if self.reply.consent is not Consent.GIVEN:
            raise RefusalError(_("That reply was to someone who has not agreed to be remembered."))
        taught = self.teach(lesson) if lesson else ""
        with self.memory.store.writing() as db:
            pin_exchange(db, self.mind, self.asked, self.reply)
        return _(
            "{character} will remember that answer as a good one. {taught}",
            character=self.mind.name,
            taught=taught,
        ).strip()

    def reject(self, lesson: str = "") -> str:
        taught = self.teach(lesson) if lesson else ""
        with self.memory.store.writing() as db:
            erase(db, [self.reply.id], self.clock())
        return _("That reply is forgotten. {taught}", taught=taught).strip()

    def rewrite(self, text: str, lesson: str = "") -> str:
        text = require_text(text, REWRITE_LIMIT)
        taught = self.teach(lesson) if lesson else ""
        with self.memory.store.writing() as db:
            revise_message(db, self.reply.id, text, self.clock())
        return _(
            "{character} now remembers having said that. {taught}", character=self.mind.name, taught=taught
        ).strip()

    def teach(self, text: str) -> str:
        mind, text = self.mind, require_text(text, LESSON_LIMIT)
        near = self.memory.similar_memories(inner_gate(mind), text, limit=20)
        with self.memory.store.writing() as db:
            said = log_command_text(db, self.place, self.person, [mind], text, self.clock())
            lesson = teach(db, mind, said, self.asked, {memory.id: cosine for memory, cosine in near})
            taught = lessons_of(db, inner_gate(mind))
            if sum(each.standing for each in taught) > MOST_RULES:
                raise RefusalError(
                    _(
                        "{character} has {most_rules} standing rules already. Remove one with /rules.",
                        character=mind.name,
                        most_rules=MOST_RULES,
                    )
                )
        if lesson.standing:
            return _(
                "“{text}” is a standing rule for {character} from now on. /rules can remove it.",
                text=lesson.text,
                character=mind.name,
            )
        left = ngettext("{n} more time", "{n} more times", STANDING_AFTER - lesson.times)
        return _(
            "{character} will recall “{text}” when it applies. Given {left}, it becomes a standing rule.",
            character=mind.name,
            text=lesson.text,
            left=left,
        )
