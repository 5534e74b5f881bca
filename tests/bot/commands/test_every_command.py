"""Every command, with its options, on both platforms. A new command needs a line in `USES`."""

from dreamkin_bot.commands.registry import COMMANDS, SIGNATURES
from dreamkin_bot.platforms.signatures import Scope
from dreamkin_bot.runtime.dispatcher import CANNOT_OBEY

DM, GROUP = "DM", "group"

# In order, by the operator, who has told Wren of a dog in both places, and whose words have been dreamt.
USES = [
    ("help", DM, {}, "/timezone"),
    ("why", DM, {}, "In answer to"),
    ("memory", DM, {"about": "my dog"}, "Biscuit"),
    ("dreams", DM, {}, "dream"),
    ("remember", DM, {"text": "I take no sugar"}, "sugar"),
    ("feedback", DM, {"verdict": "lesson", "text": "Keep it short"}, "will recall"),
    ("rules", DM, {}, "Keep it short"),
    ("persona", DM, {"action": "freeze"}, "stay as they are"),
    ("usage", DM, {}, "tokens"),
    ("timezone", DM, {"where": "Bergen"}, "Europe/Oslo"),
    ("link", DM, {"code": "AAAA-AAAA-AAAA"}, "That code is wrong"),
    ("reminders", DM, {}, "no reminders"),
    ("checkins", DM, {"switch": "on"}, "Check-ins are on"),
    ("voice", DM, {"switch": "off"}, "no voice"),
    ("adult", DM, {"switch": "on"}, "has not allowed"),
    ("diary", DM, {"choice": "allow"}, "may now publish"),
    ("export", DM, {}, "all that is kept of you"),
    ("share", GROUP, {"about": "dog"}, "Biscuit"),
    ("whisper", GROUP, {"character": "Otto", "text": "psst"}, "Otto, to you alone"),
    ("admin memory", GROUP, {"action": "search", "about": "dog"}, "Biscuit"),
    ("admin persona", GROUP, {"action": "freeze", "character": "Otto"}, "Otto"),
    ("admin dream", GROUP, {}, "dream"),
    ("admin place", GROUP, {"action": "join-in", "value": "10%"}, "join in on 10%"),
    ("admin circles", GROUP, {}, "share one memory"),
    ("admin cast", GROUP, {"action": "remove", "characters": "Otto"}, "Present here: Wren."),
    ("admin quiet", GROUP, {"duration": "2 часа"}, "listen but not speak"),
    ("admin block", GROUP, {"who": "Olive"}, "operator"),
    ("admin allow", GROUP, {"who": "Olive"}, "allowed"),
    ("admin alias", GROUP, {"character": "Wren", "names": "Birdie"}, "answers to Birdie"),
    ("admin moderator", GROUP, {"who": "Olive"}, "can quiet"),
    ("language", DM, {"language": "English"}, "to you in English"),
    ("admin language", GROUP, {"language": "auto"}, "here are in English"),
    ("contest", GROUP, {}, "Nobody has pinned"),
    ("admin card", GROUP, {}, "belongs to this server"),
    ("admin model", GROUP, {}, "model"),
    ("admin health", GROUP, {}, "Last dream"),
    ("admin audit", GROUP, {}, "set quiet"),
    ("forget", DM, {"about": "sugar"}, "sugar"),
    ("retry", GROUP, {}, "will answer again"),
    ("remove", GROUP, {}, "removed"),
    ("undo", GROUP, {}, "Took back"),
    ("new", DM, {}, "A fresh start"),
    ("character", DM, {"name": "otto"}, "now talking with Otto"),
    ("story new", DM, {"name": "Quest"}, "The story Quest begins"),
    ("story player", DM, {"who": "Kael: a knight"}, "Olive is Kael"),
    ("greeting", DM, {}, "Greeting 1 of"),
    ("story cast", DM, {"characters": "Wren, Otto"}, "Wren and Otto"),
    ("story narrator", DM, {"switch": "on"}, "narrator now answers"),
    ("story note", DM, {"text": "Keep it grim"}, "Keep it grim"),
    ("story knows", DM, {"switch": "on"}, "may know of real life"),
    ("story state", DM, {"part": "where", "text": "the docks"}, "Where: the docks"),
    ("story skip", DM, {"time": "a year"}, "a year"),
    ("roll", DM, {"dice": "1d1+4 to hide"}, "Kael rolls 1d1+4 = 5"),
    ("ooc", DM, {"text": "brb"}, "out of character"),
    ("edit", DM, {"text": "Take your time."}, "has rewritten"),
    ("take", DM, {}, "2. ✓ Take your time."),
    ("continue", DM, {}, "goes on"),
    ("story recap", DM, {}, "the docks"),
    ("story branch", DM, {}, "Choose the last message"),
    ("story rename", DM, {"name": "Saga"}, "now called Saga"),
    ("story export", DM, {}, "SillyTavern"),
    ("story leave", DM, {}, "Back in real life"),
    ("story list", DM, {}, "Saga"),
    ("story delete", DM, {"name": "saga"}, "cannot be undone"),
    ("story open", DM, {"name": "saga"}, "the docks"),
    ("privacy", DM, {"choice": "pause"}, "just chat"),
]


def test_no_command_is_left_out():
    assert {command for command, *_ in USES} == set(COMMANDS)


async def test_every_command_does_its_work_and_also_answers_with_no_options(stage):
    async with stage.running():
        places = {DM: None, GROUP: await stage.group()}
        for where in places.values():
            await stage.say("Olive", "Wren, my dog is called Biscuit", where)
        await stage.dream()

        answers = [await stage.command("Olive", name, places[at], **options) for name, at, options, _ in USES]
        assert [
            (use, answer) for use, answer in zip(USES, answers, strict=True) if use[-1] not in answer
        ] == []

        for at, other in ((DM, Scope.GROUP), (GROUP, Scope.DM)):
            for name in [each.name for each in SIGNATURES if each.scope is not other]:
                assert await stage.command("Olive", name, places[at]) not in ("", CANNOT_OBEY), name
