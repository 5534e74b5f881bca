"""`/feedback` and `/rules`: keep, reject or rewrite a reply, and teach a lesson by it."""

from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.listing import one_line, show_item
from dreamkin_bot.commands.remembering.finding import find_reply, rights
from dreamkin_bot.commands.remembering.judging import REWRITE_LIMIT, Judging
from dreamkin_bot.platforms import Ask, Option, Signature
from dreamkin_memory.access import inner_gate
from dreamkin_memory.forgetting import may_erase
from dreamkin_memory.memories import CURRENT
from dreamkin_memory.minds import Mind
from dreamkin_memory.records import MemoryKind, Message
from dreamkin_memory.store.tables.memories import memories

_VERDICTS = ("keep", "reject", "rewrite", "lesson")
_ADMINS_ONLY = "In a group, only an admin can rewrite a reply or teach a lesson."
_LISTED = 20


def _feedback(call: Call) -> str | Answer:
    verdict, text = call.arguments.get("verdict", "").strip(), call.arguments.get("text", "").strip()
    if (verdict or text) and verdict.casefold() not in _VERDICTS:
        verdict, text = "lesson", f"{verdict} {text}".strip()
    with call.installation.store.reading() as db:
        mind, reply = find_reply(db, call)
        if not may_erase(db, rights(db, call), reply):
            raise RefusalError("That reply was to someone else, so only they or an admin can judge it.")
        judging = Judging.of(db, call.installation, call.person, call.place, mind, reply)
    if text and not call.admin:
        raise RefusalError(_ADMINS_ONLY)
    match verdict.casefold():
        case "keep":
            return judging.keep(text)
        case "reject":
            return judging.reject(text)
        case "rewrite" if text:
            return Answer(f"{judging.rewrite(text)} What is the lesson?", [_lesson_button(reply)])
        case "lesson":
            return judging.teach(text)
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
