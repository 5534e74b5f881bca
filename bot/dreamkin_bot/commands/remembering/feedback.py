"""`/feedback` and `/rules`: keep, reject or rewrite a reply, and teach a lesson by it."""

from collections.abc import Callable

from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.listing import one_line, show_item
from dreamkin_bot.commands.remembering.finding import catch_up, find_reply, require_text, rights
from dreamkin_bot.console import count
from dreamkin_bot.platforms import Ask, Option, Signature
from dreamkin_memory.access import LASTING, inner_gate
from dreamkin_memory.choosing import keep_exchange, take_down
from dreamkin_memory.erasure import erase, revise_message
from dreamkin_memory.forgetting import answered_by, may_erase
from dreamkin_memory.memories import CURRENT
from dreamkin_memory.minds import Mind
from dreamkin_memory.records import Consent, MemoryKind, Message
from dreamkin_memory.records.memories import STANDING_AFTER
from dreamkin_memory.store.tables.log import messages
from dreamkin_memory.store.tables.memories import memories
from dreamkin_memory.teaching import LESSON_LIMIT, MOST_RULES, teach

_REWRITE_LIMIT = 4000  # characters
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
        asked = inner_gate(mind).messages(db, messages.c.id.in_(answered_by(db, reply.id)), LASTING)
    if text and not call.admin:
        raise RefusalError(_ADMINS_ONLY)
    return _VERDICTS.get(verdict.casefold(), _offer)(call, mind, reply, asked, text)


def _offer(call: Call, mind: Mind, reply: Message, asked: list[Message], text: str) -> Answer:
    buttons = [_button("Keep", "keep", reply), _button("Reject", "reject", reply)]
    if call.admin:
        rewrite = Ask("text", f"What should {mind.name} have said?", reply.text[:_REWRITE_LIMIT])
        buttons += [_button("Rewrite", "rewrite", reply, rewrite), _lesson_button(reply)]
    return Answer(f"{mind.name} said: “{one_line(reply.text, 100)}”", buttons)


def _keep(call: Call, mind: Mind, reply: Message, asked: list[Message], text: str) -> str:
    if reply.consent is not Consent.GIVEN:
        raise RefusalError("That reply was to someone who has not agreed to be remembered.")
    taught = _lesson(call, mind, reply, asked, text) if text else ""
    with call.installation.store.writing() as db:
        keep_exchange(db, mind, asked, reply)
    return f"{mind.name} will remember that answer as a good one. {taught}".strip()


def _reject(call: Call, mind: Mind, reply: Message, asked: list[Message], text: str) -> str:
    taught = _lesson(call, mind, reply, asked, text) if text else ""
    with call.installation.store.writing() as db:
        erased = erase(db, [reply.id], call.installation.clock())
    catch_up(call, [erased])
    return f"That reply is forgotten. {taught}".strip()


def _rewrite(call: Call, mind: Mind, reply: Message, asked: list[Message], text: str) -> Answer:
    if not text:
        return _offer(call, mind, reply, asked, text)
    with call.installation.store.writing() as db:
        erased = revise_message(db, reply.id, require_text(text, _REWRITE_LIMIT), call.installation.clock())
    catch_up(call, [erased])
    return Answer(f"{mind.name} now remembers having said that. What is the lesson?", [_lesson_button(reply)])


def _lesson(call: Call, mind: Mind, reply: Message, asked: list[Message], text: str) -> str:
    from dreamkin_memory.recall.likeness import similar_memories  # it brings in Qdrant, which is slow to load

    text = require_text(text, LESSON_LIMIT)
    near = similar_memories(call.installation.index, inner_gate(mind), text, limit=20)
    with call.installation.store.writing() as db:
        said = take_down(db, call.place, call.person, [mind], text, call.installation.clock())
        lesson = teach(db, mind, said, asked, {memory.id: cosine for memory, cosine in near})
        taught = inner_gate(mind).memories(db, CURRENT, memories.c.kind == MemoryKind.LESSON)
        if sum(each.standing for each in taught) > MOST_RULES:
            raise RefusalError(
                f"{mind.name} has {MOST_RULES} standing rules already. Remove one with /rules."
            )
    if lesson.standing:
        return f"“{lesson.text}” is a standing rule for {mind.name} from now on. /rules can remove it."
    left = count(STANDING_AFTER - lesson.times, "more time")
    return (
        f"{mind.name} will recall “{lesson.text}” when it applies. Given {left}, it becomes a standing rule."
    )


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


_VERDICTS: dict[str, Callable[[Call, Mind, Message, list[Message], str], str | Answer]] = {
    "keep": _keep,
    "reject": _reject,
    "rewrite": _rewrite,
    "lesson": _lesson,
}

FEEDBACK = Command(
    Signature(
        "feedback",
        "Keep, reject or rewrite a reply, or teach a lesson by it",
        (
            Option("verdict", "What to do with the reply", tuple(_VERDICTS)),
            Option("text", "The lesson, or the better reply"),
        ),
        on_message=True,
    ),
    _feedback,
)
RULES = Command(Signature("rules", "See or remove lessons and standing rules"), _rules)
