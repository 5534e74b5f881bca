"""What a model asked its tools may quote its prompt, so it must not outlive any of it."""

from datetime import timedelta

import pytest

from dreamkin_memory import Lookup, Role, Source, Trace, erase, expire, keep_trace, lookups_of, revise_message
from tests.support.furnishing import furnish


@pytest.mark.parametrize(
    "change",
    [
        lambda db, line, now: erase(db, [line], now),
        lambda db, line, now: revise_message(db, line, "I live somewhere.", now),
        lambda db, line, now: expire(db, 170, now + timedelta(hours=1)),
    ],
    ids=["erased", "edited", "expired"],
)
async def test_a_lookup_goes_when_a_line_of_its_prompt_does(installation, change):
    made = furnish(installation)
    first, later = made.said[0], made.said[-1]
    with installation.store.writing() as db:
        asked = Lookup("search", "launderette", [first.id])
        keep_trace(db, later.id, made.mind, Trace([Source(first, Role.RECALLED)], "a-model", 1, (), [asked]))
        assert lookups_of(db, later.id) == [asked]

        change(db, first.id, installation.now())

        assert lookups_of(db, later.id) == []
