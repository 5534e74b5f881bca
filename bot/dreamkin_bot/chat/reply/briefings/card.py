"""Fills in a character's macros, and gives its author's instructions their places in a prompt."""

from dreamkin_bot.chat.reply.situation import Briefing, Situation
from dreamkin_memory import clip
from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.macros import Macros


def filled(
    situation: Situation,
    text: str,
    card: Character | None = None,
    *,
    afresh: bool = False,
    original: str = "",
) -> str:
    """Fill in a text's macros. Chance is the same in every prompt, unless it is drawn `afresh` for each.

    In a group in real life, {{user}} is nobody in particular, which also keeps the prompt the same for all.
    """
    mind, user = situation.gate.mind, situation.user or situation.person or "whoever you are talking to"
    lines = situation.in_view[::-1]
    given = {
        "original": original,
        "persona": situation.players.get(user, ""),
        "group": ", ".join(
            dict.fromkeys([mind.name, *(line.speaker.name for line in lines if line.speaker.character)])
        ),
        "lastmessage": lines[0].text,
        "lastusermessage": next((line.text for line in lines if line.speaker.person), ""),
        "lastcharmessage": next((line.text for line in lines if line.speaker.character), ""),
    }
    now = situation.now.astimezone(situation.zone)
    macros = Macros(mind.name, user, mind.id, now, card, given, situation.variables)
    return macros.expand(text, lines[0].id if afresh else 0)


def instructions(situation: Situation, card: Character, original: str = "") -> Briefing:
    """Place a card's system prompt, depth prompt and post-history instructions.

    `original` is our own advice on style, which a system prompt replaces unless it asks for it.
    """
    room = situation.budget.directions
    opening = filled(situation, card.system_prompt or "{{original}}", card, original=original)
    late = [(card.depth, card.depth_prompt), (0, card.post_history)]
    worded = [(depth, filled(situation, text, card, afresh=True)) for depth, text in late if text]
    return Briefing(
        opening=[clip(opening, room)] if opening else [],
        at_depth=[(depth, clip(text, room)) for depth, text in worded if text],
        own_style=bool(
            card.system_prompt or card.directions or worded or (card.description and card.scenario)
        ),
    )
