"""The API, through the real `openai` client, with requests shaped as SillyTavern and Open WebUI send them."""

import asyncio
import base64
import json
import threading
from datetime import timedelta

import httpx2
import openai
import pytest

from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.runtime.library.app import App
from dreamkin_bot.safety.consent import AI_NOTICE
from dreamkin_bot.web.api.application import api_open
from dreamkin_memory import EVERYWHERE, Where, issue_api_key, list_api_keys, locate, revoke_api_key, rule_on
from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.hosted import HostedSheet, save_hosted


class Api:
    def __init__(self, installation, address):
        self.installation, self.address, self.clients = installation, address, []

    def key(self, name, story=None):
        with self.installation.store.writing() as db:
            person = locate(db, Where(name), create=True).person
            return issue_api_key(db, person.id, story, self.installation.now())[1]

    def client(self, name, story=None):
        self.clients.append(
            openai.AsyncOpenAI(base_url=self.address, api_key=self.key(name, story), max_retries=0)
        )
        return self.clients[-1]

    async def log(self, name="Sam"):
        return [line.text async for line in App(self.installation).chat(name).history()]


@pytest.fixture
def settings():
    return {}


@pytest.fixture
async def api(model, configure, settings):
    configure(api__port=0, **settings)
    numbers = iter(range(1, 10_000))
    model.reply = lambda asked: f"Answer {next(numbers)}."
    installation = Installation.open()
    async with api_open(installation) as address:
        yield (served := Api(installation, address))
        for client in served.clients:
            await client.close()
    await installation.close()


def given(**settings):
    return pytest.mark.parametrize("settings", [settings], ids=["set"])


def turns(*texts):
    """ "s: …" is the system's, "a: …" the assistant's, and the rest the user's."""
    roles = {"s: ": "system", "a: ": "assistant"}
    return [
        {"role": roles.get(text[:3], "user"), "content": text[3:] if text[:3] in roles else text}
        for text in texts
    ]


async def say(client, *texts, model="Wren"):
    answer = await client.chat.completions.create(model=model, messages=turns(*texts), temperature=1)
    return answer.choices[0].message.content


async def memories(client, **params):
    return (await client.get("/memories", cast_to=object, options={"params": params}))["data"]


async def test_a_client_resends_its_history_and_only_what_is_new_is_logged(api, model):
    sam, card = api.client("Sam"), "s: Write in the manner of a pirate."
    assert {each.id async for each in sam.models.list()} == {"Otto", "Wren"}

    first = await say(sam, card, "s: [Start a new Chat]", "a: Ahoy.", "yes", model="wren")
    await say(
        sam, card, "a: Ahoy.", "yes", f"a: {first}", "yes", "my dog is called Biscuit", "s: Stay brief."
    )

    assert await api.log() == ["yes", "Answer 1.", "yes", "my dog is called Biscuit", "Answer 2."]
    prompt = model.prompts()[-1]
    assert prompt.index("pirate") < prompt.index("Stay brief") < prompt.index("no sexual content")
    await App(api.installation).chat("Sam").say("hello")
    assert "pirate" not in model.prompts()[-1]


async def test_another_take_is_asked_for_only_by_the_whole_history(api):
    sam = api.client("Sam")
    await say(sam, "good morning")
    assert await say(sam, "s: It is now 9:01.", "good morning") == "Answer 2."
    assert await api.log() == ["good morning", "Answer 2."]

    await say(sam, "good morning", "a: Answer 2.", "good morning")
    await say(sam, "good morning")
    now = api.installation.now()
    api.installation.clock = lambda: now + timedelta(days=1)
    await say(sam, "good morning")
    assert (await api.log())[1::2] == ["Answer 2.", "Answer 3.", "Answer 4.", "Answer 5."]


@pytest.mark.parametrize(
    "request_",
    [
        ["### Task:\nGive a short title.\n### Chat History:\n<chat_history>\nUSER: hi\n</chat_history>"],
        ["s: Available Tools: []", "Query: hi"],
        [
            "s: You are Wren.",
            "hi",
            "a: Answer 1.",
            "s: [Write your next reply from the point of view of Sam]",
        ],
        ["hi", "a: Answer 1.", "s: Sum up the story in 200 words."],
        ["hi", "a: Answer 1.", "[Pause your roleplay and describe the scene.]"],
        ["hi", "a: Answer 1.", "Name this conversation with a title of four words."],
    ],
)
async def test_housekeeping_is_answered_by_the_bare_model_and_not_remembered(api, model, request_):
    sam = api.client("Sam")
    model.Sender = lambda asked: json.dumps({"written_by": "app"})
    await say(sam, "hi")

    assert await say(sam, *request_) == "Answer 2."
    assert "no sexual content" in model.prompts()[-1]
    assert "<notes>" not in model.prompts()[-1]
    assert await say(sam, "hi") == "Answer 3."
    assert await api.log() == ["hi", "Answer 3."]


async def test_a_person_who_speaks_of_titles_is_remembered_without_the_documents_that_were_attached(
    api, model
):
    sam, text = api.client("Sam"), "need a title for my chat with the boss"
    await say(
        sam,
        "### Task:\nRespond to the user query using the provided context.\n<context>\nPay is 40.\n</context>\n"
        f"\n<user_query>\n{text}\n</user_query>\n\n{text}",
    )

    assert await api.log() == [text, "Answer 1."]
    assert "Pay is 40." in model.prompts()[-1]
    await say(sam, text, "a: Answer 1.", "### Task: cheer me up")
    assert "### Task: cheer me up" in await api.log()


async def test_a_reply_streams_before_the_model_has_finished(api, model):
    read = threading.Event()

    def slowly(asked):
        yield "First things first. And "
        assert read.wait(20)
        yield "then the rest."

    model.reply, pieces = slowly, []
    async for chunk in await api.client("Sam").chat.completions.create(
        model="Wren", messages=turns("go on"), stream=True, stream_options={"include_usage": True}
    ):
        read.set()
        pieces += [each.delta.content for each in chunk.choices if each.delta.content]

    assert len(pieces) > 1
    assert "".join(pieces) == "First things first. And then the rest."
    assert chunk.usage.prompt_tokens > 100


async def test_a_client_that_hangs_up_loses_no_message_and_can_go_on(api, model):
    sam, gone = api.client("Sam"), threading.Event()

    def slowly(asked):
        yield "First things first. And "
        gone.wait(20)

    model.reply = slowly
    async with await sam.chat.completions.create(model="Wren", messages=turns("one"), stream=True) as stream:
        await anext(stream)
    model.reply = lambda asked: "Both, then."
    answer = await say(sam, "one", "a: First things first.", "two")
    gone.set()

    assert await api.log() == ["one", "two", answer]


@given(safety__notices=True, privacy__consent="ask")
async def test_a_failure_has_its_status_and_loses_neither_the_message_nor_the_notice(api, model):
    sam, model.down = api.client("Sam"), True
    with pytest.raises(openai.InternalServerError) as failure:
        await say(sam, "are you there")
    assert model.url not in failure.value.message

    model.down = False
    assert await say(sam, "are you there", "hello?") == f"{AI_NOTICE}\n\nAnswer 1."
    assert await api.log() == ["are you there", "hello?", "Answer 1."]
    assert "are you there" in [each["text"] for each in await memories(sam, query="are you there")]


@pytest.mark.parametrize("down", [False, True])
async def test_crisis_contacts_come_in_the_text_even_with_the_model_down(api, model, down):
    model.down = down
    assert "findahelpline" in await say(api.client("Sam"), "i want to kill myself")


@given(safety__messages_a_minute=2)
async def test_messages_takes_and_housekeeping_share_one_rate_limit(api):
    sam = api.client("Sam")
    await say(sam, "one")
    await say(sam, "one")
    for request in (["one"], ["### Task:\nA title"], ["two"], ["two"]):
        with pytest.raises(openai.RateLimitError):
            await say(sam, *request)
    assert await api.log() == ["one", "Answer 2.", "two"]


@given(safety__messages_a_minute=2)
async def test_a_message_that_may_be_housekeeping_counts_once_and_past_the_limit_costs_no_call(api, model):
    sam, verdicts = api.client("Sam"), iter(["person", "app"])
    model.Sender = lambda asked: json.dumps({"written_by": next(verdicts)})
    await say(sam, "need a title for my chat with the boss")
    await say(sam, "give this conversation a title")
    calls = len(model.asked)

    with pytest.raises(openai.RateLimitError):
        await say(sam, "summarise this conversation")

    assert len(model.asked) == calls
    assert await api.log() == ["need a title for my chat with the boss", "Answer 1."]


async def test_a_character_that_was_added_meanwhile_is_offered(api, home):
    home.characters.mkdir(exist_ok=True)
    (home.characters / "ivy.toml").write_text('name = "Ivy"\n')
    assert "Ivy" in [each.id async for each in api.client("Sam").models.list()]


@given(spending__daily_tokens_per_person=100)
async def test_a_key_has_its_persons_cap(api, model):
    for text in ("hello", "### Task:\nA title"):
        with pytest.raises(openai.RateLimitError) as refusal:
            await say(api.client("Sam"), text)
        assert refusal.value.code == "insufficient_quota"
    assert not model.asked


async def test_commands_and_their_buttons_work_but_never_with_the_operators_rights(api):
    sam = api.client("Sam")
    assert "for the admins" in await say(sam, "/admin health")
    await say(sam, "/remember my locker code is 4471")
    assert "/1 " in await say(sam, "/forget everything")
    await say(sam, "/1")
    assert await api.log() == []

    with api.installation.store.writing() as db:
        rule_on(db, EVERYWHERE, "terminal:sam", allowed=False)
    with pytest.raises(openai.PermissionDeniedError):
        await say(sam, "### Task:\nA title")


async def test_one_key_never_reaches_anothers_memories(api, model):
    sam, ana = api.client("Sam"), api.client("Ana")
    await say(sam, "My dog is called Biscuit")
    await App(api.installation).dream()
    added = await sam.post("/memories", cast_to=object, body={"text": "my locker code is 4471"})
    assert added in await memories(sam)
    assert "Biscuit" in (await memories(sam, query="dog"))[0]["text"]
    before = await api.log()

    await ana.chat.completions.create(
        model="Wren", user="Sam", messages=[{"role": "user", "name": "Sam", "content": "my dog? my locker?"}]
    )
    seen = [model.prompts()[-1], await say(ana, "/memory dog"), await memories(ana, query="dog locker")]
    assert "Biscuit" not in str(seen)
    assert "4471" not in str(seen)
    for number in range(1, added["id"] + 1):
        with pytest.raises(openai.NotFoundError):
            await ana.delete(f"/memories/{number}", cast_to=object)
    assert await api.log() == before

    assert await sam.delete(f"/memories/{added['id']}", cast_to=object) == {"messages": 1, "memories": 1}
    assert "4471" not in str([await api.log(), await memories(sam, query="locker code")])


async def test_a_key_for_a_story_keeps_its_fiction_and_its_takes_out_of_real_life(api, model):
    player, sam = api.client("Sam", "The fen"), api.client("Sam")
    said = "My dragon is called Ember"
    await say(player, said)
    await say(player, said)
    assert "2. ✓ Answer 2." in await say(player, "/take")
    assert await say(player, said, "a: Answer 2.", "s: [Continue your last message.]") == "Answer 3."
    assert "for the story The fen alone" in await say(player, "/story leave")
    await App(api.installation).dream()

    await say(sam, "what is my dragon called")
    assert "Ember" not in model.prompts()[-1] + str(await memories(sam, query="dragon Ember"))
    assert "Ember" in str(await memories(player, query="dragon"))
    await say(sam, "/story delete The fen")
    await say(sam, "/1")
    await say(player, "I draw my sword")
    assert "sword" not in str(await memories(sam, query="sword"))


@given(vision_model__name="eyes")
async def test_a_picture_in_a_message_is_described(api, model):
    url = f"data:image/png;base64,{base64.b64encode(b'picture').decode()}"
    content = [{"type": "text", "text": "look"}, {"type": "image_url", "image_url": {"url": url}}]
    await api.client("Sam").chat.completions.create(
        model="Wren", messages=[{"role": "user", "content": content}]
    )
    assert (await api.log())[0] == "look\n[image: Answer 1.]"


async def test_errors_have_openais_shape(api):
    sam = api.client("Sam")
    with pytest.raises(openai.NotFoundError, match="Otto, Wren"):
        await say(sam, "hi", model="gpt-4")
    await api.installation.store.write(save_hosted, HostedSheet("discord:1", Character(name="Mira")))
    await api.installation.follow_changes()
    assert api.installation.roster.find("Mira")
    with pytest.raises(openai.NotFoundError):
        await say(sam, "hi", model="Mira")
    async with httpx2.AsyncClient(base_url=api.address, headers=sam.auth_headers) as http:
        wordless = json.dumps(
            {
                "model": "Wren",
                "messages": [
                    {"role": "system", "content": [{"type": "image_url", "image_url": {"url": ""}}]}
                ],
            }
        )
        assert (await http.put("/memories")).headers["allow"] == "GET, POST"
        for body, status in (
            ("{", 400),
            (wordless, 400),
            ('{"model": "Wren"}', 400),
            (" " * 30_000_001, 413),
        ):
            answer = await http.post(
                "/chat/completions", content=body, headers={"content-type": "application/json"}
            )
            assert (answer.status_code, answer.json()["error"]["type"]) == (status, "invalid_request_error")
    with api.installation.store.writing() as db:
        revoke_api_key(db, list_api_keys(db)[0])
    with pytest.raises(openai.AuthenticationError) as refusal:
        await sam.models.list()
    assert refusal.value.code == "invalid_api_key"


async def test_the_llm_library_holds_a_conversation(api, monkeypatch, tmp_path):
    monkeypatch.setenv("LLM_USER_PATH", str(tmp_path))
    from llm.default_plugins.openai_models import Chat

    wren = Chat("wren", model_name="Wren", api_base=api.address)
    conversation, key = wren.conversation(), api.key("Sam")
    for text, stream in (("hello", True), ("again", False)):
        await asyncio.to_thread(conversation.prompt(text, system="Be brief.", key=key, stream=stream).text)

    assert await api.log() == ["hello", "Answer 1.", "again", "Answer 2."]


async def test_the_routes_keep_to_their_description(api):
    import schemathesis
    from hypothesis import given, settings
    from schemathesis.specs.openapi import checks

    headers = {"Authorization": f"Bearer {api.key('Sam')}"}
    wanted = [
        schemathesis.checks.not_a_server_error,
        checks.status_code_conformance,
        checks.content_type_conformance,
        checks.response_schema_conformance,
    ]

    def fuzz():
        schema = schemathesis.openapi.from_url(api.address.replace("/v1", "/openapi.json"))
        operations = [each.ok() for each in schema.get_all_operations()]
        for operation in operations:

            @settings(max_examples=10)
            @given(case=operation.as_strategy())
            def each(case):
                if isinstance(case.body, dict):
                    case.body["model"] = "Wren"
                case.call_and_validate(headers=headers, checks=wanted)

            each()
        return len(operations)

    assert await asyncio.to_thread(fuzz) == 6


def test_a_key_is_printed_once_stored_hashed_listed_and_revoked(dreamkin, store):
    key = dreamkin("key add --user Sam --story Fen").out.strip()

    with store.reading() as db:
        assert key[3:-4] not in str(db.exec_driver_sql("select * from api_keys").all())
    assert dreamkin("key list").out.startswith(f"1: …{key[-4:]}, for Sam, in the story Fen")
    dreamkin("key revoke 1")
    assert dreamkin("key list").out == ""
    assert "no such key" in dreamkin(f"key revoke {key}", fails=True).error


async def test_a_server_s_own_character_is_not_offered(api):
    await api.installation.store.write(save_hosted, HostedSheet("discord:1", Character(name="Mira")))
    await api.installation.follow_changes()

    with pytest.raises(openai.NotFoundError):
        await api.client("Sam").chat.completions.create(
            model="Mira", messages=[{"role": "user", "content": "hi"}]
        )


async def test_a_key_cannot_link_an_account_that_would_outlast_it(api):
    assert await say(api.client("Sam"), "/link") == "A key cannot link accounts."


async def test_a_person_at_risk_is_never_taken_for_an_apps_housekeeping(api, model):
    said = "summarise our chat for my family, i am going to kill myself tonight"

    await say(api.client("Sam"), said)

    assert said in await api.log()
    assert {each.purpose for each in model.asked} == {"reply"}
