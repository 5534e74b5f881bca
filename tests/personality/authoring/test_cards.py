import base64
import io
import json
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, strategies as st
from PIL import Image, PngImagePlugin

from dreamkin_bot.cli import main
from dreamkin_personality.authoring.card_format import read_card
from dreamkin_personality.authoring.json_fields import Fields
from dreamkin_personality.authoring.sheet_files import as_toml
from dreamkin_personality.character.macros import expand, greeting
from dreamkin_personality.character.roster import Roster

V1 = {
    "name": "Ivy",
    "description": "{{Char}} keeps an allotment.",
    "personality": "patient",
    "scenario": "",
    "first_mes": "Hello <USER>, I'm <BOT>.",
    "mes_example": "<START>\n{{user}}: Hi\n{{char}}: Mind the beans.\n<start>\n{{char}}: Rain.",
}
PEAR = {"keys": ["pear"], "content": "The pear tree has never fruited.", "use_regex": True}


def card(version=2, **fields):
    return {"spec": f"chara_card_v{version}", "data": V1 | {"character_book": {"entries": [PEAR]}} | fields}


def picture(kind="PNG", **cards):
    chunks, saved = PngImagePlugin.PngInfo(), io.BytesIO()
    for key, value in cards.items():
        chunks.add_text(key, base64.b64encode(json.dumps(value).encode()).decode())
    Image.new("RGB", (4, 6), "green").save(saved, kind, pnginfo=chunks)
    return saved.getvalue()


def chunk_last(png):
    start, data, end = png.index(b"tEXt") - 4, png.index(b"IDAT") - 4, png.index(b"IEND") - 4
    return png[:start] + png[data:end] + png[start:data] + png[end:]


def charx(members):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return saved.getvalue()


@pytest.fixture
def character(capsys):
    """Runs `dreamkin character`, which needs no model, and returns what it printed."""

    def run(*arguments, fails=False):
        assert bool(main(["character", *arguments])) is fails, capsys.readouterr()
        printed = capsys.readouterr()
        return printed.err if fails else printed.out

    return run


@pytest.fixture
def add(character):
    def run(content, *arguments, file="card.json", fails=False):
        Path(file).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return character("add", file, *arguments, fails=fails)

    return run


@pytest.fixture
def shown(character):
    return lambda name="Ivy": json.loads(character("show", name, "--json"))


ICON = [{"type": "icon", "name": "main", "uri": "embeded://a/icon.png"}]
CHARX = charx({"card.json": json.dumps(card(3, assets=ICON)), "a/icon.png": picture()})
FORMS = {
    "V2": (card(), False),
    "V3 with a BOM and CRLF": (
        json.dumps(card(3), indent=2).replace("\n", "\r\n").encode("utf-8-sig"),
        False,
    ),
    "PNG": (picture(chara=card()), True),
    "PNG with the card after the image": (chunk_last(picture(chara=card())), True),
    "PNG with an older card too": (picture(chara=card(name="Old"), ccv3=card(3)), True),
    "CHARX": (CHARX, True),
    "CHARX behind a JPEG": (picture("JPEG") + CHARX, True),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_card_gives_the_same_character(add, shown, home, form):
    content, has_avatar = FORMS[form]
    add(content)

    ivy = shown()
    assert (ivy["description"], ivy["greeting"]) == ("Ivy keeps an allotment.", "Hello {{user}}, I'm Ivy.")
    assert ivy["examples"] == ["{{user}}: Hi\nIvy: Mind the beans.", "Ivy: Rain."]
    assert [(entry["keys"], entry["text"]) for entry in ivy["lore"]] == [(["pear"], PEAR["content"])]
    assert bool(Roster(home.characters).avatar("ivy")) is has_avatar


@pytest.mark.parametrize("content", [V1, card(character_book=None, tags=7, alternate_greetings=None)])
def test_a_card_with_no_book_or_with_fields_of_the_wrong_type_is_imported(add, shown, content):
    add(content)

    assert (shown()["temperament"], shown()["lore"]) == ("patient", [])


JUNK = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(st.characters(), max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["entries", "keys"]), inner),
    max_leaves=4,
)
ENTRY = st.dictionaries(st.sampled_from(["keys", "order", "selectiveLogic", "scan_depth", "position"]), JUNK)


@given(st.dictionaries(st.sampled_from([*V1, "tags", "extensions", "assets", "nickname"]), JUNK), ENTRY)
def test_no_field_of_any_type_stops_a_card(fields, entry):
    file = card(**fields, character_book={"entries": [PEAR | entry]})

    assert PEAR["content"].encode() in as_toml(read_card(Fields.of(file), "ivy", [])).encode()


def test_what_was_not_used_is_said(add):
    entry = {"keys": ["/(/"], "content": "@@role 4\n@@activate\nIt is {{idle_duration::x}}."}

    said = add(card(3, extensions={"risu_ai": {"a": 1}}, character_book={"entries": [entry]}))

    assert all(each in said for each in ("risu_ai", "@@role", "{{idle_duration}}", "the pattern /(/"))


def test_world_info_becomes_lore_for_those_who_are_named(add, shown):
    entries = {
        "0": {
            "key": "moor, fen",
            "keysecondary": ["day"],
            "selectiveLogic": 2,
            "content": "Fog.",
            "order": "7",
        },
        "1": {"key": ["mill"], "content": "Shut.", "disable": True},
    }
    add({"entries": entries}, "--character", "wren", file="Fens.json")

    fog, mill = shown("Wren")["lore"]
    assert (fog["keys"], fog["logic"], fog["priority"], mill["enabled"]) == (
        ["moor", "fen"],
        "none",
        7,
        False,
    )
    assert (shown("Otto")["lore"], shown("fens")["known_by"]) == ([], ["Wren"])


REFUSED = {
    "neither a card's fields nor": {"name": "left-pad", "description": "Pads.", "version": "1.0"},
    "JSON fails at line 1": b"Dear diary",
    "no character card in it": picture(),
    "cannot be read as a card": picture(chara=card())[:60],
    "no card.json": charx({"notes.txt": "hello"}),
    "larger than the limit of 10 MB": charx({"card.json": b" " * 10_000_001}),
    "nested too deeply": b"[" * 100_000,
    "takes too long": card(character_book={"entries": [PEAR | {"keys": ["/(a|aa)+$/"]}]}),
    "repeats": card(character_book={"entries": [PEAR | {"keys": ["/((a{999}){999}){999}/"]}]}),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_file_is_refused_in_one_line_and_adds_nothing(add, home, cause):
    (line,) = add(REFUSED[cause], fails=True).splitlines()

    assert cause in line
    assert not home.characters.exists()


@pytest.mark.parametrize("name", ["../../config", "/etc/ivy", "CON", "..", "小白" * 60])
def test_a_name_never_steers_a_path(add, shown, home, tmp_path, name):
    add(card(name=name))

    assert [file.parent for file in tmp_path.rglob("*.toml")] == [home.characters]
    assert shown(name)["name"] == name[:80]


def test_a_character_that_is_replaced_is_kept(add, shown, home):
    add(card())
    add(card(name="IVY", personality="rash"))

    assert shown()["temperament"] == "rash"
    assert "patient" in (home.characters / "replaced" / "ivy.toml").read_text()


def test_an_exported_card_comes_back_whole_unless_it_was_edited_elsewhere(character, add, shown):
    before = shown("Wren")
    character("export", "wren")
    with Image.open("wren.png") as image:
        v2, v3 = (json.loads(base64.b64decode(image.text[key])) for key in ("chara", "ccv3"))
    character("add", "wren.png")

    assert (v2["spec"], v3["spec"], shown("Wren")) == ("chara_card_v2", "chara_card_v3", before)
    assert "lost property" in v2["data"]["description"]
    assert "already exists" in character("export", "wren", fails=True)

    v3["data"]["first_mes"] = "Edited."
    add(v3)
    assert shown("Wren")["greeting"] == "Edited."


def test_a_new_character_is_a_form_to_fill_in(character, shown):
    character("new", 'Ivy "the" Bold')

    assert shown('ivy "the" bold')["facets"][0]["text"] == "I do not invent memories"
    assert 'Ivy "the" Bold: blank' in character("list")
    assert "already" in character("new", "wren", fails=True)


def test_a_character_can_be_drafted_from_one_sentence(character, shown, model):
    texts = dict.fromkeys(("essence", "backstory", "voice", "want", "flaw", "greeting"), "You grow beans.")
    rest = {"opinions": [], "aims": list("abcd"), "mood": "wary", "dials": {"warmth": 9}, "facets": []}
    model.DraftedCharacter = lambda asked: json.dumps(texts | rest)

    character("new", "Ivy", "A gardener by a motorway")

    assert "A gardener by a motorway" in model.prompts("DraftedCharacter")[0]
    assert (shown()["essence"], shown()["dials"]["warmth"]) == ("You grow beans.", 9)


def test_macros_are_filled_in_and_a_persons_name_is_never_one(add, home):
    text = "{{// note}}{{USER}} rolls {{roll:d1}} for {{random:<bot>,{{char}}}}{{unknown}}"
    add(card(3, group_only_greetings=["All of you!"]))
    ivy = Roster(home.characters).get("Ivy")

    assert expand(text, "Ivy", "{{char}}") == "{{char}} rolls 1 for Ivy"
    assert (greeting(ivy, "Sam"), greeting(ivy, "Sam", group=True)) == ("Hello Sam, I'm Ivy.", "All of you!")
