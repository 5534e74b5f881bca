import os
import stat
from dataclasses import replace

import discord
import pytest

from dreamkin_bot.config.files import load_settings
from dreamkin_bot.config.providers import PROVIDERS
from dreamkin_bot.platforms.discord.login import PERMISSIONS
from dreamkin_bot.runtime import model_setup
from evals.servers import free_port
from tests.support.providers import Anthropic, Ollama
from tests.support.token_checks import Platforms


@pytest.fixture
def platforms(configure, monkeypatch):
    with Platforms() as server:
        monkeypatch.setattr(discord.http.Route, "BASE", server.url)
        configure(telegram__base_url=server.url)
        yield server


@pytest.fixture
def tokens(platforms, configure):
    configure(
        discord__token="1:good", telegram__token="1:good", access__operators='["discord:1", "telegram:2"]'
    )
    return platforms


@pytest.mark.sqlite
def test_a_sound_installation_passes_and_no_update_is_acknowledged(dreamkin, tokens, configure):
    configure(qdrant__url="")
    lines = dreamkin("doctor").out.splitlines()

    assert [line.split()[0] for line in lines] == ["ok"] * 6
    assert any("make the bot an admin that may delete messages" in line for line in lines)
    assert b"offset" not in tokens.polled_with


@pytest.mark.parametrize(
    ("attribute", "value", "fails", "advice"),
    [
        ("flags", 0, True, "The Message Content intent is off"),
        ("permissions", PERMISSIONS.value & ~(1 << 29), False, "In Cafe the bot lacks Manage Webhooks."),
        ("reads_groups", False, False, "Send /setprivacy to @BotFather"),
        ("webhook", "https://example.org", True, "A webhook takes this bot's messages"),
        ("rival", True, False, "already polling"),
    ],
)
def test_doctor_names_what_is_wrong_on_a_platform(dreamkin, tokens, attribute, value, fails, advice):
    setattr(tokens, attribute, value)

    assert advice in dreamkin("doctor", fails=fails).out


@pytest.mark.sqlite
def test_doctor_goes_on_past_each_fault_and_shows_no_token(dreamkin, platforms, model, configure, home):
    dreamkin("doctor")
    model.down = True
    configure(discord__token="1:stale", telegram__token="1:stale", key="wrong", qdrant__url=platforms.url)

    checked = dreamkin("doctor", fails=True)

    for advice in (
        "does not open",
        "503",
        "qdrant.api_key",
        "Discord refused",
        "Telegram refused",
        "No operator",
    ):
        assert advice in checked.out
    assert "Found 5 faults" in checked.error
    assert "1:stale" not in checked.out


@pytest.fixture
def blank_slate(model, monkeypatch):
    for key in ("BASE_URL", "NAME"):
        monkeypatch.delenv(f"DREAMKIN_MODEL__{key}")


def test_setup_tests_each_answer_and_writes_a_config_that_works(
    dreamkin, platforms, model, home, blank_slate
):
    answers = [
        "localhost",
        f"{model.url}/v1",
        "test-model",
        "sk-1",
        "1:typo",
        "y",
        "1:good",
        "1:good",
    ]

    asked = dreamkin("setup", *answers, "@sam", "123", "telegram:456")

    assert "Discord refused the token" in asked.out
    assert f"client_id=77&scope=bot+applications.commands&permissions={PERMISSIONS.value}" in asked.out
    assert "https://t.me/dk_bot" in asked.out
    assert "daily_tokens_per_person = 2000000" in home.config_file.read_text()
    assert os.name == "nt" or stat.S_IMODE(home.config_file.stat().st_mode) == 0o600
    assert list(load_settings(home).access.operators) == ["discord:123", "telegram:456"]
    assert dreamkin("chat --user Sam", "hello").out.endswith("Mm-hm.\n")
    assert model.asked[-1].headers["authorization"] == "Bearer sk-1"


def test_setup_again_keeps_what_was_there(dreamkin, model, home, blank_slate):
    home.config.mkdir()
    written = (
        f'# mine\n[Model]\nbase_url = "{model.url}/v1"\nname = "m"\napi_key = "sk-1"\n[reply]\nwindow = 8\n'
    )
    home.config_file.write_text(written)

    dreamkin("setup", "", "", "", "", "")

    assert home.config_file.read_text() == written


def test_setup_left_half_way_writes_nothing(dreamkin, home, blank_slate):
    assert "nothing was written" in dreamkin("setup", "", fails=True).err
    assert not home.config_file.exists()


@pytest.fixture
def at_loopback(monkeypatch):
    """Move every provider's usual address to a stand-in, or to a port on which nothing listens."""

    def move(**servers):
        for key, each in PROVIDERS.items():
            url = f"{servers[key].url}/v1" if key in servers else f"http://127.0.0.1:{free_port()}/v1"
            monkeypatch.setitem(PROVIDERS, key, replace(each, url=url))

    return move


def test_setup_takes_a_provider_by_name_and_a_model_from_its_list(dreamkin, home, blank_slate, at_loopback):
    with Anthropic() as server:
        at_loopback(anthropic=server)
        asked = dreamkin("setup", "Anthropic", "right-key", "sonnet", "1", "", "")

    assert "replies, uses tools and dreams" in asked.out
    assert (
        'provider = "anthropic"\napi_key = "right-key"\nname = "claude-sonnet-5"'
        in home.config_file.read_text()
    )


def test_setup_finds_a_local_server_when_asked(dreamkin, home, blank_slate, at_loopback):
    with Ollama() as server:
        server.knows_key = lambda headers: True
        at_loopback(ollama=server)
        asked = dreamkin("setup", "find", "", "", "", "")

    assert "Found Ollama, with 1 model" in asked.err
    assert (load_settings(home).model.provider, load_settings(home).model.name) == ("ollama", "qwen3:8b")


@pytest.mark.parametrize(("needed", "offered"), [(0, True), (1e15, False)])
def test_the_larger_built_in_model_is_offered_only_where_it_fits(monkeypatch, needed, offered):
    for need in ("_LARGER_NEEDS_MEMORY", "_LARGER_NEEDS_DISK"):
        monkeypatch.setattr(model_setup, need, needed)

    assert ("smollm3" in [each.key for each in model_setup.provider_choices()]) is offered
