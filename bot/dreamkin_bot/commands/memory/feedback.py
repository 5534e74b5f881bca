"""`/feedback` and `/rules`: keep, reject or rewrite a reply, and teach a lesson by it."""

from dataclasses import dataclass
from typing import Self

from sqlalchemy import Connection

from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.listing import drop_vectors, one_line, show_item
from dreamkin_bot.commands.memory.finding import find_reply, require_text, rights_in
from dreamkin_bot.console import count
from dreamkin_bot.platforms.signatures import Ask, Option, Signature
from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.gate import LASTING, inner_gate
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.people import Person
from dreamkin_memory.log.places import Place
from dreamkin_memory.log.records import STANDING_AFTER, Consent, MemoryKind, Message
from dreamkin_memory.memories.lessons import LESSON_LIMIT, MOST_RULES, teach
from dreamkin_memory.memories.pinning import log_command_text, pin_exchange
from dreamkin_memory.memories.storing import CURRENT
from dreamkin_memory.privacy.erasure import erase, revise_message
from dreamkin_memory.privacy.rights import answered_by, may_erase
from dreamkin_memory.store.tables.conversations import messages
from dreamkin_memory.store.tables.knowledge import memories

_VERDICTS = ("keep", "reject", "rewrite", "lesson")
_ADMINS_ONLY = "In a group, only an admin can rewrite a reply or teach a lesson."
_LISTED = 20

REWRITE_LIMIT = 4000  # characters


def _feedback(call: Call) -> str | Answer:
    verdict, text = call.arguments.get("verdict", "").strip(), call.arguments.get("text", "").strip()
    if (verdict or text) and verdict.casefold() not in _VERDICTS:
        verdict, text = "lesson", f"{verdict} {text}".strip()
    with call.installation.store.reading() as db:
        mind, reply = find_reply(db, call)
        if not may_erase(db, rights_in(db, call), reply):
            raise RefusalError("That reply was to someone else, so only they or an admin can judge it.")
        feedback = ReplyFeedback.of(db, call.installation, call.person, call.place, mind, reply)
    if text and not call.admin:
        raise RefusalError(_ADMINS_ONLY)
    match verdict.casefold():
        case "keep":
            return feedback.keep(text)
        case "reject":
            return feedback.reject(text)
        case "rewrite" if text:
            return Answer(f"{feedback.rewrite(text)} What is the lesson?", [_lesson_button(reply)])
        case "lesson":
            return feedback.teach(text)
    return _offer(call, mind, reply)


def _offer(call: Call, mind: Mind, reply: Message) -> Answer:
    buttons = [_button("Keep", "keep", reply), _button("Reject", "reject", reply)]
    if call.admin:
        rewrite = Ask("text", f"What should {mind.name} have said?", reply.text[:REWRITE_LIMIT])
        buttons += [_button("Rewrite", "rewrite", reply, rewrite), _lesson_button(reply)]
    return Answer(f"{mind.name} said: “{one_line(reply.text, 100)}”", buttons)


def _button(label: str, verdict: str, reply: Message, ask: Ask | None = None) -> Button:
    return Button(label, "feedback", {"verdict": verdict, "reply": str(reply.id)}, ask)


def _lesson_button(reply: Message) -> Button:
    return _button("Teach a lesson", "lesson", reply, Ask("text", "The lesson, in your own words"))


def _rules(call: Call) -> str | Answer:
    lines: list[str] = []
    buttons: list[Button] = []
    with call.installation.store.reading() as db:
        for mind in call.cast:
            order = (memories.c.times.desc(), memories.c.id.desc())
            taught = inner_gate(mind).memories(
                db, CURRENT, memories.c.kind == MemoryKind.LESSON, order=order, limit=_LISTED
            )
            lines += [f"{mind.name} has been taught:"] if taught else []
            lines += [show_item(each, call.zone) for each in taught]
            buttons += [
                Button(f"Remove: {one_line(each.text, 12)}", "forget", {"items": str(each.id)})
                for each in taught
            ]
    if not lines:
        return "There are no lessons or standing rules here. Teach one with /feedback."
    return Answer("\n".join(lines), buttons[:25] if call.admin else ())


FEEDBACK = Command(
    Signature(
        "feedback",
        "Keep, reject or rewrite a reply, or teach a lesson by it",
        (
            Option("verdict", "What to do with the reply", _VERDICTS),
            Option("text", "The lesson, or the better reply"),
        ),
        on_message=True,
    ),
    _feedback,
)
RULES = Command(Signature("rules", "See or remove lessons and standing rules"), _rules)


@dataclass(frozen=True)
class ReplyFeedback:
    """A person before a reply that they may judge. Each verdict blocks, and says what it did."""

    installation: Installation
    person: Person
    place: Place
    mind: Mind
    reply: Message
    asked: list[Message]

    @classmethod
    def of(
        cls,
        db: Connection,
        installation: Installation,
        person: Person,
        place: Place,
        mind: Mind,
        reply: Message,
    ) -> Self:
        asked = inner_gate(mind).messages(db, messages.c.id.in_(answered_by(db, reply.id)), LASTING)
        return cls(installation, person, place, mind, reply, asked)

    def keep(self, lesson: str = "") -> str:
        if self.reply.consent is not Consent.GIVEN:
            raise RefusalError("That reply was to someone who has not agreed to be remembered.")
        taught = self.teach(lesson) if lesson else ""
        with self.installation.store.writing() as db:
            pin_exchange(db, self.mind, self.asked, self.reply)
        return f"{self.mind.name} will remember that answer as a good one. {taught}".strip()

    def reject(self, lesson: str = "") -> str:
        taught = self.teach(lesson) if lesson else ""
        with self.installation.store.writing() as db:
            erased = erase(db, [self.reply.id], self.installation.clock())
        drop_vectors(self.installation, erased.minds)
        return f"That reply is forgotten. {taught}".strip()

    def rewrite(self, text: str, lesson: str = "") -> str:
        text = require_text(text, REWRITE_LIMIT)
        taught = self.teach(lesson) if lesson else ""
        with self.installation.store.writing() as db:
            erased = revise_message(db, self.reply.id, text, self.installation.clock())
        drop_vectors(self.installation, erased.minds)
        return f"{self.mind.name} now remembers having said that. {taught}".strip()

    def teach(self, text: str) -> str:
        from dreamkin_memory.recall.search import similar_memories  # it brings in Qdrant, which is slow

        installation, mind, text = self.installation, self.mind, require_text(text, LESSON_LIMIT)
        near = similar_memories(installation.index, inner_gate(mind), text, limit=20)
        with installation.store.writing() as db:
            said = log_command_text(db, self.place, self.person, [mind], text, installation.clock())
            lesson = teach(db, mind, said, self.asked, {memory.id: cosine for memory, cosine in near})
            taught = inner_gate(mind).memories(db, CURRENT, memories.c.kind == MemoryKind.LESSON)
            if sum(each.standing for each in taught) > MOST_RULES:
                raise RefusalError(
                    f"{mind.name} has {MOST_RULES} standing rules already. Remove one with /rules."
                )
        if lesson.standing:
            return f"“{lesson.text}” is a standing rule for {mind.name} from now on. /rules can remove it."
        left = count(STANDING_AFTER - lesson.times, "more time")
        return (
            f"{mind.name} will recall “{lesson.text}” when it applies. "
            f"Given {left}, it becomes a standing rule."
        )
