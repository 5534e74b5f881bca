"""`/usage`: what the model calls made for a person, or in a server, have cost."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import ColumnElement, Connection

from dreamkin_bot.commands.command import Call, Command
from dreamkin_bot.console import count
from dreamkin_bot.llm.meter import Meter, Spent, spent
from dreamkin_bot.platforms.signatures import Signature
from dreamkin_memory.store.tables.operations import calls


def usage_report(
    db: Connection, meter: Meter, whose: str, cap: int | None, *scope: ColumnElement[bool]
) -> str:
    today = spent(db, meter.today(), *scope)
    month = spent(db, calls.c.at >= meter.clock() - timedelta(days=30), *scope)
    allowance = f" The cap is {cap:,} tokens a day." if cap else ""
    lines = [
        f"{whose} today: {usage_total(today)}.{allowance}",
        f"In the last 30 days: {usage_total(month)}.",
    ]
    return "\n".join([*lines, *(f"• {each.purpose}: {usage_total([each])}" for each in month)])


def usage_total(parts: Sequence[Spent]) -> str:
    money = [each.money for each in parts if each.money is not None]
    cost = f", costing {sum(money):,.{2 if sum(money) >= 1 else 4}f}" if money else ""
    calls_made, tokens = sum(each.calls for each in parts), sum(each.tokens for each in parts)
    return f"{count(calls_made, 'call')}, {count(tokens, 'token')}{cost}"


def _usage(call: Call) -> str:
    meter, circle = call.installation.meter, call.place.circle
    with call.installation.store.reading() as db:
        accounts = [
            usage_report(
                db, meter, "You", meter.settings.daily_tokens_per_person, calls.c.person_id == call.person.id
            )
        ]
        if call.admin and circle.person is None:
            here = calls.c.server_id == circle.server
            accounts.append(
                usage_report(db, meter, "Everyone here", meter.settings.daily_tokens_per_server, here)
            )
        if call.operator:
            accounts.append(usage_report(db, meter, "The whole bot", meter.settings.daily_tokens))
    return "\n\n".join(accounts)


USAGE = Command(Signature("usage", "See how much the model has been used"), _usage)
