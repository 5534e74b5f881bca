"""Puts a character into words for a model, within a budget."""

from collections.abc import Sequence

from dreamkin_memory.base.text import clip, tokens
from dreamkin_personality.character.definition import Character, Facet
from dreamkin_personality.character.dials import in_words

_FIRMNESS = ((90, "Whatever anyone says"), (65, "Firmly"), (0, "On the whole"))
_EXAMPLE_TOKENS = 400


def opening(character: Character) -> str:
    return f"You are {character.name}. {character.essence}".strip()


def sketch(character: Character, budget: int) -> str:
    """The little that a small model can use."""
    about = "" if character.essence else f"{character.temperament} {character.description}"
    return clip(f"{opening(character)} {about}".strip(), budget)


def sections(character: Character) -> list[str]:
    """Identity first, since it never changes and providers cache the start of a prompt."""
    headed = {
        "About you": character.description,
        "Your story": character.backstory,
        "What you want": character.want,
        "The setting": character.scenario,
        "Your author's directions": character.directions,
        "What you hold to, in your own words": _facets(character.facets),
        "Your temperament": character.temperament,
        "Your flaw": character.flaw,
        "How you talk": character.voice,
        "Your manner": in_words(character.dials),
        "What interests you": run_on(character.interests),
        "What you think": run_on(character.opinions),
        "The people in your life": run_on(character.relationships),
        "How things stand with you": run_on(character.circumstances),
    }
    return [
        opening(character),
        *(f"{heading}:{'' if text[0] == chr(10) else ' '}{text}" for heading, text in headed.items() if text),
    ]


def portray(character: Character, budget: int) -> list[str]:
    """The longest sections give way first, and examples take only the room that is left."""
    paragraphs = fit(sections(character), budget)
    room = min(budget - sum(map(tokens, paragraphs)), _EXAMPLE_TOKENS)
    # A card with no examples often shows its voice only in its greeting.
    samples = "\n\n".join(character.examples) or (character.greeting if character.description else "")
    if samples and room > 50:
        examples = clip(samples, room - 20)
        paragraphs.append(f"Samples of your voice, which never happened:\n{examples}")
    return paragraphs


def fit(paragraphs: Sequence[str], budget: int) -> list[str]:
    costs = sorted(map(tokens, paragraphs))
    for index, cost in enumerate(costs):
        share = budget // (len(costs) - index)
        if cost > share:
            return [clip(paragraph, share) for paragraph in paragraphs]
        budget -= cost
    return list(paragraphs)


def _facets(facets: Sequence[Facet]) -> str:
    grouped: dict[str, list[str]] = {}
    for facet in sorted(facets, key=lambda facet: -facet.strength):
        if facet.strength:
            firmness = next(words for least, words in _FIRMNESS if facet.strength >= least)
            grouped.setdefault(firmness, []).append(facet.text)
    return "".join(f"\n- {firmness}: {run_on(texts)}" for firmness, texts in grouped.items())


def run_on(texts: Sequence[str]) -> str:
    return " ".join(f"{text}." if text[-1].isalnum() else text for text in texts)
