"""`/privacy` and `/export`: what is kept of a person is theirs to decide, and to take away."""

import shlex

from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.remembering.finding import rights
from dreamkin_bot.erasing import drop_vectors
from dreamkin_bot.platforms import TERMINAL, File, Option, Scope, Signature
from dreamkin_bot.publishing.consent import withdraw
from dreamkin_bot.safeguards.consent import Choice, choose, consent_of
from dreamkin_bot.safeguards.policy import policy
from dreamkin_bot.transfer.exporting import gather
from dreamkin_bot.transfer.packing import pack
from dreamkin_bot.where import Spot
from dreamkin_memory.circles import circles_here
from dreamkin_memory.erasure import erase
from dreamkin_memory.forgetting import everything
from dreamkin_memory.records import Consent

_FILE_LIMIT = 10 * 10**6  # bytes; Discord takes little more
_CHOICES = {
    "remember": (Choice.REMEMBER, "I'll remember what you tell me here. /privacy changes that at any time."),
    "pause": (Choice.CHAT, "We'll just chat: what you say here from now on is gone within a day."),
}


def _privacy(call: Call) -> str | Answer:
    installation, wish = call.installation, call.arguments.get("choice", "").strip().lower()
    if wish == "withdraw":
        return _withdraw(call)
    if wish in _CHOICES:
        choice, answer = _CHOICES[wish]
        with installation.store.writing() as db:
            choose(db, call.person.id, call.place.circle.id, choice, installation.clock())
        return answer
    if wish:
        raise RefusalError("Choose remember, pause or withdraw, or give /privacy alone.")
    with installation.store.reading() as db:
        given = consent_of(db, installation.settings.privacy, call.person.id, call.place) is Consent.GIVEN
    label, other = ("Pause memory", "pause") if given else ("Remember me", "remember")
    return Answer(
        f"{policy(installation.settings)}\n\nYou are {'' if given else 'not '}being remembered here.",
        [Button(label, "privacy", {"choice": other}), Button("Withdraw", "privacy", {"choice": "withdraw"})],
    )


def _withdraw(call: Call) -> str | Answer:
    installation, circle, person = call.installation, call.place.circle, call.person.id
    if "confirmed" not in call.arguments:
        return Answer(
            "This erases all that you have said here and all that was made from it, "
            "and stops my remembering. It cannot be undone.",
            [Button("Erase it all", "privacy", {"choice": "withdraw", "confirmed": "yes"})],
        )
    with installation.store.writing() as db:
        choose(db, person, circle.id, Choice.CHAT, installation.clock())
        withdraw(db, person, circles_here(db, circle))
        erased = erase(db, everything(db, rights(db, call), everyones=False), installation.clock())
    drop_vectors(installation, erased.minds)
    return "Erased. From now on, what you say here is gone within a day."


def _export(call: Call) -> str | Answer:
    if call.place.address.platform == TERMINAL:
        return f"In a terminal, run: dreamkin export --user {shlex.quote(call.person.name)} --to dreamkin.zip"
    installation, spot = call.installation, Spot(call.place.circle, call.person, call.origin.account, None)
    roster = installation.roster if call.operator or installation.settings.privacy.export_characters else None
    with installation.store.reading() as db:
        packed = pack(gather(db, spot, installation.clock(), call.zone, roster))
    if len(packed) > _FILE_LIMIT:
        raise RefusalError(
            f"It is too large to send. Ask the operator to run: dreamkin export --user {call.origin.account}"
        )
    return Answer(
        "Here is all that is kept of you: Markdown to read, and JSON that another Dreamkin can import.",
        files=[File("dreamkin.zip", packed)],
    )


COMMANDS = (
    Command(
        Signature(
            "privacy",
            "See what is stored, pause memory, or withdraw",
            (Option("choice", "What to do", choices=("remember", "pause", "withdraw")),),
        ),
        _privacy,
        inalienable=True,
    ),
    Command(
        Signature("export", "Get a copy of all that is kept of you", scope=Scope.DM),
        _export,
        inalienable=True,
    ),
)
