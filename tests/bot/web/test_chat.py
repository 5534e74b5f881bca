"""The chat page, as it is used with no script. test_browser.py has it with one."""

import html
import io
import json
import re
import threading
import zipfile
from datetime import UTC, datetime

import pytest
from sqlalchemy import select

from dreamkin_bot.web.markdown import markdown
from dreamkin_bot.web.studio.chat import thread
from dreamkin_memory import MemoryKind, Provenance, inner_gate, minds_among
from dreamkin_memory.memories.storing import NewMemory, remember
from dreamkin_memory.store.tables.conversations import messages, witnesses
from tests.support.sleeper import finding

TALK = "/workshop/talk?name=Wren"


def last_reply(page):
    return re.findall(r"/workshop/talk/replies/\d+", page.text)[-1]


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("*waves* **hi**\nthere", "<em>waves</em> <strong>hi</strong><br />\nthere"),
        ("2*3*4 <smiles> &amp;", "2*3*4 &lt;smiles&gt; &amp;amp;"),
        ("[go](javascript:alert(1))", "[go](javascript:alert(1))"),
        ("[go](/workshop)", "[go](/workshop)"),
    ],
)
def test_markdown_is_rendered_and_html_stays_text(typed, shown):
    assert markdown(typed) == f"<p>{shown}</p>\n"


def test_a_picture_in_a_message_is_never_loaded():
    assert "<img" not in markdown("![](https://elsewhere.example/pixel.png)")


async def test_an_answer_is_kept_erased_or_reworded(studio, model):
    async def answer(draft, **verdict):
        model.reply = lambda asked: draft
        page = await studio.post(TALK, data={"text": "What now?"})
        return await studio.submit(f"{last_reply(page)}/feedback?name=Wren", **verdict)

    assert re.search(r"Dig first\. \S+ remembered", await answer("Dig first.", verdict="keep"))
    assert "Give up." not in await answer("Give up.", verdict="reject")
    page = await answer("Buy a rotavator.", verdict="rewrite", text="Borrow a fork.", lesson="No shopping")
    assert re.search(r"Borrow a fork\. \S+ edited", page)

    await studio.submit(TALK, text="And then?")
    prompt = model.prompts()[-1]
    assert ("Borrow a fork." in prompt, "rotavator" in prompt, "Give up." in prompt) == (True, False, False)
    assert "You were taught" in prompt


async def test_when_the_model_is_down_the_message_is_kept_and_health_says_so(studio, model):
    assert "Nothing has gone wrong" in await studio.read("/health")
    model.down = True
    assert "Your message is kept. Ask again" in await studio.submit(TALK, text="Anyone there?")
    assert re.search(
        r"Replies: the model failed once in the last day, and has not", await studio.read("/health")
    )
    assert "503" in await studio.submit("/health/test")

    model.down = False
    assert "Mm-hm." in await studio.submit(TALK, again=True)
    assert "but has answered since" in await studio.read("/health")


async def test_why_shows_lookups_lore_cost_and_the_exact_prompt_until_part_of_it_is_forgotten(studio, model):
    await studio.submit(
        "/workshop/lore?name=Wren", title="The weir", text="Built in 1850.", keys="weir", enabled="on"
    )
    await studio.submit(TALK, text="/remember my locker code is 4471")
    call = {
        "id": "1",
        "type": "function",
        "function": {"name": "search", "arguments": '{"query": "locker 4471"}'},
    }
    looking = {"choices": [{"index": 0, "message": {"role": "assistant", "tool_calls": [call]}}]}
    drafts = iter([(200, looking), "Past the mill."])
    model.reply = lambda asked: next(drafts)
    reply = last_reply(await studio.post(TALK, data={"text": "where is the weir"}))

    why = await studio.read(reply, name="Wren")
    assert re.search(r"Used search for “locker 4471”, and found: .*my locker code is 4471", why)
    assert "The weir" in why
    assert "test-model, 2 calls" in why
    assert " ".join(model.asked[-1].body["messages"][0]["content"].split()) in why

    await studio.submit(TALK, text="/forget locker")
    await studio.submit("/workshop/talk/press?name=Wren", answer=await studio.field(TALK, "answer"), button=0)
    why = await studio.read(reply, name="Wren")
    assert "4471" not in why
    assert "The exact prompt is gone" in why


async def test_a_button_of_an_earlier_answer_presses_nothing(studio):
    await studio.submit(TALK, text="hello")
    await studio.submit(TALK, text="/privacy")
    earlier = await studio.field(TALK, "answer")
    await studio.submit(TALK, text="/forget everything")

    assert "earlier answer" in await studio.submit(
        "/workshop/talk/press?name=Wren", 400, answer=earlier, button=0
    )
    assert "Sam: hello" in await studio.read(TALK)


async def test_choosing_another_character_goes_to_their_chat_and_leaves_this_one_as_it_was(studio):
    assert (await studio.post(TALK, data={"text": "/character otto"})).url.params["name"] == "Otto"
    assert "Wren: Mm-hm." in await studio.submit(TALK, text="still you?")


async def test_the_whole_history_can_be_paged_through(studio, monkeypatch):
    for module in ("thread", "talk_page"):
        monkeypatch.setattr(f"{thread.__package__}.{module}.PAGE", 2)
    for number in range(3):
        page = await studio.post(TALK, data={"text": f"line {number}"})

    seen = re.findall(r"line \d", page.text)
    while earlier := re.search(r'href="(/workshop/talk/earlier.*?)"', page.text):
        page = await studio.get(earlier[1].replace("&amp;", "&"))
        seen += re.findall(r"line \d", page.text)
    assert seen == ["line 2", "line 1", "line 0"]


async def test_what_a_dream_kept_appears_in_the_chat_and_its_failure_on_the_dreams_page(studio, model):
    await studio.submit(TALK, text="My dog is called Biscuit")
    model.down = True
    assert "answered 503" in await studio.submit("/minds/1/dreams", 503)
    assert "failed when it was last asked for a dream" in await studio.read("/minds/1/dreams")
    model.down = False
    page = await studio.submit("/workshop/talk/dream?name=Wren")
    assert re.search(r"Wren dreamt, and kept .*Sam has a dog named Biscuit", page)


async def test_the_author_s_own_correction_outlives_what_it_corrected(studio, installation):
    await studio.submit(TALK, text="i work at the library in ghent")
    with installation.store.writing() as db:
        (mind,) = minds_among(db, db.scalars(select(witnesses.c.mind_id)).all())
        told = inner_gate(mind).messages(db, messages.c.character_id.is_(None))
        old = remember(
            db, mind, NewMemory(MemoryKind.FACT, "Works in Ghent.", told, Provenance.TOLD, 0.8, 0.5)
        )
    path = f"/minds/{mind.id}/memories"

    await studio.submit(f"{path}/{old}/edit", text="Works in Bruges.", how="changed")
    page = await studio.submit(f"{path}/{old}/erase")

    assert ("Bruges" in page, "Ghent" in page) == (True, False)


async def test_the_author_overrules_how_a_lesson_was_judged(studio, model):
    model.LessonComparison = lambda asked: json.dumps({"lessons": [{"number": 1, "bearing": "opposes"}]})
    reply = last_reply(await studio.post(TALK, data={"text": "What now?"}))
    for lesson in ("no puns", "no riddles"):
        page = await studio.post(
            f"{reply}/feedback?name=Wren", data={"verdict": "rewrite", "text": "Dig.", "lesson": lesson}
        )

    button = re.search(r'name="button" value="(\d)"><button class="small">No, keep both', page.text)[1]
    pressed = {"answer": await studio.field(TALK, "answer"), "button": button}
    assert "That adds to 1 earlier lesson" in await studio.submit("/workshop/talk/press?name=Wren", **pressed)


async def test_a_reply_is_sent_as_it_is_written_and_can_be_stopped(studio, model):
    stopped, script = threading.Event(), {"hx-request": "true"}

    def slowly(asked):
        yield "Oh *dear* me. First things first. And "
        stopped.wait(60)

    model.reply = slowly
    shown = await studio.post(TALK, data={"text": "go on"}, headers=script)
    async with studio.stream(
        "GET", re.search(r'connect="(.*?)"', shown.text)[1].replace("&amp;", "&")
    ) as live:
        lines = live.aiter_lines()
        while "<em>dear</em>" not in await anext(lines):
            pass
        after = await studio.post("/workshop/talk/act?name=Wren", data={"do": "stop"}, headers=script)
        stopped.set()
        assert "event: stale" in [line async for line in lines]
    assert ("Ask again" in after.text, "First things" in after.text) == (True, False)


async def test_what_a_dream_doubted_is_kept_from_the_chat_with_one_press(studio, model):
    model.dream = finding({"I like tea": "Sam likes tea from Assam."})
    await studio.submit(TALK, text="I like tea")
    page = await studio.post("/workshop/talk/dream?name=Wren")
    assert "was not sure of this" in page.text

    await studio.submit(re.search(r"/workshop/talk/doubts/[^\"]+", page.text)[0], keep=True)

    assert "tea from Assam" in await studio.read("/workshop/talk/memory", name="Wren")


async def test_export_is_a_download_until_the_talk_goes_on(studio):
    await studio.submit(TALK, text="my dog is called biscuit")
    page = await studio.post(TALK, data={"text": "/export"})
    address = html.unescape(re.search(r'/workshop/talk/file[^"]+', page.text)[0])

    with zipfile.ZipFile(io.BytesIO((await studio.get(address)).content)) as packed:
        assert all(b"biscuit" in packed.read(name) for name in packed.namelist())
    await studio.submit(TALK, text="/undo")
    assert (await studio.get(address)).status_code == 404


async def test_the_author_takes_another_name_and_keeps_their_memories(studio, model):
    await studio.submit(TALK, text="/remember my dog is called biscuit")
    await studio.submit("/setup/character", name="Wren", you="Maya")

    assert "Maya: hows my dog" in await studio.submit(TALK, text="hows my dog")
    assert all(each in model.prompts()[-1] for each in ("Maya", "biscuit"))
    assert "you are still --user Sam" in await studio.read("/setup/character")


async def test_pages_tell_the_time_in_the_author_s_zone_and_render_emphasis(studio, installation, model):
    installation.clock = lambda: datetime(2026, 3, 1, 20, 5, tzinfo=UTC)
    model.reply = lambda asked: "*nods* Quite."
    await studio.submit(TALK, text="hello")

    assert "05:05" in await studio.submit(TALK, text="/timezone tokyo")
    assert "2 March 2026, 05:05" in await studio.read("/minds/1/replies")
    for page in ("replies", "conversations?q=nods", "conversations/1"):
        assert "<em>nods</em>" in (await studio.get(f"/minds/1/{page}")).text
