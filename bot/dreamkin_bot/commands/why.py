"""`/why`: what the last reply was made from."""

from dreamkin_bot.commands.command import Call, Command
from dreamkin_bot.commands.listing import one_line, show_item
from dreamkin_bot.console import count
from dreamkin_bot.platforms import Signature
from dreamkin_memory.access import open_gate
from dreamkin_memory.traces import explain_last_reply


def _why(call: Call) -> str:
    with call.installation.store.reading() as db:
        latest = [explain_last_reply(db, open_gate(db, mind), call.place.id) for mind in call.cast]
    why = max(filter(None, latest), key=lambda each: each.reply.id, default=None)
    if why is None:
        return "There is no reply here to explain yet."
    lines = [f"{why.reply.speaker.name} said: “{one_line(why.reply.text, 40)}”"]
    lines += [f"In answer to: “{one_line(message.text, 40)}”" for message in why.answered[-3:]]
    if why.recalled:
        lines += ["", "Recalled:"]
        lines += [show_item(item, call.zone, why.sources.get(item.id, ())) for item in why.recalled]
    else:
        lines += ["", "Nothing was recalled."]
    if why.withheld:
        lines.append(f"Not shown: {count(why.withheld, 'item')} since forgotten or out of reach.")
    if why.summary:
        lines += ["", f"Summary of earlier talk: “{one_line(why.summary.text, 300)}”"]
    lines += ["", *why.remarks]
    lines.append(
        f"In view: {count(len(why.recent), 'recent message')}. "
        f"Model: {why.model}, given about {why.prompt_tokens:,} tokens."
    )
    return "\n".join(lines)


WHY = Command(Signature("why", "See what the last reply was made from"), _why)
