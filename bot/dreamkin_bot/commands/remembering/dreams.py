"""`/dreams`: a short account of what recent dreams kept and changed."""

from sqlalchemy import Connection

from dreamkin_bot.commands.command import Call, Command
from dreamkin_bot.commands.listing import one_line
from dreamkin_bot.console import count
from dreamkin_bot.platforms import Signature
from dreamkin_memory.access import open_gate
from dreamkin_memory.beliefs import open_conflicts
from dreamkin_memory.dreamscape.account import Account, recent_dreams, waiting_scenes
from dreamkin_memory.minds import Mind
from dreamkin_memory.quoting import spell_date
from dreamkin_memory.records import Form, Memory
from dreamkin_memory.store.tables.memories import dreams

_DAYS = 3
_SHOWN = 6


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
    if waiting := waiting_scenes(db, dreams.c.mind_id == mind.id):
        retry = waiting[0].retry_at.astimezone(call.zone)
        parts.append(
            f"{count(len(waiting), 'scene')} could not be dreamt yet. "
            f"The next try is after {retry:%H:%M} on {spell_date(retry)}."
        )
    return "\n\n".join(parts)


def _tell(mind: Mind, account: Account) -> str:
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
