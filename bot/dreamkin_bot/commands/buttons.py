"""Gives buttons their tokens, and finds what a token stands for when it is pressed."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from pydantic import BaseModel

from dreamkin_bot.commands.command import Button
from dreamkin_bot.platforms.events import Invocation, Origin
from dreamkin_bot.platforms.signatures import ShownButton
from dreamkin_memory import Address, Connection, drop_expired_buttons, find_button, keep_button

_LIFE = timedelta(days=1)
_SHORT_LIFE = timedelta(minutes=15)  # of one that confirms a preview or holds a draft, as those go stale


class IssuedButton(BaseModel):
    button: Button
    account: Address
    place: Address
    replied_to: str | None


def issue_buttons(
    db: Connection, buttons: Sequence[Button], answered: Invocation, now: datetime
) -> tuple[ShownButton, ...]:
    drop_expired_buttons(db, now)
    origin, shown = answered.origin, []
    for button in buttons:
        issued = IssuedButton(
            button=button, account=origin.account, place=origin.place, replied_to=answered.replied_to
        )
        life = _SHORT_LIFE if button.ask or "confirmed" in button.arguments else _LIFE
        token = keep_button(db, issued.model_dump_json(), now + life)
        shown.append(ShownButton(button.label, token, asks=button.ask is not None))
    return tuple(shown)


def find_issued(db: Connection, token: str, origin: Origin, now: datetime) -> IssuedButton | None:
    """Look up a button. A token is good only for the account and the place that it was issued for."""
    meaning = find_button(db, token, now)
    issued = IssuedButton.model_validate_json(meaning) if meaning else None
    return issued if issued and (issued.account, issued.place) == (origin.account, origin.place) else None
