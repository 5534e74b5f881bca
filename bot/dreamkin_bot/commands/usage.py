"""`/usage`: what the model calls made for a person, or in a server, have cost."""

from collections.abc import Sequence
from datetime import timedelta

from dreamkin_bot.commands.command import Call, Command
from dreamkin_bot.llm.meter import Meter
from dreamkin_bot.locales.catalogue import N_, _, grouped, ngettext
from dreamkin_bot.platforms.signatures import Signature
from dreamkin_memory import CircleId, Connection, PersonId, Spent, spent_since

# What a call can be for. They are named here so that the catalogue has them.
_PURPOSES = (
    N_("reply"),
    N_("review"),
    N_("summary"),
    N_("dream"),
    N_("describe"),
    N_("transcribe"),
    N_("speak"),
    N_("check"),
)


def usage_report(
    db: Connection,
    meter: Meter,
    whose: str,
    cap: int | None,
    *,
    person: PersonId | None = None,
    server: CircleId | None = None,
) -> str:
    today = spent_since(db, meter.midnight(), person=person, server=server)
    month = spent_since(db, meter.clock() - timedelta(days=30), person=person, server=server)
    allowance = (" " + _("The cap is {cap} tokens a day.", cap=grouped(cap))) if cap else ""
    lines = [
        _("{whose} today: {total}.{allowance}", whose=whose, total=usage_total(today), allowance=allowance),
        _("In the last 30 days: {total}.", total=usage_total(month)),
    ]
    lines += [f"• {_(each.purpose)}: {usage_total([each])}" for each in month]
    return "\n".join(lines)


def usage_total(parts: Sequence[Spent]) -> str:
    money = [each.money for each in parts if each.money is not None]
    cost = _(", costing {amount}", amount=grouped(sum(money), 2 if sum(money) >= 1 else 4)) if money else ""
    calls_made, tokens = sum(each.calls for each in parts), sum(each.tokens for each in parts)
    calls = ngettext("{n} call", "{n} calls", calls_made)
    return f"{calls}, " + ngettext("{n} token", "{n} tokens", tokens) + cost


def _usage(call: Call) -> str:
    meter, circle = call.meter, call.place.circle
    with call.store.reading() as db:
        accounts = [
            usage_report(db, meter, _("You"), meter.settings.daily_tokens_per_person, person=call.person.id)
        ]
        if call.admin and circle.person is None:
            accounts.append(
                usage_report(
                    db,
                    meter,
                    _("Everyone here"),
                    meter.settings.daily_tokens_per_server,
                    server=circle.server,
                )
            )
        if call.operator:
            accounts.append(usage_report(db, meter, _("The whole bot"), meter.settings.daily_tokens))
    return "\n\n".join(accounts)


USAGE = Command(Signature("usage", N_("See how much the model has been used")), _usage)
