from dreamkin_memory import ensure_character
from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.hosted import HostedSheet, save_hosted


def test_a_character_that_an_admin_sent_is_not_shown_as_blank(dreamkin, store):
    with store.writing() as db:
        save_hosted(db, HostedSheet("discord:1", Character(name="Mira", essence="You keep a lighthouse.")))
        ensure_character(db, "Mira")

    assert "Mira: You keep a lighthouse." in dreamkin("character list").out
    assert "You keep a lighthouse." in dreamkin("character show mira").out
