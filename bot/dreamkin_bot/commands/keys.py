"""Holds the buttons that are on show. A platform carries only a random token for each."""

import secrets
from collections import OrderedDict
from dataclasses import dataclass
from datetime import datetime, timedelta

from dreamkin_bot.commands.command import Button
from dreamkin_bot.platforms import Invocation, Origin
from dreamkin_bot.platforms.signatures import Key

_LIFE = timedelta(minutes=15)
_MOST = 50_000


@dataclass(frozen=True)
class Ticket:
    button: Button
    answered: Invocation
    expires_at: datetime


class Keyring:
    """In memory alone, since a button's arguments may quote what is later erased."""

    def __init__(self) -> None:
        self._tickets: OrderedDict[str, Ticket] = OrderedDict()

    def issue(self, button: Button, answered: Invocation, now: datetime) -> Key:
        tickets = self._tickets
        while tickets and (len(tickets) >= _MOST or next(iter(tickets.values())).expires_at <= now):
            tickets.popitem(last=False)
        token = secrets.token_urlsafe(12)
        tickets[token] = Ticket(button, answered, now + _LIFE)
        return Key(button.label, token, asks=button.ask is not None)

    def find(self, token: str, origin: Origin, now: datetime) -> Ticket | None:
        """A token is good only for the account and the place that it was issued for."""
        ticket = self._tickets.get(token)
        if ticket is None or ticket.expires_at <= now:
            return None
        holder = ticket.answered.origin
        return ticket if (holder.account, holder.place) == (origin.account, origin.place) else None
