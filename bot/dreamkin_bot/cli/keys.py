"""`dreamkin key`: make, list and revoke the API's keys."""

from dreamkin_bot import console
from dreamkin_bot.cli.session import opened
from dreamkin_bot.config.where import read_where
from dreamkin_memory import (
    STORY_NAME_LIMIT,
    ConsentChoice,
    DreamkinError,
    consent_choice,
    find_api_key,
    issue_api_key,
    list_api_keys,
    locate,
    revoke_api_key,
    spell_date,
    tidy_name,
)


def add(user: str, story: str | None) -> None:
    if story is not None and not (tidy_name(story) and len(story.strip()) <= STORY_NAME_LIMIT):
        raise DreamkinError(f"Give the story a name, of at most {STORY_NAME_LIMIT} characters.")
    with opened() as installation, installation.store.writing() as db:
        location = locate(db, read_where(user), create=True)
        assert location.person is not None
        key, secret = issue_api_key(db, location.person.id, story and tidy_name(story), installation.now())
        paused = consent_choice(db, key.person.id, location.circle.id) is ConsentChoice.CHAT
    name = key.person.name
    console.tell(
        f"Key {key.id} talks as {name}, and can read and erase what is remembered of them in private. "
        + (
            f"{name} has paused memory, which /privacy undoes. "
            if paused
            else f"{name} is now recorded as agreeing to be remembered. "
        )
        + "It is shown only this once."
    )
    console.show(secret)


def show_keys() -> None:
    with opened() as installation, installation.store.reading() as db:
        keys, zone = list_api_keys(db), installation.zone
    for key in keys:
        story = f", in the story {key.story}" if key.story else ""
        made = spell_date(key.made_at.astimezone(zone))
        console.show(f"{key.id}: …{key.ending}, for {key.person.name}{story}, made on {made}")
    if not keys:
        console.tell("There are no keys. Make one with: dreamkin key add --user NAME")


def revoke(which: str) -> None:
    with opened() as installation, installation.store.writing() as db:
        key = find_api_key(db, which.strip()) or next(
            (each for each in list_api_keys(db) if str(each.id) == which.strip()), None
        )
        if key is None:
            raise DreamkinError("There is no such key. dreamkin key list shows their numbers.")
        revoke_api_key(db, key)
    console.show(f"Key {key.id} no longer works. What {key.person.name} said with it is still remembered.")
