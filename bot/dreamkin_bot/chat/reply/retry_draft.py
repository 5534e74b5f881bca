"""Step 4. Retries a reply until a draft passes review, or the rounds run out."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from dreamkin_bot.chat.reply.review.critic import Critique, StoryCritique, criticise
from dreamkin_bot.chat.reply.review.faults import DraftContext, Fault
from dreamkin_bot.chat.reply.review.free_checks import free_checks
from dreamkin_bot.chat.reply.review.verdict import as_certain, decide
from dreamkin_bot.chat.reply.writer import Writer
from dreamkin_bot.llm.models import Models
from dreamkin_bot.locales.catalogue import N_, _, set_line
from dreamkin_bot.prompts import prompt
from dreamkin_memory import Care, Role, is_aside, whole_sentences
from dreamkin_personality.character.definition import Character

WHEN_UNSURE = N_("I don't remember that, and I'd rather not guess.")
WHEN_STUCK = N_("I can't find the right words just now. Try me again?")
_OWN_LINES = 4


@dataclass(frozen=True)
class Accepted:
    text: str
    model: str
    remarks: list[str]
    passed: bool = True  # or else it is a set line


async def write_until_accepted(writer: Writer, care: Care, character: Character, models: Models) -> Accepted:
    """Write and review drafts until one passes, or else give a set line.

    A draft that fails is not stored. What has been shown of it is replaced, or carried on from if it is kept.
    """
    situation, sentences = writer.situation, writer.sentences
    rounds = 1 if care == "quick" else 1 + writer.settings.revisions
    look_first = care == "letter" and bool(writer.tools)
    advice = [prompt("reply.look_first")] if look_first else []
    remarks: list[str] = []
    at_length = any(briefing.own_style for briefing in writer.briefings)
    strict = situation.tiny  # asked again, it only runs on once more, or invents something else
    for left in reversed(range(rounds)):
        completion = await writer.write(advice, look_first=look_first)
        # If it has been read, or no round is left, what was cut off is ended at its last whole sentence.
        salvaged = completion.cut_off and (not left or strict or bool(sentences.shown) or at_length)
        text = sentences.carried_on(whole_sentences(completion.text) if salvaged else completion.text)
        faults = free_checks(text, context_of(writer), cut_off=completion.cut_off and not salvaged)
        critic = partial(_ask_critic, models, writer, text)
        faults, said = await decide(as_certain(faults) if strict else faults, critic, letter=care == "letter")
        remarks += said
        if not faults:
            remarks += [_("It reached its length limit. /continue has it go on.")] * (salvaged and at_length)
            return Accepted(text, completion.model, remarks)
        remarks.append(
            _(
                "A draft was rejected: it {faults}.",
                faults=_(", and ").join(_(fault.name) for fault in faults),
            )
        )
        invented = any(fault.invention for fault in faults)
        if strict and invented:
            break
        reasons = "\n".join(fault.reason for fault in faults)
        rejected = situation.word("reply.rejected", draft=text, reasons=reasons)
        advice = [reasons if sentences.kept else rejected]
    if any(fault.claims_to_be_human for fault in faults):
        line = _("I am an AI character, not a person.")
    elif invented:
        line = set_line(character.when_unsure) or _(WHEN_UNSURE)
    elif sentences.kept:  # what has been read passed the checks, and needs no excuse after it
        return Accepted(sentences.kept, completion.model, remarks)
    else:
        line = set_line(character.when_stuck) or _(WHEN_STUCK)
    return Accepted(
        sentences.carried_on(line),
        completion.model,
        [*remarks, _("No draft passed, so this is a set line.")],
        passed=False,
    )


def context_of(writer: Writer) -> DraftContext:
    situation = writer.situation
    lines = situation.in_view
    me = situation.gate.mind
    known = [*(line.text for line in situation.recent), situation.summary.text if situation.summary else ""]
    known += [situation.said] if situation.unprompted else []
    names = {me.name, *(line.speaker.name for line in lines)}
    besides: list[str] = []
    for briefing in writer.given:
        remembered = any(
            source.role in (Role.RECALLED, Role.CORE, Role.ANSWERED) for source in briefing.sources
        )
        (known if remembered else besides).extend(briefing.texts)
    # In a story, only what is asked out of character is asked in earnest.
    earnest = [line.text for line in situation.latest if not me.story or is_aside(line.text)]
    return DraftContext(
        asked="" if situation.unprompted else "\n".join(earnest),
        known="\n".join(known),
        names=names,
        others=names - {me.name},
        own_lines=[line.text for line in lines if situation.is_own(line)][-_OWN_LINES:],
        besides="\n".join(besides),
        unprompted=situation.unprompted,
        asked_if_human=any(briefing.asked_if_human for briefing in writer.briefings),
    )


async def _ask_critic(models: Models, writer: Writer, text: str, only: Collection[str]) -> list[Fault]:
    mind = writer.situation.gate.mind
    rubric = StoryCritique if mind.story else Critique
    return await criticise(models, mind.name, writer.request(writer.findings), text, only, rubric)
