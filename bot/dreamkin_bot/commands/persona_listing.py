"""How a persona and its changes are shown in the answers to commands."""

from collections.abc import Sequence
from datetime import tzinfo

from dreamkin_bot.commands.listing import one_line, show_message
from dreamkin_bot.locales.catalogue import N_, _, long_date, ngettext, set_line
from dreamkin_memory import Message
from dreamkin_personality.character.dials import Dial, Dials, tilts
from dreamkin_personality.character.macros import expand
from dreamkin_personality.growth.bonds import Bond
from dreamkin_personality.growth.gates import Gates, Leaning
from dreamkin_personality.growth.persona import Persona, Standing
from dreamkin_personality.growth.steps import Change, Step, only

_CHANGES_SHOWN = 8
_LEANINGS_SHOWN = 3
_LINES_SHOWN = 6
# What the personality package calls things, marked here so that `_` can translate it.
_VOCABULARY = (
    N_("held"),
    N_("on probation"),
    N_("reverted"),
    N_("undone"),
    N_("given way to later changes"),
    N_("set aside, as the wording that it changed is gone"),
    N_("interests"),
    N_("opinions"),
    N_("relationships"),
    N_("circumstances"),
    N_("habits"),
    N_("temperament"),
    N_("flaw"),
    N_("voice"),
    N_("warmth"),
    N_("playfulness"),
    N_("formality"),
    N_("talkativeness"),
    N_("candour"),
    N_("curiosity"),
    N_("patience"),
)
_POLES = {
    Dial.WARMTH: (N_("reserved"), N_("warm")),
    Dial.PLAYFULNESS: (N_("serious"), N_("playful")),
    Dial.FORMALITY: (N_("casual"), N_("formal")),
    Dial.TALKATIVENESS: (N_("sparing with words"), N_("talkative")),
    Dial.CANDOUR: (N_("tactful"), N_("frank")),
    Dial.CURIOSITY: (N_("slow to pry"), N_("curious")),
    Dial.PATIENCE: (N_("brisk"), N_("patient")),
}
_DEGREES = {
    1: N_("a little {trait}"),
    2: N_("fairly {trait}"),
    3: "{trait}",
    4: N_("very {trait}"),
    5: N_("extremely {trait}"),
}


def overview(persona: Persona, gates: Gates, bond: Bond | None, zone: tzinfo, *, frozen: bool) -> str:
    now, authored = persona.character, persona.authored
    about = expand(set_line(now.essence) or now.temperament or now.description, now.name, _("you"))
    lines = [
        (_("{name} (frozen)", name=now.name) if frozen else now.name)
        + (f": “{one_line(about, 60)}”" if about else "")
    ]
    if persona.narrative:
        lines.append(_("In their own words: “{text}”", text=persona.narrative.body.text))
    if manner := _manner(now.dials):
        lines.append(_("Manner: {manner}.", manner=manner))
    if moved := [dial for dial in Dial if now.dials[dial] != authored.dials[dial]]:
        moves = ", ".join(f"{_(dial)} {authored.dials[dial]} → {now.dials[dial]}" for dial in moved)
        lines.append(_("Dials moved: {moves}.", moves=moves))
    if bond:
        lines.append(
            _(
                "With you, out of 100: familiarity {familiarity}, trust {trust}, affection "
                "{affection}, tension {tension}.",
                familiarity=bond.familiarity,
                trust=bond.trust,
                affection=bond.affection,
                tension=bond.tension,
            )
        )
    lines += [_("Aim: {text}", text=one_line(set_line(aim), 60)) for aim in now.aims]

    changes = only(Change, persona.steps)[::-1]
    lines += [
        "",
        _("Changes, latest first:") if changes else _("No changes yet. They come slowly, in dreams."),
    ]
    lines += [f"• {_headline(persona, step, zone)}" for step in changes[:_CHANGES_SHOWN]]
    if earlier := changes[_CHANGES_SHOWN:]:
        lines.append(
            _(
                "Earlier: {choices}. Ask why about any.",
                choices=", ".join(str(step.id) for step in earlier[:40]),
            )
        )
    lines += [
        (
            "• "
            + _(
                "{date}: began speaking through {name}.",
                date=long_date(step.at.astimezone(zone)),
                name=step.body.name,
            )
        )
        for step in persona.new_models[-1:]
    ]
    if leanings := [each for each in gates.leanings() if each.scenes > 0 and persona.lacks(each.edit)]:
        lines += ["", _("Gathering evidence:")]
        lines += [f"• “{each.words}” ({leaning_progress(each)})" for each in leanings[:_LEANINGS_SHOWN]]
    return "\n".join(lines)


def explain(
    persona: Persona, gates: Gates, step: Step[Change], evidence: Sequence[Message], zone: tzinfo
) -> str:
    change = step.body
    lines = [_headline(persona, step, zone)]
    edits = (change.edit, *change.outgrows)
    lines += [_("It was: “{before}”", before=edit.before) for edit in edits if edit.before]
    way = _("A turning point") if change.turning_point else _("An ordinary change")
    lines.append(
        _(
            "{way}, on the evidence of {scenes}. Proposed by {model}.",
            way=way,
            scenes=ngettext("{n} scene", "{n} scenes", len(change.signs)),
            model=step.model,
        )
    )
    if persona.standings[step.id] is Standing.PROBATION and step in gates.on_probation():
        lines.append(_("Borne out so far by {progress}.", progress=leaning_progress(gates.since(step))))
    if change.advice:
        name, reason = persona.character.name, change.advice.reason
        advice = {
            "unsure": _(
                "Asked beforehand, {name} was unsure (advice only): “{reason}”", name=name, reason=reason
            ),
            "choice": _(
                "Asked beforehand, {name} called it a choice (advice only): “{reason}”",
                name=name,
                reason=reason,
            ),
            "fault": _(
                "Asked beforehand, {name} called it a fault (advice only): “{reason}”",
                name=name,
                reason=reason,
            ),
        }
        lines.append(advice[change.advice.verdict])
    lines += [
        ("    " + _("from {message}", message=show_message(line, zone))) for line in evidence[-_LINES_SHOWN:]
    ]
    if len(evidence) > _LINES_SHOWN:
        lines.append("    " + _("and {number} earlier", number=len(evidence) - _LINES_SHOWN))
    return "\n".join(lines)


def _manner(dials: Dials) -> str:
    return ", ".join(_(_DEGREES[degree], trait=_(_POLES[dial][high])) for dial, high, degree in tilts(dials))


def _headline(persona: Persona, step: Step[Change], zone: tzinfo) -> str:
    standing, edit = persona.standings[step.id], step.body.edit
    remark = "" if standing is Standing.HELD else f", {_(standing)}"
    return f"{step.id}: “{edit.after}” ({_(edit.aspect)}, {long_date(step.at.astimezone(zone))}{remark})"


def leaning_progress(leaning: Leaning) -> str:
    high = (
        _(", and {high} of {needed} that mattered greatly", high=leaning.high, needed=leaning.bar.high)
        if leaning.bar.high
        else ""
    )
    return _(
        "{number} of {scenes}{high}",
        number=max(leaning.scenes, 0),
        scenes=ngettext("{n} scene", "{n} scenes", leaning.bar.scenes),
        high=high,
    )
