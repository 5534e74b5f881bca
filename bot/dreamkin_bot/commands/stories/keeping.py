"""`/story new`, `open`, `leave`, `list`, `rename`, `branch`, `knows`, `export` and `delete`."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count

from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.listing import describe_erasure, one_line
from dreamkin_bot.commands.stories.playing import last_lines, require_owner, require_stage, story_in
from dreamkin_bot.commands.stories.present_state import recap_of
from dreamkin_bot.locales.catalogue import N_, _, all_of
from dreamkin_bot.platforms.signatures import File, Option, Signature
from dreamkin_bot.transfer.exporting import FILE_LIMIT, build_export, pack
from dreamkin_bot.transfer.formats.sillytavern import write_chat
from dreamkin_memory import (
    MOST_STORIES,
    REAL_LIFE,
    STORY_NAME_LIMIT,
    Connection,
    ItemId,
    Location,
    Mind,
    Speaker,
    Story,
    StoryId,
    StoryNameError,
    branch_story,
    cast_of,
    delete_story,
    find_story,
    inner_gate,
    lines_of_others,
    name_key,
    new_story,
    open_story,
    preview_deletion,
    rename_story,
    set_knows_me,
    stories_of,
)
from dreamkin_personality.authoring.sheet_files import stem_for
from dreamkin_personality.growth.step_history import FORMS

_BUTTONS, _BRANCH_POINTS = 20, 6


def _new(call: Call) -> Answer:
    require_stage(call)
    with call.store.writing() as db, _naming():
        name = _name_in(call) or _unused(db, call, call.cast[0].name)
        if taken := find_story(db, call.place, name):
            raise RefusalError(
                _("There is a story called {name} already. /story open {name} takes it up.", name=taken.name)
            )
        story = new_story(db, call.place, name, Speaker(call.person.name, call.person.id), call.clock())
        call = _enter(db, call, story.id)
        greeter = call.greeter
        openings: list[tuple[Mind, str]] = []
        for mind in call.cast:  # a second opening scene would contradict the first, unless it is for company
            for_company = not call.place.circle.person and call.roster.get(mind.name).group_greetings
            if (for_company or not openings) and (hello := greeter.greet(db, mind)):
                openings.append((mind, hello.text))
        others = openings and len(greeter.choices(db, openings[-1][0])) > 1
    lines = [
        _(
            "The story {name} begins, with {cast}. It has a memory of its own, and knows nothing of real "
            "life. "
            "/story player says who you are in it, and /story leave returns to real life.",
            name=story.name,
            cast=all_of(mind.name for mind in call.cast),
        ),
        *(f"{mind.name}: {text}" for mind, text in openings),
    ]
    return Answer("\n\n".join(lines), [Button(_("Another opening"), "greeting")] if others else [])


def _open(call: Call) -> str | Answer:
    if not _name_in(call):
        return _list(call)
    require_stage(call)
    with call.store.writing() as db:
        story = _named(db, call)
        recap = recap_of(db, _enter(db, call, story.id))
    return "\n\n".join([_("You are in the story {name}.", name=story.name), *recap])


def _leave(call: Call) -> str:
    with call.store.writing() as db:
        story = story_in(db, call)
        require_stage(call)
        _enter(db, call, REAL_LIFE)
    return _("Back in real life. /story open {name} takes the story up again.", name=story.name)


def _list(call: Call) -> str | Answer:
    with call.store.reading() as db:
        stories = stories_of(db, call.place)[::-1]
    if not stories:
        return _("There are no stories here yet. Start one with /story new and a name.")
    lines = [
        "• " + (_("{name} (open)", name=each.name) if each.id == call.place.story else each.name)
        for each in stories
    ]
    closed = [each.name for each in stories if each.id != call.place.story][:_BUTTONS]
    return Answer(
        "\n".join(lines),
        [Button(_("Open {name}", name=name[:60]), "story open", {"name": name}) for name in closed],
    )


def _rename(call: Call) -> str:
    with call.store.writing() as db, _naming():
        story = story_in(db, call)
        require_owner(db, call, story)
        return _(
            "This story is now called {name}.", name=rename_story(db, call.place, story, _name_in(call)).name
        )


def _branch(call: Call) -> str | Answer:
    """Branch from the message that is replied to, or else offer the latest few."""
    with call.store.writing() as db, _naming():
        story = story_in(db, call)
        require_stage(call)
        wanted = call.arguments.get("line") or (call.replied_to and call.replied_to.id)
        if not wanted:
            return _offer_branches(db, call)
        seen = (line for mind in call.cast if (line := inner_gate(mind).message(db, ItemId(int(wanted)))))
        if (last := next(seen, None)) is None:
            raise RefusalError(_("That message is not part of this story."))
        name, starter = (
            _name_in(call) or _unused(db, call, story.name),
            Speaker(call.person.name, call.person.id),
        )
        branch = branch_story(db, call.place, last, name, starter, FORMS, call.clock())
        _enter(db, call, branch.id)
    return _(
        "You are in the new story {name}, which knows nothing after “{text}”. {old} stays as it was.",
        name=branch.name,
        text=one_line(last.text, 25),
        old=story.name,
    )


def _offer_branches(db: Connection, call: Call) -> Answer:
    back = int(call.arguments.get("back", 0))
    lines = last_lines(db, call, back + _BRANCH_POINTS + 1)[back:]
    if not lines:
        raise RefusalError(_("Nothing has happened in this story yet."))
    given, shown = {"name": _name_in(call)}, list(enumerate(lines[:_BRANCH_POINTS], start=1))
    buttons = [
        Button(_("Branch after {number}", number=n), "story branch", given | {"line": str(line.id)})
        for n, line in shown
    ]
    if lines[_BRANCH_POINTS:]:
        buttons.append(
            Button(_("Earlier messages"), "story branch", given | {"back": str(back + _BRANCH_POINTS)})
        )
    listed = (f"{n}. {line.speaker.name}: {one_line(line.text, 25)}" for n, line in shown)
    return Answer(
        "\n".join([_("Choose the last message that the new story keeps. The newest is first."), *listed]),
        buttons,
    )


def _knows(call: Call) -> str | Answer:
    wish = call.arguments.get("switch", "").lower().split()[-1:]
    with call.store.writing() as db:
        story = story_in(db, call)
        on = story.knows_me
        if wish in (["on"], ["off"]):
            require_owner(db, call, story)
            set_knows_me(db, story.id, on=(on := wish == ["on"]))
        elif wish not in ([], ["me"]):
            raise RefusalError(_("Choose on or off."))
    if on:
        text = _(
            "In this story, the characters know what they may know of real life here. Real life learns "
            "nothing of the story."
        )
        return Answer(text, [Button(_("Keep real life out"), "story knows", {"switch": "off"})])
    text = _("In this story, the characters know nothing of real life.")
    return Answer(text, [Button(_("Let them know me"), "story knows", {"switch": "on"})])


def _export(call: Call) -> str | Answer:
    """Of a group's story, an admin gets the whole, and anyone else their own lines."""
    group = None if call.place.circle.person else call.place
    with call.store.reading() as db:
        story = _named(db, call)
        if not call.platforms[call.place.address.platform].capabilities.files:
            option, whose = ("--group", group.name) if group else ("--user", call.person.name)
            return _(
                "In a terminal, run: dreamkin export {where} --story {name} --to story.zip, or put "
                "--sillytavern in place of --to.",
                where=shlex.join([option, whose]),
                name=shlex.quote(story.name),
            )
        person = None if group and call.admin else call.person
        location = Location(call.place.circle, person, None, group, story, audience_only=True)
        roster = call.roster if call.operator or call.settings.privacy.export_characters else None
        exported = build_export(db, location, call.clock(), call.zone, roster)
    stem = stem_for(story.name)
    files = [File(f"{stem}.zip", pack(exported)), File(f"{stem}.jsonl", f"{write_chat(exported)}\n".encode())]
    if sum(len(each.data) for each in files) > FILE_LIMIT:
        raise RefusalError(
            _("It is too large to send. Ask the operator to run dreamkin export with --story.")
        )
    return Answer(
        _(
            "Here is {name}: a zip that another Dreamkin can import, and a chat for SillyTavern.",
            name=story.name,
        ),
        files=files,
    )


def _delete(call: Call) -> str | Answer:
    with call.store.writing() as db:
        story = _named(db, call)
        require_owner(db, call, story)
        if not call.admin and lines_of_others(db, story.id, call.person.id):
            raise RefusalError(_("Others have played in this story, so only an admin can delete it."))
        if call.arguments.get("confirmed") == str(story.id):
            erased = describe_erasure(delete_story(db, story.id, call.clock()))
            return _("Deleted the story {name}: {erased}.", name=story.name, erased=erased)
        expected = describe_erasure(preview_deletion(db, story.id))
    return Answer(
        _(
            "Deleting the story {name} erases {erased}. It cannot be undone.",
            name=story.name,
            erased=expected,
        ),
        [Button(_("Delete the story"), "story delete", {"name": story.name, "confirmed": str(story.id)})],
    )


def _enter(db: Connection, call: Call, story: StoryId) -> Call:
    place = open_story(db, call.place, story)
    return replace(call, place=place, cast=cast_of(db, place))


def _name_in(call: Call) -> str:
    return call.arguments.get("name", "").strip().strip('"“”').strip()


def _named(db: Connection, call: Call) -> Story:
    """The story that a command names, in whole or by a part that no other has, or else the open one."""
    if not (name := _name_in(call)):
        return story_in(db, call)
    if story := find_story(db, call.place, name):
        return story
    alike = [each for each in stories_of(db, call.place) if name_key(name) in name_key(each.name)]
    if len(alike) == 1:
        return alike[0]
    raise RefusalError(
        _(
            "There is no story called {name} here. /story list shows those that there are.",
            name=name[:STORY_NAME_LIMIT],
        )
    )


def _unused(db: Connection, call: Call, stem: str) -> str:
    names = (stem if number == 1 else f"{stem[:70]} {number}" for number in count(1))
    return next(name for name in names if find_story(db, call.place, name) is None)


@contextmanager
def _naming() -> Iterator[None]:
    try:
        yield
    except StoryNameError:
        raise RefusalError(
            _(
                "A story needs a name that no other here has, of at most {length} characters, and there "
                "can be "
                "{most} stories at most. /story list shows them.",
                length=STORY_NAME_LIMIT,
                most=MOST_STORIES,
            )
        ) from None


def _names(call: Call, option: str) -> list[str]:
    with call.store.reading() as db:
        return [each.name for each in stories_of(db, call.place)]


_NEW_NAME = (Option("name", N_("What to call it")),)
_WHICH = (Option("name", N_("The story"), suggested=True),)
_SWITCH = (Option("switch", N_("On or off"), choices=("on", "off")),)

KEEPING_COMMANDS = (
    Command(
        Signature("story new", N_("Start a story, with a memory of its own"), _NEW_NAME, public=True), _new
    ),
    Command(Signature("story open", N_("Take up a story again"), _WHICH, public=True), _open, _names),
    Command(Signature("story leave", N_("Return to real life"), public=True), _leave),
    Command(Signature("story list", N_("List the stories here")), _list),
    Command(Signature("story rename", N_("Rename the open story"), _NEW_NAME, public=True), _rename),
    Command(
        Signature("story branch", N_("Start a new story from a message of this one"), _NEW_NAME, public=True),
        _branch,
    ),
    Command(
        Signature("story knows", N_("Let this story know you from real life"), _SWITCH, public=True), _knows
    ),
    Command(Signature("story export", N_("Get a copy of a story"), _WHICH), _export, _names),
    Command(Signature("story delete", N_("Erase a story"), _WHICH), _delete, _names),
)
