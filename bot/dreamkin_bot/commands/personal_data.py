"""`/privacy`, `/export`, `/diary` and `/link`: a person's say over what is kept of them."""

import shlex

from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.listing import drop_vectors
from dreamkin_bot.commands.memory.finding import rights_in
from dreamkin_bot.console import count
from dreamkin_bot.platforms.signatures import File, Option, Scope, Signature
from dreamkin_bot.safety.consent import privacy_policy
from dreamkin_bot.transfer.exporting import pack
from dreamkin_memory.archive.gather import gather_export
from dreamkin_memory.log.circles import circles_here
from dreamkin_memory.log.locations import Location
from dreamkin_memory.log.people import accounts_of, get_person
from dreamkin_memory.log.places import LOCAL
from dreamkin_memory.log.records import Consent
from dreamkin_memory.privacy.choices import ConsentChoice, consent_of, set_consent
from dreamkin_memory.privacy.erasure import erase
from dreamkin_memory.privacy.linking import CODE_LIFE, issue_link_code, link_code_holder, merge_people
from dreamkin_memory.privacy.publishing.flags import (
    allow_publishing,
    published_with,
    publishing_allowed_in,
    withdraw_publishing,
)
from dreamkin_memory.privacy.rights import all_erasable

_FILE_LIMIT = 10 * 10**6  # bytes; Discord takes little more
_CHOICES = {
    "remember": (
        ConsentChoice.REMEMBER,
        "I'll remember what you tell me here. /privacy changes that at any time.",
    ),
    "pause": (ConsentChoice.CHAT, "We'll just chat: what you say here from now on is gone within a day."),
}

_TERMS = (
    "The bot's operator may keep a public diary of chosen memories and conversations, which anyone on the "
    "web can read, with the names in them. Your words, and the memories made from them, go in it only if "
    "you allow that."
)
_ALLOW = Button("Allow it here", "diary", {"choice": "allow"})
_WITHDRAW = Button("Withdraw everywhere", "diary", {"choice": "withdraw"})


def _privacy(call: Call) -> str | Answer:
    installation, wish = call.installation, call.arguments.get("choice", "").strip().lower()
    if wish == "withdraw":
        return _withdraw(call)
    if wish in _CHOICES:
        choice, answer = _CHOICES[wish]
        with installation.store.writing() as db:
            set_consent(db, call.person.id, call.place.circle.id, choice, installation.clock())
        return answer
    if wish:
        raise RefusalError("Choose remember, pause or withdraw, or give /privacy alone.")
    with installation.store.reading() as db:
        given = consent_of(db, installation.settings.privacy, call.person.id, call.place) is Consent.GIVEN
    label, other = ("Pause memory", "pause") if given else ("Remember me", "remember")
    return Answer(
        f"{privacy_policy(installation.settings)}\n\nYou are {'' if given else 'not '}being remembered here.",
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
        set_consent(db, person, circle.id, ConsentChoice.CHAT, installation.clock())
        withdraw_publishing(db, person, circles_here(db, circle))
        erased = erase(db, all_erasable(db, rights_in(db, call), everyones=False), installation.clock())
    drop_vectors(installation, erased.minds)
    return "Erased. From now on, what you say here is gone within a day."


def _export(call: Call) -> str | Answer:
    if call.place.address.platform == LOCAL:
        return f"In a terminal, run: dreamkin export --user {shlex.quote(call.person.name)} --to dreamkin.zip"
    installation, location = (
        call.installation,
        Location(call.place.circle, call.person, call.origin.account, None),
    )
    roster = installation.roster if call.operator or installation.settings.privacy.export_characters else None
    with installation.store.reading() as db:
        packed = pack(gather_export(db, location, installation.clock(), call.zone, roster))
    if len(packed) > _FILE_LIMIT:
        raise RefusalError(
            f"It is too large to send. Ask the operator to run: dreamkin export --user {call.origin.account}"
        )
    return Answer(
        "Here is all that is kept of you: Markdown to read, and JSON that another Dreamkin can import.",
        files=[File("dreamkin.zip", packed)],
    )


PRIVACY_COMMANDS = (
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


def _diary(call: Call) -> str | Answer:
    store, person, wish = call.installation.store, call.person.id, call.arguments.get("choice", "")
    match wish.strip().lower():
        case "allow":
            with store.writing() as db:
                allow_publishing(db, person, circles_here(db, call.place.circle), call.installation.clock())
            return (
                "The operator may now publish what you have said here and say from now on, with your name, "
                "for anyone on the web to read. /diary withdraw takes it all down."
            )
        case "withdraw":  # everywhere, since they may have left the group in which they allowed it
            with store.writing() as db:
                published = published_with(db, person)
                withdraw_publishing(db, person, publishing_allowed_in(db, person))
            gone = f"Took down {_entries(published)}. " if published else ""
            return f"{gone}None of your words, from here or anywhere, can be published now."
        case "":
            with store.reading() as db:
                allowed, published = publishing_allowed_in(db, person), published_with(db, person)
            given = call.place.circle.id in allowed
            state = f"You have {'' if given else 'not '}allowed it here."
            if published:
                state += f" The diary has {_entries(published)} with your words."
            return Answer(f"{_TERMS}\n\n{state}", [_ALLOW] * (not given) + [_WITHDRAW] * bool(allowed))
    raise RefusalError("Choose allow or withdraw, or give /diary alone.")


def _entries(number: int) -> str:
    return count(number, "memory or line", "memories and lines")


DIARY = Command(
    Signature(
        "diary",
        "Allow your words in the public diary, or take them out",
        (Option("choice", "What to do", choices=("allow", "withdraw")),),
    ),
    _diary,
    inalienable=True,
)


def _link(call: Call) -> str | Answer:
    code, now = call.arguments.get("code"), call.installation.clock()
    with call.installation.store.writing() as db:
        if not code:
            return (
                f"From your other account, send me this by DM within {CODE_LIFE.seconds // 60} minutes:\n"
                f"/link {issue_link_code(db, call.person.id, now)}\n"
                "Show it to nobody: whoever uses it gets all that is remembered of you."
            )
        holder = link_code_holder(db, code, now)
        if holder is None:
            raise RefusalError(
                "That code is wrong, used or too old. Get a new one with /link on your other account."
            )
        if holder == call.person.id:
            raise RefusalError("That code is this account's own. Send it from your other one.")
        if "confirmed" not in call.arguments:
            other = f"{get_person(db, holder).name} ({', '.join(map(str, accounts_of(db, holder)))})"
            return Answer(
                f"Link this account with {other}? Do so only if that is you. "
                "Each will see all that is remembered of the other, and it cannot be undone.",
                [Button("Yes, that is me", "link", {"code": code, "confirmed": "yes"})],
            )
        merge_people(db, holder, call.person.id)
    return "Linked. What you have said on either account is now remembered on both."


LINK = Command(
    Signature(
        "link",
        "Join this account with your other one",
        (Option("code", "The code that /link gave your other account"),),
        Scope.DM,
        secret=True,
    ),
    _link,
)
