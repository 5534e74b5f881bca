import pytest

from dreamkin_memory.base.errors import DreamkinError
from dreamkin_personality.character.portrayal import portray
from dreamkin_personality.character.roster import Roster


@pytest.mark.parametrize("name", ["wren", "OTTO"])
def test_our_characters_each_have_a_voice_opinions_a_want_and_a_flaw(tmp_path, name):
    character = Roster(tmp_path).find(name)

    for part in (character.voice, *character.opinions, character.want, character.flaw):
        assert part
        assert part in "\n".join(portray(character, 1500))


def test_the_operators_file_outranks_ours_however_it_was_saved(tmp_path):
    (tmp_path / "mine.TOML").write_bytes(
        '\ufeffName = "Wren"\r\n\r\nEssence = "You are a heron."\r\n'.encode()
    )

    assert portray(Roster(tmp_path).get("Wren"), 1500) == ["You are Wren. You are a heron."]


def test_a_misspelt_key_is_named_with_its_line(tmp_path):
    (tmp_path / "ivy.toml").write_text('name = "Ivy"\nvoise = "Softly."\n')

    with pytest.raises(DreamkinError, match=r"ivy\.toml, line 2: voise .* Did you mean voice\?"):
        Roster(tmp_path).require_sound("ivy")


def test_two_files_cannot_claim_one_name(tmp_path):
    for file in ("a.toml", "b.toml"):
        (tmp_path / file).write_text('name = "Ivy"')

    with pytest.raises(DreamkinError, match="also called Ivy"):
        Roster(tmp_path).require_sound("Ivy")


def test_a_typo_in_one_file_stops_only_its_character(dreamkin, home):
    dreamkin("chat --user Sam --character Otto", "hello")
    home.characters.mkdir(exist_ok=True)
    (home.characters / "mine.toml").write_text('name = "Otto"\nvoice = "Softly.\n')

    assert "mine.toml" in dreamkin("chat --user Sam --character Otto", "hello", fails=True).error
    assert "Mm-hm." in dreamkin("chat --user Sam --character Wren", "hello").out
    listed = dreamkin("character list", fails=True)
    assert (listed.out.partition(":")[0], "mine.toml" in listed.error) == ("Wren", True)
