"""How a persona and its changes are shown in the answers to commands."""

from collections.abc import Sequence
from datetime import tzinfo

from dreamkin_bot.commands.listing import one_line, show_message
from dreamkin_bot.console import count
from dreamkin_memory.base.text import spell_date
from dreamkin_memory.log.records import Message
from dreamkin_personality.character.dials import Dial, in_words
from dreamkin_personality.character.macros import expand
from dreamkin_personality.growth.bonds import Bond
from dreamkin_personality.growth.gates import Gates, Leaning
from dreamkin_personality.growth.persona import Persona, Standing
from dreamkin_personality.growth.steps import Change, Step, only
from dreamkin_personality.growth.traits import fits

_CHANGES_SHOWN = 8
_LEANINGS_SHOWN = 3
_LINES_SHOWN = 6


def overview(persona: Persona, gates: Gates, bond: Bond | None, zone: tzinfo, *, frozen: bool) -> str:
    now, authored = persona.character, persona.authored
    about = expand(now.essence or now.temperament or now.description, now.name, "you")
    lines = [f"{now.name}{' (frozen)' if frozen else ''}" + (f": “{one_line(about, 60)}”" if about else "")]
    if persona.narrative:
        lines.append(f"In their own words: “{persona.narrative.body.text}”")
    if manner := in_words(now.dials):
        lines.append(f"Manner: {manner}.")
    if moved := [dial for dial in Dial if now.dials[dial] != authored.dials[dial]]:
        lines.append(f"Dials moved: {', '.join(f'{d} {authored.dials[d]} → {now.dials[d]}' for d in moved)}.")
    if bond:
        lines.append(
            f"With you, out of 100: familiarity {bond.familiarity}, trust {bond.trust}, "
            f"affection {bond.affection}, tension {bond.tension}."
        )
    lines += [f"Aim: {one_line(aim, 60)}" for aim in now.aims]

    changes = only(Change, persona.steps)[::-1]
    lines += ["", "Changes, latest first:" if changes else "No changes yet. They come slowly, in dreams."]
    lines += [f"• {_headline(persona, step, zone)}" for step in changes[:_CHANGES_SHOWN]]
    if earlier := changes[_CHANGES_SHOWN:]:
        lines.append(f"Earlier: {', '.join(str(step.id) for step in earlier[:40])}. Ask why about any.")
    lines += [
        f"• {spell_date(step.at.astimezone(zone))}: began speaking through {step.body.name}."
        for step in persona.new_models[-1:]
    ]
    if leanings := [each for each in gates.leanings() if each.scenes > 0 and fits(now, each.edit)]:
        lines += ["", "Gathering evidence:"]
        lines += [f"• “{each.edit.after}” ({leaning_progress(each)})" for each in leanings[:_LEANINGS_SHOWN]]
    return "\n".join(lines)


def explain(
    persona: Persona, gates: Gates, step: Step[Change], evidence: Sequence[Message], zone: tzinfo
) -> str:
    change = step.body
    lines = [_headline(persona, step, zone)]
    if change.edit.before:
        lines.append(f"It was: “{change.edit.before}”")
    way = "A turning point" if change.turning_point else "It passed its gate"
    lines.append(f"{way}, on the evidence of {count(len(change.signs), 'scene')}. Proposed by {step.model}.")
    if persona.standings[step.id] is Standing.PROBATION and step in gates.on_probation():
        lines.append(f"Borne out so far by {leaning_progress(gates.since(step))}.")
    if change.advice:
        called = "was unsure" if change.advice.verdict == "unsure" else f"called it a {change.advice.verdict}"
        lines.append(
            f"Asked beforehand, {persona.character.name} {called} (advice only): “{change.advice.reason}”"
        )
    lines += [f"    from {show_message(line, zone)}" for line in evidence[-_LINES_SHOWN:]]
    if len(evidence) > _LINES_SHOWN:
        lines.append(f"    and {len(evidence) - _LINES_SHOWN} earlier")
    return "\n".join(lines)


def _headline(persona: Persona, step: Step[Change], zone: tzinfo) -> str:
    standing, edit = persona.standings[step.id], step.body.edit
    remark = "" if standing is Standing.HELD else f", {standing}"
    return f"{step.id}: “{edit.after}” ({edit.aspect}, {spell_date(step.at.astimezone(zone))}{remark})"


def leaning_progress(leaning: Leaning) -> str:
    high = f", {leaning.high} of {leaning.bar.high} high" if leaning.bar.high else ""
    return f"{max(leaning.scenes, 0)} of {count(leaning.bar.scenes, 'scene')}{high}"
