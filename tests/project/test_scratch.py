import os
import subprocess
import sys
from pathlib import Path

from dreamkin_bot.config.files import load_settings
from dreamkin_bot.config.home import Home
from evals.scratch import MODELS, scratch, scratch_installation


def test_an_eval_sees_none_of_the_operators_settings(model, configure, monkeypatch, tmp_path):
    Path(".env").write_text("DREAMKIN_CHARACTER=Otto\n")
    configure(database__url="postgresql://127.0.0.1/live")
    monkeypatch.setenv("dreamkin_qdrant__url", model.url)
    before = dict(os.environ)

    with scratch(reply__window=7) as folder:
        home = Home.find()
        settings = load_settings(home)

    assert home == Home.under(folder)
    assert (settings.database.url, settings.qdrant.url, settings.model.base_url) == (None, None, None)
    assert (settings.character, settings.reply.window) == ("Wren", 7)
    assert (dict(os.environ), Path.cwd(), folder.exists()) == (before, tmp_path, False)


async def test_an_eval_may_take_the_models_and_no_more(model, configure):
    configure(character="Otto")

    async with scratch_installation(MODELS) as installation:
        settings = installation.settings
        assert installation.home.database.exists()

    assert (settings.model.name, settings.embedder.name) == ("test-model", "bag-of-words")
    assert settings.character == "Wren"


def test_a_model_file_and_the_evals_are_still_found_from_the_new_folder(configure, tmp_path):
    Path("small.gguf").touch()
    configure(model__name="small.gguf")

    with scratch(MODELS):
        assert load_settings(Home.find()).model.name == str(tmp_path / "small.gguf")
        subprocess.run([sys.executable, "-m", "evals.dream_stories"], check=True)
