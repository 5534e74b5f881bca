"""`/feedback` and `/rules`: keep, reject or rewrite a reply, and teach a lesson by it."""

from dataclasses import dataclass

from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.listing import label_of, one_line, show_item
from dreamkin_bot.commands.memory.erasure_preview import describe_outcome, pinned_losses
from dreamkin_bot.commands.memory.finding import GONE, find_reply, require_text, rights_in
from dreamkin_bot.commands.memory.teaching import Teacher
from dreamkin_bot.locales.catalogue import N_, _, translated
from dreamkin_bot.platforms.signatures import Ask, Option, Signature
from dreamkin_memory import (
    Connection,
    Consent,
    Message,
    Mind,
    answered_by,
    discard_reply,
    inner_gate,
    lessons_of,
    may_erase,
    messages_among,
    pin_exchange,
    revise_message,
)

_VERDICTS = ("keep", "reject", "rewrite", "lesson")
_ADMINS_ONLY = N_("In a group, only an admin can rewrite a reply or teach a lesson.")
_LISTED = 20

REWRITE_LIMIT = 4000  # characters


async def _feedback(call: Call) -> str | Answer:
    if "taught" in call.arguments:
        return await call.store.write(_overrule, call)
    verdict, text = call.arguments.get("verdict", "").strip(), call.arguments.get("text", "").strip()
    runs_on = text[:1].islower() and "reply" not in call.arguments  # as in "Keep your answers short"
    if (verdict == "Keep" and runs_on) or ((verdict or text) and verdict.casefold() not in _VERDICTS):
        verdict, text = "lesson", f"{verdict} {text}".strip()
    feedback = await call.store.read(_judged, call)
    if text and not call.admin:
        raise RefusalError(_(_ADMINS_ONLY))
    match verdict.casefold():
        case "keep" if runs_on:
            return _which_lesson(feedback.reply, verdict, text)
        case "keep":
            return await feedback.keep(text)
        case "reject":
            return await feedback.reject(text)
        case "rewrite" if text:
            rewritten = await feedback.rewrite(text)
            return Answer(
                _("{rewrite} What is the lesson?", rewrite=rewritten.text), [_lesson_button(feedback.reply)]
            )
        case "lesson":
            return await feedback.teacher.teach(text)
    return _offer(call, feedback.teacher.mind, feedback.reply)


def _judged(db: Connection, call: Call) -> "ReplyFeedback":
    mind, reply = find_reply(db, call)
    if not may_erase(db, rights_in(db, call), reply):
        raise RefusalError(_("That reply was to someone else, so only they or an admin can judge it."))
    return ReplyFeedback(_teacher(call, mind, occasion_of(db, mind, reply)), reply)


def _overrule(db: Connection, call: Call) -> Answer:
    given = call.arguments
    mind = next((each for each in call.cast if str(each.id) == given["mind"]), None)
    if mind is None or not call.admin:
        raise RefusalError(_(_ADMINS_ONLY) if mind else _(GONE))
    return _teacher(call, mind, []).overrule(db, given)


def _teacher(call: Call, mind: Mind, occasion: list[Message]) -> Teacher:
    return Teacher(call.memory, call.models.review, call.clock, call.person, call.place, mind, occasion)


def occasion_of(db: Connection, mind: Mind, reply: Message) -> list[Message]:
    return messages_among(db, inner_gate(mind), answered_by(db, reply.id), lasting=True)


def _offer(call: Call, mind: Mind, reply: Message) -> Answer:
    buttons = [_button(_("Keep"), "keep", reply), _button(_("Reject and erase it"), "reject", reply)]
    if call.admin:
        rewrite = Ask(
            "text", _("What should {character} have said?", character=mind.name), reply.text[:REWRITE_LIMIT]
        )
        buttons += [
            _button(_("Erase its words and rewrite"), "rewrite", reply, rewrite),
            _lesson_button(reply),
        ]
    return Answer(
        _("{character} said: “{text}”", character=mind.name, text=one_line(reply.text, 100)), buttons
    )


def _which_lesson(reply: Message, verdict: str, text: str) -> Answer:
    whole, this = f"{verdict} {text}", {"reply": str(reply.id)}
    readings = {
        _("Teach “{text}”", text=label_of(whole, 40)): {"verdict": "lesson", "text": whole},
        _("Keep the reply, teach “{text}”", text=label_of(text, 40)): {"verdict": "keep", "text": text},
    }
    return Answer(
        _("Is “{word}” part of the lesson?", word=verdict),
        [Button(label, "feedback", this | reading) for label, reading in readings.items()],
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
                Button(_("Erase: {text}", text=label_of(each.text, 48)), "forget", {"items": str(each.id)})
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
    keeps_words=True,
)
RULES = Command(Signature("rules", N_("See or remove lessons and standing rules")), _rules)


@dataclass(frozen=True)
class ReplyFeedback:
    """What a person can do with a reply that they may judge. Each verdict may carry a lesson."""

    teacher: Teacher
    reply: Message

    async def keep(self, lesson: str = "") -> Answer:
        if self.reply.consent is not Consent.GIVEN:
            raise RefusalError(_("That reply was to someone who has not agreed to be remembered."))
        taught, teacher = await self._teach(lesson), self.teacher
        await teacher.memory.store.write(pin_exchange, teacher.mind, teacher.occasion, self.reply, translated)
        return _after(
            _("{character} will remember that answer as a good one.", character=teacher.mind.name), taught
        )

    async def reject(self, lesson: str = "") -> Answer:
        taught = await self._teach(lesson)
        erased = await self.teacher.memory.store.write(discard_reply, self.reply.id, self.teacher.clock())
        also = [describe_outcome(erased)] if len(erased.kinds) > 1 else []
        return _after(" ".join([_("That reply is forgotten."), *also]), taught)

    async def rewrite(self, text: str, lesson: str = "") -> Answer:
        text = require_text(text, REWRITE_LIMIT)
        taught, teacher = await self._teach(lesson), self.teacher
        erased = await teacher.memory.store.write(
            revise_message, self.reply.id, text, teacher.clock(), secret=False
        )
        said = [_("{character} now remembers having said that.", character=teacher.mind.name)]
        if erased.pinned:
            said += [_("What was made from the old words is erased."), *pinned_losses(erased)]
        return _after(" ".join(said), taught)

    async def _teach(self, lesson: str) -> Answer:
        return await self.teacher.teach(lesson) if lesson else Answer("")


def _after(text: str, taught: Answer) -> Answer:
    return Answer(f"{text} {taught.text}".strip(), taught.buttons)
