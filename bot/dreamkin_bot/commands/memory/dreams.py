"""`/dreams`: what recent dreams kept and changed, and what they doubted, which one press keeps."""

from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.listing import one_line
from dreamkin_bot.commands.memory.finding import GONE, NOT_YOURS
from dreamkin_bot.locales.catalogue import N_, _, clock_time, grouped, long_date, ngettext
from dreamkin_bot.platforms.signatures import Signature
from dreamkin_memory import (
    Connection,
    Doubt,
    DoubtReason,
    DreamDay,
    Form,
    Memory,
    Mind,
    discard_doubts,
    doubts_of,
    failed_scenes,
    keep_doubted,
    open_conflicts,
    open_gate,
    recent_dreams,
)

_DAYS = 3
_SHOWN = 6
_REASONS = {
    DoubtReason.MISQUOTED: N_("the words that it quotes were not said"),
    DoubtReason.DIFFERENT: N_("a name, number or detail is not as it was said"),
    DoubtReason.JOKE: N_("it may have been a joke or a what-if"),
    DoubtReason.GUESS: N_("only the character said so"),
    DoubtReason.ABSENT: N_("nothing that was said bears it out"),
    DoubtReason.UNCLEAR: N_("it makes no sense on its own"),
}


def why_doubted(doubt: Doubt) -> str:
    return _(_REASONS[doubt.reason])


def _dreams(call: Call) -> Answer:
    done = [_settle(call)] if "doubt" in call.arguments else []
    start = int(call.arguments.get("start", 0))
    with call.store.reading() as db:
        told = done or ([] if start else [_of_one(db, call, mind) for mind in call.cast])
        doubts = _doubts(db, call)
    lines, buttons = [], []
    for number, doubt in enumerate(doubts[start : start + _SHOWN], start=start + 1):
        lines.append(f"{number}. {_said(doubt)} ({why_doubted(doubt)})")
        if _may_settle(call, doubt):
            this = {"doubt": str(doubt.id)}
            buttons.append(Button(_("Keep {number}", number=number), "dreams", this | {"keep": "yes"}))
            buttons.append(Button(_("Erase {number}", number=number), "dreams", this))
    if len(doubts) > start + _SHOWN:
        buttons.append(Button(_("More"), "dreams", {"start": str(start + _SHOWN)}))
    listed = ["\n".join([_("Doubted, and not used unless you keep them:"), *lines])] if lines else []
    return Answer("\n\n".join([*told, *listed]) or _(GONE), buttons)


def _doubts(db: Connection, call: Call) -> list[Doubt]:
    return [doubt for mind in call.cast for doubt in doubts_of(db, open_gate(db, mind))]


def _may_settle(call: Call, doubt: Doubt) -> bool:
    return call.admin or doubt.speaker == call.person.id


def _settle(call: Call) -> str:
    with call.store.writing() as db:
        doubt = next((each for each in _doubts(db, call) if str(each.id) == call.arguments["doubt"]), None)
        if doubt is None or not _may_settle(call, doubt):
            raise RefusalError(_(NOT_YOURS if doubt else GONE))
        if "keep" in call.arguments:
            keep_doubted(db, doubt, call.clock())
            return _("Kept: {text}", text=_said(doubt))
        discard_doubts(db, [doubt.id], call.clock())
        return _("Erased.")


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
                "Dropped {ideas} that came from no line at all.",
                ideas=ngettext("{n} idea", "{n} ideas", account.dropped),
            )
        )
    return "\n".join(lines)


def _said(memory: Memory | Doubt) -> str:
    return f"“{one_line(memory.text, 50)}”"


DREAMS = Command(Signature("dreams", N_("See what recent dreams kept, changed and doubted")), _dreams)
