"""`/why`: what the last reply was made from."""

from dreamkin_bot.commands.command import Call, Command
from dreamkin_bot.commands.listing import one_line, show_item
from dreamkin_bot.locales.catalogue import N_, _, grouped, ngettext
from dreamkin_bot.platforms.signatures import Signature
from dreamkin_memory import (
    NO_MODEL,
    explain_last_reply,
    open_gate,
)

_SHOWN = 8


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
        lines += [show_item(item, call.zone, why.sources.get(item.id, ())) for item in why.recalled[:_SHOWN]]
        if more := len(why.recalled[_SHOWN:]):
            lines.append(ngettext("and {n} weaker match.", "and {n} weaker matches.", more))
    else:
        lines += ["", _("Nothing was recalled.")]
    if why.core:
        lines.append(
            ngettext("Always at hand: {n} core memory.", "Always at hand: {n} core memories.", why.core)
        )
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
            model=_("none") if why.model == NO_MODEL else why.model,
            prompt_tokens=grouped(why.prompt_tokens),
        )
    )
    return "\n".join(lines)


WHY = Command(Signature("why", N_("See what the last reply was made from")), _why)
