"""`/why` and `/dreams`: what the last reply was made from, and what recent dreams kept."""

from sqlalchemy import Connection

from dreamkin_bot.commands.command import Call, Command
from dreamkin_bot.commands.listing import one_line, show_item
from dreamkin_bot.console import count
from dreamkin_bot.platforms.signatures import Signature
from dreamkin_memory.base.text import spell_date
from dreamkin_memory.dreams.journal import DreamDay, failed_scenes, recent_dreams
from dreamkin_memory.gate import open_gate
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.records import Form, Memory
from dreamkin_memory.memories.beliefs import open_conflicts
from dreamkin_memory.memories.traces import explain_last_reply
from dreamkin_memory.store.tables.knowledge import dreams

_DAYS = 3
_SHOWN = 6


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


def _dreams(call: Call) -> str:
    with call.installation.store.reading() as db:
        return "\n\n".join(_of_one(db, call, mind) for mind in call.cast)


def _of_one(db: Connection, call: Call, mind: Mind) -> str:
    gate, character = open_gate(db, mind), call.installation.roster.find(mind.name)
    if character and character.curated:
        return f"{mind.name} does not dream, and keeps only what is chosen with /remember or /feedback."
    parts = [_tell(mind, account) for account in recent_dreams(db, gate, call.zone, _DAYS)]
    parts = parts or [f"{mind.name} has not dreamt here yet. Dreams come after a conversation has ended."]
    parts += [
        f"Unsettled: {_said(one)} or {_said(other)}" for one, other in open_conflicts(db, gate)[:_SHOWN]
    ]
    if waiting := failed_scenes(db, dreams.c.mind_id == mind.id):
        retry = waiting[0].retry_at.astimezone(call.zone)
        parts.append(
            f"{count(len(waiting), 'scene')} could not be dreamt yet. "
            f"The next try is after {retry:%H:%M} on {spell_date(retry)}."
        )
    return "\n\n".join(parts)


def _tell(mind: Mind, account: DreamDay) -> str:
    kept = count(len(account.kept), "memory", "memories")
    lines = [
        f"{spell_date(account.day)}: {mind.name} dreamt of {count(account.scenes, 'scene')} and kept {kept}."
    ]
    before = {old.superseded_by: old for old in account.replaced}
    weightiest = sorted(account.kept, key=lambda each: (each.id in before, each.significance), reverse=True)
    for memory in weightiest[:_SHOWN]:
        if memory.form is Form.PORTRAIT:
            lines.append(f"• Drew a portrait: {_said(memory)}")
        elif old := before.get(memory.id):
            lines.append(f"• Changed: {_said(old)} is now {_said(memory)}")
        else:
            lines.append(f"• {'Wondered' if memory.form is Form.WONDERING else 'Kept'}: {_said(memory)}")
    if len(weightiest) > _SHOWN:
        lines.append(f"and {len(weightiest) - _SHOWN:,} more, which /memory lists.")
    if account.dropped:
        lines.append(f"Dropped {count(account.dropped, 'idea')} that the conversation did not bear out.")
    return "\n".join(lines)


def _said(memory: Memory) -> str:
    return f"“{one_line(memory.text, 50)}”"


DREAMS = Command(Signature("dreams", "See what recent dreams kept and changed"), _dreams)
