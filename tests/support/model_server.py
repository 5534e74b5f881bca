"""An OpenAI-compatible endpoint that records what it is asked and answers as a test tells it to."""

import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

from dreamkin_memory.language.words import content_words
from tests.support.loopback import Loopback

DIMENSIONS = 256
BREAK = object()


@dataclass
class Asked:
    body: dict
    headers: dict

    @property
    def text(self):
        return "\n".join(str(message["content"]) for message in self.body["messages"])

    @property
    def last(self):
        return self.body["messages"][-1]["content"]

    @property
    def schema(self):
        return self.body.get("response_format", {}).get("json_schema", {})

    @property
    def purpose(self):
        """One of reply, summary, dream for a scene, or else the name of the type that is asked for."""
        system = str(self.body["messages"][0]["content"])
        if "running summary" in system:
            return "summary"
        kind = self.schema.get("name", "reply")
        return "dream" if kind == "Proposal" else kind


def bag_of_words(text):
    """A stand-in for meaning: texts are near each other when they share words."""
    vector = [0.0] * DIMENSIONS
    for word in content_words(text):
        vector[zlib.crc32(word.encode()) % DIMENSIONS] += 1
    return vector


def dream_of_pets(asked):
    """Finds lines such as "My dog is called Biscuit", as a capable model would."""
    pattern = r'^(\d+)\. (\w+): ".*?([Mm]y (\w+) is called (\w+))'
    facts = [
        {"line": int(line), "quote": quote, "fact": f"{speaker} has a {pet} named {name}.", "significance": 3}
        for line, speaker, quote, pet, name in re.findall(pattern, asked.text, re.MULTILINE)
    ]
    witnesses = re.search(r"You keep the memory of (.+?)\. ", asked.text)[1].split(" and ")
    episodes = [
        {
            "scene": scene,
            "witness": witness,
            "episode": f"I heard that {told[0]}",
            "gist": "talk of pets",
            "significance": 3,
        }
        for scene, lines in enumerate(re.split(r"^Scene \d+", asked.last, flags=re.MULTILINE)[1:], start=1)
        if (told := [fact["fact"] for fact in facts if f"\n{fact['line']}. " in lines])
        for witness in witnesses
    ]
    return json.dumps({"episodes": episodes, "facts": facts})


def emptiest_answer(asked):
    """The least that fits the schema asked for: a model with nothing to say."""
    root = asked.schema["schema"]

    def least(schema):
        if "$ref" in schema:
            return least(root["$defs"][schema["$ref"].rpartition("/")[2]])
        if "anyOf" in schema:
            return least(schema["anyOf"][-1])
        if "enum" in schema:
            return schema["enum"][0]
        if schema["type"] == "object":
            return {key: least(schema["properties"][key]) for key in schema.get("required", [])}
        blanks = {"array": [], "string": "", "boolean": False, "null": None}
        return blanks.get(schema["type"], schema.get("minimum", 0))

    return json.dumps(least(root))


class ModelServer(Loopback):
    """Each purpose is answered by the attribute of its name: given an `Asked`, it returns a text, a
    (status, body), or an iterator of texts, each sent as it comes. A `BREAK` among them drops the connection.
    """

    def __init__(self):
        super().__init__()
        self.asked = []
        self.embedded = []
        self.down = self.embedder_down = False
        self.reply = lambda asked: "Mm-hm."
        self.summary = lambda asked: "They chatted."
        self.dream = dream_of_pets

    def prompts(self, purpose="reply"):
        return [asked.text for asked in self.asked if asked.purpose == purpose]

    def answer(self, path, headers, body):
        if path.endswith("/transcriptions"):  # a voice note in the tests is its own words
            return 200, {
                "text": re.search(rb'filename="voice.*?\r\n\r\n(.*?)\r\n--', body, re.DOTALL)[1].decode()
            }
        if not body:  # it tells nothing about itself
            return 404, {}
        request = json.loads(body)
        if path.endswith("/speech"):
            return self.speech(request)
        if path.endswith("/embeddings"):
            if self.embedder_down:
                return 503, {"error": {"message": "overloaded"}}
            self.embedded += request["input"]
            return 200, {"data": [{"embedding": bag_of_words(text)} for text in request["input"]]}
        if self.down:
            return 503, {"error": {"message": "overloaded"}}
        asked = Asked(request, dict(headers))
        self.asked.append(asked)
        answer = getattr(self, asked.purpose, emptiest_answer)(asked)
        if isinstance(answer, Iterator):
            return 200, _piece_by_piece(answer)
        status, body = completion(answer) if isinstance(answer, str) else answer
        whole = isinstance(body, dict) and "message" in body.get("choices", [{}])[0]
        return status, _in_one_piece(body) if whole and request.get("stream") else body


def event(data):
    return f"data: {data if isinstance(data, str) else json.dumps(data)}\n\n".encode()


def chunk(finish_reason=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


def _piece_by_piece(pieces):
    for piece in pieces:
        if piece is BREAK:
            return
        yield event(chunk(content=piece) if isinstance(piece, str) else piece)
    yield event(chunk("stop")) + event("[DONE]")


def _in_one_piece(body):
    choice = body["choices"][0]
    whole = body | chunk(choice.get("finish_reason", "stop"), **choice["message"])
    yield event(whole) + event("[DONE]")


def completion(text, finish_reason="stop"):
    message = {"role": "assistant", "content": text}
    return 200, {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}
