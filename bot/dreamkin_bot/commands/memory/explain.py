"""`/why` and `/dreams`: what the last reply was made from, and what recent dreams kept."""

from dreamkin_bot.commands.command import Call, Command
from dreamkin_bot.commands.listing import one_line, show_item
from dreamkin_bot.locales.catalogue import N_, _, clock_time, grouped, long_date, ngettext
from dreamkin_bot.platforms.signatures import Signature
from dreamkin_memory import (
    Connection,
    DreamDay,
    Form,
    Memory,
    Mind,
    explain_last_reply,
    failed_scenes,
    open_conflicts,
    open_gate,
    recent_dreams,
)

_DAYS = 3
_SHOWN = 6


def _why(call: Call) -> str:
    with call.store.reading() as db:
        latest = [explain_last_reply(db, open_gate(db, mind), call.place.id) for mind in call.cast]
    why = max(filter(None, latest), key=lambda each: each.reply.id, default=None)
    if why is None:
        return _("There is no reply here to explain yet.")
    lines = [_("{name} said: “{text}”", name=why.reply.speaker.name, text=one_line(why.reply.text, 40))]
    lines += [_("In answer to: “{text}”", text=one_line(message.text, 40)) for message in why.answered[-3:]]
    if why.recalled:
        lines += ["", _("Recalled:")]
        lines += [show_item(item, call.zone, why.sources.get(item.id, ())) for item in why.recalled]
    else:
        lines += ["", _("Nothing was recalled.")]
    if why.withheld:
        lines.append(
            _(
                "Not shown: {items} since forgotten or out of reach.",
                items=ngettext("{n} item", "{n} items", why.withheld),
            )
        )
    if why.summary:
        lines += ["", _("Summary of earlier talk: “{text}”", text=one_line(why.summary.text, 300))]
    lines += ["", *(remark.text for remark in why.remarks)]
    lines.append(
        _(
            "In view: {recent_messages}. Model: {model}, given about {prompt_tokens} tokens.",
            recent_messages=ngettext("{n} recent message", "{n} recent messages", len(why.recent)),
            model=why.model,
            prompt_tokens=grouped(why.prompt_tokens),
        )
    )
    return "\n".join(lines)


WHY = Command(Signature("why", N_("See what the last reply was made from")), _why)


def _dreams(call: Call) -> str:
    with call.store.reading() as db:
        return "\n\n".join(_of_one(db, call, mind) for mind in call.cast)


def _of_one(db: Connection, call: Call, mind: Mind) -> str:
    gate, character = open_gate(db, mind), call.roster.find(mind.name)
    if character and character.curated:
        return _(
            "{character} does not dream, and keeps only what is chosen with /remember or /feedback.",
            character=mind.name,
        )
    parts = [_tell(mind, account) for account in recent_dreams(db, gate, call.zone, _DAYS)]
    parts = parts or [
        _(
            "{character} has not dreamt here yet. Dreams come after a conversation has ended.",
            character=mind.name,
        )
    ]
    parts += [
        _("Unsettled: {text} or {other_text}", text=_said(one), other_text=_said(other))
        for one, other in open_conflicts(db, gate)[:_SHOWN]
    ]
    if waiting := failed_scenes(db, mind=mind.id):
        retry = waiting[0].retry_at.astimezone(call.zone)
        parts.append(
            _(
                "{scenes} could not be dreamt yet. The next try is after {time} on {date}.",
                scenes=ngettext("{n} scene", "{n} scenes", len(waiting)),
                time=clock_time(retry),
                date=long_date(retry),
            )
        )
    return "\n\n".join(parts)


def _tell(mind: Mind, account: DreamDay) -> str:
    kept = ngettext("{n} memory", "{n} memories", len(account.kept))
    lines = [
        _(
            "{date}: {character} dreamt of {scenes} and kept {kept}.",
            date=long_date(account.day),
            character=mind.name,
            scenes=ngettext("{n} scene", "{n} scenes", account.scenes),
            kept=kept,
        )
    ]
    before = {old.superseded_by: old for old in account.replaced}
    weightiest = sorted(account.kept, key=lambda each: (each.id in before, each.significance), reverse=True)
    for memory in weightiest[:_SHOWN]:
        if memory.form is Form.PORTRAIT:
            lines.append("• " + _("Drew a portrait: {text}", text=_said(memory)))
        elif old := before.get(memory.id):
            lines.append(
                "• " + _("Changed: {text} is now {other_text}", text=_said(old), other_text=_said(memory))
            )
        else:
            lines.append(
                ("• " + _("Wondered: {text}", text=_said(memory)))
                if memory.form is Form.WONDERING
                else ("• " + _("Kept: {text}", text=_said(memory)))
            )
    if len(weightiest) > _SHOWN:
        lines.append(_("and {number} more, which /memory lists.", number=grouped(len(weightiest) - _SHOWN)))
    if account.dropped:
        lines.append(
            _(
                "Dropped {ideas} that the conversation did not bear out.",
                ideas=ngettext("{n} idea", "{n} ideas", account.dropped),
            )
        )
    return "\n".join(lines)


def _said(memory: Memory) -> str:
    return f"“{one_line(memory.text, 50)}”"


DREAMS = Command(Signature("dreams", N_("See what recent dreams kept and changed")), _dreams)
