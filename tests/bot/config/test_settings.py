import re
from pathlib import Path

import pytest

from dreamkin_bot.config.files import load_settings, setting_keys
from dreamkin_bot.config.settings import Settings
from dreamkin_memory.base.errors import DreamkinError

EXAMPLE = Path(__file__).parents[3] / "config.example.toml"


@pytest.fixture
def load(home):
    home.config.mkdir()

    def with_files(toml="", dotenv=""):
        home.config_file.write_bytes(toml.encode())
        (home.config / ".env").write_bytes(dotenv.encode())
        return load_settings(home)

    return with_files


def test_the_example_config_explains_every_setting():
    explained = re.findall(
        r"^# .+\n(?:#(\w+) = |#?\[(\w+))", EXAMPLE.read_text(encoding="utf-8"), re.MULTILINE
    )

    assert {setting or section for setting, section in explained} >= {
        key.split(".")[-1] for key in setting_keys(Settings)
    }


def test_the_example_config_uncommented_gives_the_defaults(load):
    uncommented = re.sub(
        r"^#(\w+ = (?!.*# example))", r"\1", EXAMPLE.read_text(encoding="utf-8"), flags=re.MULTILINE
    )

    assert "\nrevisions = " in uncommented
    assert load(uncommented).model_dump() == load().model_dump()


def test_the_environment_outranks_dotenv_which_outranks_the_file(load, configure):
    configure(reply__window=6)
    settings = load(
        "[reply]\nwindow = 4\nmax_tokens = 40\ntemperature = 0.4",
        "DREAMKIN_REPLY__WINDOW=5\nDREAMKIN_REPLY__MAX_TOKENS=50\nSOMEONE_ELSES=1",
    )

    assert (settings.reply.window, settings.reply.max_tokens, settings.reply.temperature) == (6, 50, 0.4)


def test_files_as_windows_saves_them_read_the_same(load):
    settings = load(
        '\ufeff[Reply]\r\nWindow = 8\r\n[discord]\r\ntoken = ""\r\n', "\ufeffDREAMKIN_CHARACTER=Otto\r\n"
    )

    assert (settings.reply.window, settings.character, settings.discord.token) == (8, "Otto", None)


@pytest.mark.parametrize(
    ("toml", "complaint"),
    [
        (
            '[model]\n\nbase_ulr = "x"',
            r"config\.toml, line 3: model\.base_ulr .* Did you mean model\.base_url\?",
        ),
        ("[modle]\nname = 'x'", r"line 1: modle .* Did you mean model\?"),
        ("window = 8", r"line 1: window .* Did you mean reply\.window\?"),
        ("_env_file = 'x'", r"line 1: _env_file is not a known key"),
        ('[model]\nname = "a"\n[embedder]\nname = []', r"line 4: embedder\.name: "),
        ("[reply]\nwindow = 1", r"line 2: reply\.window: .* greater than or equal to 4"),
        ('[model]\nbase_url = "localhost:11434"\nname = "x"', r"line 2: model\.base_url: "),
        ('[model]\nbase_url = "http://127.0.0.1/v1"', r"line 1: .*Set model\.name"),
        ("[model]\nname = llama", r"not valid TOML: .*line 2"),
        pytest.param(f"[reply]\nwindow = {'9' * 5000}", r"not valid TOML: .*5000 digits", id="huge number"),
        ('[telegram]\ntoken = "12:“abc”"', r"line 2: telegram\.token: .*Copy it again\.$"),
    ],
)
def test_a_bad_config_is_one_line_with_the_place_and_the_remedy(load, toml, complaint):
    with pytest.raises(DreamkinError, match=complaint) as error:
        load(toml)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("dotenv", "complaint"),
    [
        ("\nDREAMKIN_MODEL_NAME=x", r"\.env, line 2: .* Did you mean DREAMKIN_MODEL__NAME\?"),
        ("DREAMKIN_REPLY__WINDOW=many", r"\.env, line 1: reply\.window: "),
        ("DREAMKIN_MODEL=llama", "cannot be set as one variable"),
        ("DREAMKIN_CHARACTER Otto", r"line 1: this cannot be read"),
    ],
)
def test_a_bad_variable_is_named(load, dotenv, complaint):
    with pytest.raises(DreamkinError, match=complaint):
        load(dotenv=dotenv)


def test_variables_that_an_orchestrator_adds_are_left_alone(load, configure):
    configure(service_host="127.0.0.1", port="tcp://127.0.0.1:80")

    assert load().character == "Wren"
