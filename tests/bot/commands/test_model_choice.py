"""Named models, a character's own settings, and `/admin model`."""

import pytest

from dreamkin_bot.config.files import load_settings
from dreamkin_memory import DreamkinError
from tests.support.model_server import ModelServer
from tests.support.stored import everything_stored

CONFIG = """
[model]
top_p = 0.9
stop = "\\nSam:"
headers = { X-Title = "Dreamkin" }
extra_body = { safetySettings = { harmBlock = "" } }

[models.Big]
name = "big-model"

[characters.Otto]
model = "big"
temperature = 1.3
extra_body = { seed = 7 }
"""


@pytest.fixture
def write(home):
    home.config.mkdir()
    return home.config_file.write_text


def test_sampling_headers_and_extra_fields_are_sent_as_written(dreamkin, model, write):
    write(CONFIG)
    dreamkin("chat --user Sam", "hi")
    dreamkin("chat --user Ana --character Otto", "hi")

    wren, otto = model.asked
    assert {
        "top_p": 0.9,
        "stop": ["\nSam:"],
        "safetySettings": {"harmBlock": ""},
    }.items() <= wren.body.items()
    assert wren.headers["x-title"] == "Dreamkin"
    assert {"model": "big-model", "temperature": 1.3, "seed": 7}.items() <= otto.body.items()
    assert "top_p" not in otto.body


def test_a_place_outranks_a_character_and_each_can_be_reset(dreamkin, model, write):
    write(CONFIG)
    steps = ("BIG character:wren", "default", "reset", "reset character:Wren")

    dreamkin("chat --user Sam", *(line for step in steps for line in (f"/admin model {step}", "hi")))

    assert [asked.body["model"] for asked in model.asked if asked.purpose == "reply"] == [
        "big-model",
        "test-model",
    ] * 2


def test_a_model_at_another_address_gets_neither_the_chat_models_key_nor_its_headers(
    dreamkin, write, configure
):
    write(CONFIG)
    with ModelServer() as other:
        configure(
            model__api_key="sk-mine", models__local__name="m", models__local__base_url=f"{other.url}/v1"
        )
        dreamkin("chat --user Sam", "/admin model local", "hi")

    assert {"authorization", "x-title"}.isdisjoint(map(str.lower, other.asked[0].headers))


def test_a_key_typed_as_a_name_is_neither_repeated_nor_kept(dreamkin, store):
    chat = dreamkin("chat --user Sam", "/admin model sk-oops-123")

    assert "Never type a key here" in chat.out + chat.err
    with store.reading() as db:
        assert "sk-oops" not in chat.out + chat.err + everything_stored(db)


async def test_an_admin_who_is_not_the_operator_cannot_switch(telegram):
    async with telegram.running():
        cafe = await telegram.group("Wren")

        assert "Only the operator" in await telegram.command("Ida", "admin model", cafe, name="default")


@pytest.mark.parametrize(
    ("toml", "complaint"),
    [
        ('[models.fast]\nprovider = "groq"', "“fast” has no name"),
        ('[models.fast]\nname = "m"', "“fast” has no provider or base_url"),
        ('[models.default]\nname = "m"', "cannot name a model"),
        ('[characters.Wren]\nmodel = "fats"', r"no \[models\.fats\]"),
        ('[model]\nprovider = "opnai"\nname = "m"', "line 2: .*choose from openai"),
        ('[model]\nheaders = { "a b" = "c" }', "cannot be sent"),
    ],
)
def test_a_mistake_in_the_settings_is_named(home, write, toml, complaint):
    write(toml)

    with pytest.raises(DreamkinError, match=complaint):
        load_settings(home)


def test_a_storys_state_is_kept_by_the_model_that_tells_it(dreamkin, model, write):
    write(CONFIG)
    dreamkin("chat --user Sam", "/story new Heist", "/admin model big", "we enter the vault", "/story recap")

    assert {asked.body["model"] for asked in model.asked if asked.purpose == "PresentState"} == {"big-model"}
