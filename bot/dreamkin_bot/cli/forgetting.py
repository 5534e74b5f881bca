"""`dreamkin forget`: erase a conversation, and all that was made from it."""

from dreamkin_bot import console
from dreamkin_bot.cli.confirming import confirm
from dreamkin_bot.cli.opening import opened
from dreamkin_bot.console import count
from dreamkin_bot.erasing import describe, drop_vectors
from dreamkin_bot.where import Where, locate, said_in
from dreamkin_memory.erasure import erase, messages_where, preview
from dreamkin_memory.store.tables.log import messages


def forget(user: str | None, group: str | None, *, confirmed: bool) -> None:
    where = Where(user, group)
    with opened() as installation:
        with installation.store.reading() as db:
            spot = locate(db, where)
            scope = said_in(db, spot)
            what = f"what {spot.person.name} said in {spot}" if spot.person and spot.group else str(spot)
            expected = None if confirmed else preview(db, messages_where(db, scope))
        if expected:
            confirm(
                f"Forgetting {what} erases {describe(expected)} for good. "
                "A reply elsewhere that only paraphrases it may survive."
            )
        with installation.store.writing() as db:
            erased = erase(db, messages_where(db, scope), installation.clock())
            elsewhere = messages_where(db, messages.c.person_id == spot.person.id) if spot.person else []
        console.show(f"Forgot {what}: {describe(erased)}.")
        if elsewhere and not spot.group:
            console.tell(
                f"Left {count(len(elsewhere), 'message')} of theirs in groups; add --group for those."
            )
        if installation.settings.qdrant.url:
            drop_vectors(installation, erased.minds)
