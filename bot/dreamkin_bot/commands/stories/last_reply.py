"""Works on the last reply: another take, an earlier one, an edit, more of it, or another greeting."""

from collections.abc import Sequence
from dataclasses import dataclass

from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.listing import one_line
from dreamkin_bot.commands.memory.erasure_preview import pinned_losses
from dreamkin_bot.commands.memory.finding import find_reply, last_line, require_text, rights_in
from dreamkin_bot.commands.memory.take_back import withdraw_shown
from dreamkin_bot.commands.stories.playing import (
    consent_in,
    count_turn,
    last_lines,
    player_of,
    require_turn,
    story_in,
)
from dreamkin_bot.locales.catalogue import N_, _
from dreamkin_bot.platforms.signatures import Ask, Option, Signature
from dreamkin_memory import (
    Connection,
    Consent,
    Erasure,
    Message,
    Mind,
    NewMessage,
    Remark,
    Role,
    Source,
    Trace,
    answered_by,
    discard_reply,
    inner_gate,
    is_greeting,
    keep_trace,
    log_message,
    may_erase,
    messages_among,
    next_pending,
    post_reply,
    refused_among,
    restore_take,
    set_take_aside,
    sign_edit,
    take_back,
    takes_beside,
    witnesses_of,
)

_MOST_TAKES = 20
_EDIT_LIMIT = 10_000  # characters


@dataclass(frozen=True)
class ShownGreeting:
    mind: Mind
    line: Message
    number: int  # among the character's greetings, from 0

    def is_changed(self, db: Connection, call: Call) -> bool:
        return call.greeter.choices(db, self.mind)[self.number] != self.line.text


def greeting_on_show(db: Connection, call: Call) -> ShownGreeting | None:
    """Find the greeting that nothing has followed yet."""
    for line in last_lines(db, call, 1):
        for mind in call.cast:
            if (
                mind.character == line.speaker.character
                and is_greeting(db, line.id)
                and (choices := call.greeter.choices(db, mind))
            ):
                return ShownGreeting(mind, line, choices.index(line.text) if line.text in choices else 0)
    return None


def replace_greeting(db: Connection, call: Call, shown: ShownGreeting, number: int) -> str:
    hello = call.greeter.greet(db, shown.mind, number)
    discard_reply(db, shown.line.id, call.clock())
    return f"{shown.mind.name}: {hello.text}" if hello else ""


def _greeting(call: Call) -> Answer:
    with call.store.writing() as db:
        if call.place.circle.person:
            call.greeter.greet_first(db, call.cast[0])
        if (shown := greeting_on_show(db, call)) is None:
            raise RefusalError(
                _(
                    "A greeting can be changed only before anyone has answered it. /story new gives a "
                    "fresh one."
                )
            )
        count = len(call.greeter.choices(db, shown.mind))
        number = _number_in(call, count) if "number" in call.arguments else (shown.number + 1) % count
        hello = replace_greeting(db, call, shown, number)
    heading = _("Greeting {number} of {count}.", number=number + 1, count=count)
    return Answer(f"{heading}\n\n{hello}", [Button(_("Another opening"), "greeting")] * (count > 1))


async def _retry(call: Call) -> str | Answer:
    if owing := await call.store.write(_ask_for_missing_reply, call):
        return _("{name} has not answered yet, and will try now. Nothing was erased.", name=owing.name)
    if call.place.story:
        return await _another_take(call)
    name, erased, shown = await call.store.write(_discard_reply, call)
    await withdraw_shown(call, shown)
    return " ".join(
        [_("That reply is forgotten, and {name} will answer again.", name=name), *pinned_losses(erased)]
    )


def _ask_for_missing_reply(db: Connection, call: Call) -> Mind | None:
    """Try again for a reply that never came, and say whose it is. The one before it must not be erased.

    While replies are failing, not even one that is pointed at is erased, since nothing could replace it.
    """
    pending, own = next_pending(db, call.place.id), last_line(db, call, person=call.person.id)
    if pending and pending.failures:
        require_turn(db, call)
        call.ask_again(db, pending.speaker, pending.waiting)
        return pending.speaker
    if own is None or call.replied_to or "reply" in call.arguments:
        return None
    if pending and own.id in pending.waiting:
        return pending.speaker
    reply = last_line(db, call, characters=[mind.character for mind in call.cast])
    if reply and reply.id > own.id:
        return None
    if refused_among(db, [own.id]):
        raise RefusalError(_("The model's provider refused your last message. Say it in other words."))
    if call.place.story or not call.place.circle.person:  # there, not every line is owed an answer
        return None
    require_turn(db, call)
    call.ask_again(db, call.cast[0], [own.id])
    return call.cast[0]


def _discard_reply(db: Connection, call: Call) -> tuple[str, Erasure, list[str]]:
    mind, reply = find_reply(db, call)
    asked = answered_by(db, reply.id)
    if not may_erase(db, rights_in(db, call), reply):
        raise RefusalError(_("That reply was to someone else, so only they or an admin can ask for another."))
    if not asked:
        raise RefusalError(_("That answered no message, so it cannot be tried again. /forget can erase it."))
    count_turn(call)
    erased, shown = take_back(db, call.place, reply.id, call.clock(), secret=False)
    call.ask_again(db, mind, asked)
    return mind.name, erased, shown


async def _another_take(call: Call) -> str | Answer:
    """What `/retry` does in a story: the reply is kept to go back to, and is no longer remembered."""
    if await call.store.read(greeting_on_show, call):
        return await call.store.write(lambda db: _next_greeting(db, call))

    def set_aside(db: Connection) -> tuple[Mind, int, list[str]]:
        mind, reply = _own_last_reply(db, call)
        if not (asked := answered_by(db, reply.id)):
            raise RefusalError(
                _("That answered no message, so it cannot be tried again. /edit can change it.")
            )
        require_turn(db, call)
        takes = _make_room(db, call, reply)
        shown = set_take_aside(db, reply, call.clock())
        call.ask_again(db, mind, asked)
        return mind, takes + 1, shown

    mind, number, shown = await call.store.write(set_aside)
    await withdraw_shown(call, shown)
    return Answer(
        _(
            "{name} is writing take {number}. Only the take that you keep is remembered.",
            name=mind.name,
            number=number,
        ),
        [Button(_("Another take"), "retry"), Button(_("See all takes"), "take")],
    )


def _next_greeting(db: Connection, call: Call) -> str:
    shown = greeting_on_show(db, call)
    return replace_greeting(db, call, shown, shown.number + 1) if shown else ""


async def _take(call: Call) -> str | Answer:
    def choose(db: Connection) -> tuple[str | Answer, list[str]]:
        _mind, reply = _own_last_reply(db, call)
        takes = takes_beside(db, call.place, reply)
        if "number" not in call.arguments:
            return _list_takes(takes, reply), []
        number = _number_in(call, len(takes))
        shown: list[str] = []
        if (chosen := takes[number]) != reply:
            present = witnesses_of(db, reply.id)
            shown = set_take_aside(db, reply, call.clock())
            restore_take(db, call.place, chosen, present)
            post_reply(db, call.place.id, chosen.id)
        return _("Take {number} is the one that happened.", number=number + 1), shown

    answer, shown = await call.store.write(choose)
    await withdraw_shown(call, shown)
    return answer


def _list_takes(takes: Sequence[Message], chosen: Message) -> Answer:
    numbered = list(enumerate(takes, start=1))
    lines = [f"{n}. {'✓ ' * (each == chosen)}{one_line(each.text, 40)}" for n, each in numbered]
    buttons = [
        Button(_("Keep take {number}", number=n), "take", {"number": str(n)})
        for n, each in numbered
        if each != chosen
    ]
    return Answer("\n".join(lines), [*buttons, Button(_("Another take"), "retry")])


async def _edit(call: Call) -> str | Answer:
    """An edit is one more take, so the reply as it was can be had back."""
    if "text" not in call.arguments:
        _mind, reply = await call.store.read(_own_last_reply, call)
        ask = Ask("text", _("The reply, as it should be"), reply.text)
        return Answer(_("Give the new words after /edit."), [Button(_("Edit the reply"), "edit", {}, ask)])

    def replace_reply(db: Connection) -> tuple[str, list[str]]:
        mind, reply = _own_last_reply(db, call)
        text = require_text(call.arguments["text"], _EDIT_LIMIT)
        _make_room(db, call, reply)
        asked = messages_among(db, inner_gate(mind), answered_by(db, reply.id))
        consent = reply.consent if consent_in(db, call) is Consent.GIVEN else Consent.WITHHELD
        new = NewMessage(
            reply.speaker, text, call.clock(), tuple(witnesses_of(db, reply.id)), consent=consent
        )
        shown = set_take_aside(db, reply, call.clock())
        edited = log_message(db, call.place, new)
        assert edited is not None  # only a message with an outside id can be a repeat
        # It rests on a line of its writer's too, so that their withdrawal reaches it.
        signed = sign_edit(db, call.place, player_of(db, call), call.clock())
        sources = [*(Source(line, Role.ANSWERED) for line in asked), Source(signed)]
        keep_trace(
            db, edited, mind, Trace(sources, "none", 0, (Remark(_("A player wrote this, with /edit.")),))
        )
        post_reply(db, call.place.id, edited)
        return mind.name, shown

    name, shown = await call.store.write(replace_reply)
    await withdraw_shown(call, shown)
    return _("{person} has rewritten the last reply of {name}.", person=call.person.name, name=name)


def _continue(call: Call) -> str:
    """The character owes an answer to its own reply, and again to what that answered."""
    with call.store.writing() as db:
        mind, reply = _last_reply(db, call)
        require_turn(db, call)
        call.ask_again(db, mind, [*answered_by(db, reply.id), reply.id])
    return _("{name} goes on.", name=mind.name)


def _last_reply(db: Connection, call: Call) -> tuple[Mind, Message]:
    for line in last_lines(db, call, 1):
        meant = call.arguments.get("reply") or (call.replied_to and call.replied_to.id)
        if meant and int(meant) != line.id:
            raise RefusalError(
                _("That works only on the last reply. In a story, /story branch goes back further.")
            )
        for mind in call.cast:
            if mind.character == line.speaker.character:
                return mind, line
    raise RefusalError(_("The last message here is not a character's, so there is no reply to work on."))


def _own_last_reply(db: Connection, call: Call) -> tuple[Mind, Message]:
    story_in(db, call)
    mind, reply = _last_reply(db, call)
    if not may_erase(db, rights_in(db, call), reply):
        raise RefusalError(_("That reply was to someone else, so only they or an admin can ask for another."))
    return mind, reply


def _make_room(db: Connection, call: Call, reply: Message) -> int:
    """Count a turn's takes, and refuse one more than can be listed."""
    if (takes := len(takes_beside(db, call.place, reply))) >= _MOST_TAKES:
        raise RefusalError(
            _(
                "That is {most} takes, which is the most. Choose one with /take, or use /undo.",
                most=_MOST_TAKES,
            )
        )
    return takes


def _number_in(call: Call, count: int) -> int:
    given = call.arguments["number"].strip()
    if not (given.isdecimal() and len(given) < 5 and 0 < int(given) <= count):
        raise RefusalError(_("Give a number from 1 to {last}.", last=count))
    return int(given) - 1


_NUMBER = (Option("number", N_("Which one")),)

LAST_REPLY_COMMANDS = (
    Command(Signature("retry", N_("Forget the last reply, and get another")), _retry),
    Command(Signature("continue", N_("Have the last reply go on")), _continue),
    Command(Signature("take", N_("In a story, go back to another take of the last reply"), _NUMBER), _take),
    Command(
        Signature(
            "edit",
            N_("In a story, rewrite the last reply"),
            (Option("text", N_("The new words")),),
            public=True,
        ),
        _edit,
    ),
    Command(
        Signature("greeting", N_("Choose another of the character's greetings"), _NUMBER, public=True),
        _greeting,
    ),
)
