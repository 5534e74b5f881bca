"""Plays stories from a script, and checks what each question about them finds in its prompt.

    python -m evals.stories SCRIPT.jsonl TAPE.json [--card FILE]... [--record BASE_URL [--model NAME]]

Each line of the script is a step. Its "user", "story" and "group" are as in the step before, unless it gives
them; "characters" sets the cast. Then it has one of:

    "say": "I knock"         a move. With "reply": "…", that is the model's draft, and none is asked for
    "command": "/story cast Mira"
    "dream": true
    "ask": "Who has the ruby?", "needs": ["Mira.{0,80}ruby"], "never": ["heron"]

`needs` and `never` are patterns, in any case. The question's prompt must hold each of the first and none of
the second, which are for what only another story or a missed scene would supply. A question is then taken
back.

Every other answer of the model comes from the tape. With --record, one that the tape lacks, or whose request
has changed, is asked of that endpoint, so a run can be stopped and taken up again. The embedder is whichever
DREAMKIN_EMBEDDER__… chooses.

stories_data/ has three model-written stories and their tape. Two are played with Seraphina, the card that
comes with SillyTavern, which is not shipped here.
"""

import argparse
import asyncio
import hashlib
import json
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import httpx

import dreamkin
from dreamkin_bot.config.home import Home
from dreamkin_personality.authoring.sheet_files import read_sheet_file, save_sheet
from dreamkin_personality.character.roster import Roster
from evals.scratch import EMBEDDER, absolute, scratch
from tests.support.model_server import Asked, ModelServer

_WHERE = ("user", "story", "group")


class Tape(ModelServer):
    """Answers each call by its step, its purpose and its turn, and counts those whose request has changed."""

    def __init__(self, file: Path, endpoint: str | None, model: str) -> None:
        super().__init__()
        self._file, self._endpoint, self._model = file, endpoint, model
        self._answers = json.loads(file.read_text(encoding="utf-8")) if file.exists() else {}
        self.changed, self.missing = 0, list[str]()
        self.begin(0, None)

    def begin(self, step: int, draft: str | None) -> None:
        self._step, self._draft, self._turns = step, draft, Counter[str]()
        self.asked.clear()
        self.drafts: list[str] = []

    def answer(self, path: str, headers: object, body: bytes) -> tuple[int, object]:
        if body and path.endswith("/chat/completions"):
            setattr(self, Asked(json.loads(body), {}).purpose, self._play)
        return super().answer(path, headers, body)

    def _play(self, asked: Asked) -> str | tuple[int, object]:
        self._turns[asked.purpose] += 1
        scripted = self._draft if asked.purpose == "reply" and not self.drafts else None
        text = scripted or self._recorded(f"{self._step} {asked.purpose} {self._turns[asked.purpose]}", asked)
        if text is None:
            return 400, {"error": {"message": "not on the tape"}}
        self.drafts += [text] * (asked.purpose == "reply")
        return text

    def _recorded(self, key: str, asked: Asked) -> str | None:
        digest = hashlib.sha256(asked.text.encode()).hexdigest()[:12]
        if self._endpoint and self._answers.get(key, {}).get("request") != digest:
            plain = {
                name: value for name, value in asked.body.items() if not name.startswith(("stream", "tool"))
            }
            response = httpx.post(
                f"{self._endpoint}/chat/completions", json=plain | {"model": self._model}, timeout=700
            )
            text = response.raise_for_status().json()["choices"][0]["message"]["content"]
            self._answers[key] = {"request": digest, "answer": text}
            self._file.write_text(json.dumps(self._answers, indent=1, ensure_ascii=False), encoding="utf-8")
        if key not in self._answers:
            self.missing.append(key)
            return None
        self.changed += self._answers[key]["request"] != digest
        return self._answers[key]["answer"]


@dataclass
class Score:
    turns: int = 0
    questions: int = 0
    unanswered: list[str] = field(default_factory=list)
    crossed: list[str] = field(default_factory=list)
    replaced: list[int] = field(default_factory=list)  # the steps at which a draft was not sent as written


async def play(steps: list[dict], tape: Tape) -> Score:
    score, where = Score(), {}
    async with dreamkin.open() as app:
        for number, step in enumerate(steps, start=1):
            where = {key: step.get(key, where.get(key)) for key in _WHERE}
            chat = app.chat(where["user"], step.get("characters", ()), where["group"], where["story"])
            tape.begin(number, "…I am thinking." if "ask" in step else step.get("reply"))
            if "say" in step:
                reply = await chat.say(step["say"])
                score.turns += 1
                score.replaced += [number] * (
                    len(tape.drafts) != len(reply.lines)
                    or any(
                        _differ(line.text, draft)
                        for line, draft in zip(reply.lines, tape.drafts, strict=False)
                    )
                )
            elif "ask" in step:
                await chat.say(step["ask"])
                _mark(score, step, tape.prompts()[0].replace(step["ask"], ""))
                await chat.command("/undo")
            elif "dream" in step:
                await app.dream(long_imports=True)
            elif (await chat.command(step["command"])).reply_owed:
                await chat.answer()
    return score


def _differ(sent: str, draft: str) -> bool:
    """A name in front, or quotation marks around the whole, are taken off any draft."""
    return sent.strip() not in draft


def _mark(score: Score, step: dict, prompt: str) -> None:
    def found(pattern: str) -> bool:
        return re.search(pattern, prompt, re.IGNORECASE | re.DOTALL) is not None

    score.questions += "needs" in step
    if not all(map(found, step.get("needs", ()))):
        score.unanswered.append(step["ask"])
    if any(map(found, step.get("never", ()))):
        score.crossed.append(step["ask"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("script", type=absolute)
    parser.add_argument("tape", type=absolute)
    parser.add_argument("--card", type=absolute, action="append", default=[])
    parser.add_argument("--record", metavar="BASE_URL")
    parser.add_argument("--model", default="recorded")
    given = parser.parse_args()
    steps = [
        json.loads(line) for line in given.script.read_text(encoding="utf-8-sig").splitlines() if line.strip()
    ]
    with (
        Tape(given.tape, given.record, given.model) as tape,
        scratch(EMBEDDER, model__base_url=f"{tape.url}/v1", model__name="tape", model__timeout_seconds=700),
    ):
        for card in given.card:
            save_sheet(Roster(Home.find().characters), read_sheet_file(card))
        score = asyncio.run(play(steps, tape))
    print(f"{score.turns} turns. Drafts replaced: {len(score.replaced)} {score.replaced or ''}")
    print(f"Answer in the prompt: {score.questions - len(score.unanswered)} of {score.questions}")
    print(f"Drew on another story or a missed scene: {len(score.crossed)}")
    print(f"Requests that differ from those recorded: {tape.changed}. Not on the tape: {len(tape.missing)}")
    for label, questions in (("Missed", score.unanswered), ("Crossed", score.crossed)):
        for question in questions:
            print(f"{label}: {question}")


if __name__ == "__main__":
    main()
