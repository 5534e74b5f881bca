"""Setting up in the studio. test_browser.py walks through it from a new installation."""

import discord
import pytest

from dreamkin_bot.config.files import load_settings
from dreamkin_bot.web.studio import setup_pages
from tests.support.model_server import ModelServer
from tests.support.token_checks import Platforms


@pytest.fixture(autouse=True)
def _nothing_set(model, configure, monkeypatch):
    for key in ("BASE_URL", "NAME"):
        monkeypatch.delenv(f"DREAMKIN_MODEL__{key}")
    with Platforms() as server:
        monkeypatch.setattr(discord.http.Route, "BASE", server.url)
        configure(telegram__base_url=server.url)
        yield


async def test_a_model_is_saved_only_once_it_works_and_its_key_goes_nowhere_else(studio, model, home):
    form = {"source": "other", "base_url": f"{model.url}/v1", "name": "chosen", "api_key": "sk-secret"}
    model.down = True
    refused = await studio.post("/setup/model", data=form)
    assert "nothing was saved" in refused.text
    assert not home.config_file.exists()

    model.down = False
    await studio.submit("/setup/model", **form)
    await studio.submit("/setup/model", **form | {"api_key": ""})
    await studio.submit("/workshop/talk?name=Wren", text="hello")
    assert (model.asked[-1].body["model"], model.asked[-1].headers["authorization"]) == (
        "chosen",
        "Bearer sk-secret",
    )
    assert load_settings(home).spending.daily_tokens_per_person
    assert (
        "sk-secret"
        not in refused.text + (await studio.get("/setup")).text + (await studio.get("/audit")).text
    )

    with ModelServer() as other:
        await studio.submit("/setup/model", **form | {"base_url": f"{other.url}/v1", "api_key": ""})
    assert other.asked
    assert "sk-secret" not in str(other.asked) + home.config_file.read_text()


async def test_servers_on_this_machine_are_offered(studio, monkeypatch):
    async def found():
        return {"ollama": ["a-model"]}

    monkeypatch.setattr(setup_pages, "find_local_servers", found)
    assert "Found Ollama, with a-model" in (await studio.post("/setup/model/servers")).text


@pytest.mark.parametrize(
    ("platform", "link"), [("discord", "https://discord.com/oauth2"), ("telegram", "https://t.me/")]
)
async def test_a_token_is_tested_saved_and_answered_with_the_link(studio, home, platform, link):
    path = f"/setup/platforms/{platform}"
    assert "An id is a number" in await studio.submit(path, 400, token="1:good", own_id="@sam")
    refused = await studio.post(path, data={"token": "1:typo"})
    assert (refused.status_code, "1:typo" in refused.text) == (400, False)

    page = (await studio.post(path, data={"token": "1:good", "own_id": "123"})).text

    assert (f'href="{link}' in page, "1:good" in page) == (True, False)
    settings = load_settings(home)
    assert getattr(settings, platform).token.get_secret_value() == "1:good"
    assert list(settings.access.operators) == [f"{platform}:123"]
