"""`/privacy`, `/export`, `/diary` and `/link`: a person's say over what is kept of them."""

import shlex

from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.memory.finding import rights_in
from dreamkin_bot.locales.catalogue import N_, _, ngettext
from dreamkin_bot.platforms.signatures import File, Option, Scope, Signature
from dreamkin_bot.safety.consent import privacy_policy
from dreamkin_bot.transfer.exporting import FILE_LIMIT, build_export, pack
from dreamkin_memory import (
    CODE_LIFE,
    Consent,
    ConsentChoice,
    Location,
    accounts_of,
    all_erasable,
    allow_publishing,
    circles_here,
    consent_of,
    erase,
    get_person,
    issue_link_code,
    link_code_holder,
    merge_people,
    published_with,
    publishing_allowed_in,
    set_consent,
    withdraw_publishing,
)

_CHOICES = {
    "remember": (
        ConsentChoice.REMEMBER,
        N_("I'll remember what you tell me here. /privacy changes that at any time."),
    ),
    "pause": (ConsentChoice.CHAT, N_("We'll just chat: what you say here from now on is gone within a day.")),
}

_TERMS = N_(
    "The bot's operator may keep a public diary of chosen memories and conversations, "
    "which anyone on the web can read, with the names in them. Your words, and the "
    "memories made from them, go in it only if you allow that."
)


def _privacy(call: Call) -> str | Answer:
    wish = call.arguments.get("choice", "").strip().lower()
    if wish == "withdraw":
        return _withdraw(call)
    if wish in _CHOICES:
        choice, answer = _CHOICES[wish]
        with call.store.writing() as db:
            set_consent(db, call.person.id, call.place.circle.id, choice, call.clock())
        return _(answer)
    if wish:
        raise RefusalError(_("Choose remember, pause or withdraw, or give /privacy alone."))
    with call.store.reading() as db:
        given = (
            consent_of(db, call.person.id, call.place, must_ask=call.settings.privacy.must_ask)
            is Consent.GIVEN
        )
    label, other = (_("Pause memory"), "pause") if given else (_("Remember me"), "remember")
    state = _("You are being remembered here.") if given else _("You are not being remembered here.")
    return Answer(
        f"{privacy_policy(call.settings)}\n\n{state}",
        [
            Button(label, "privacy", {"choice": other}),
            Button(_("Withdraw and erase"), "privacy", {"choice": "withdraw"}),
        ],
    )


def _withdraw(call: Call) -> str | Answer:
    circle, person = call.place.circle, call.person.id
    if "confirmed" not in call.arguments:
        return Answer(
            _(
                "This erases all that you have said here and all that was made from it, and stops my "
                "remembering. It cannot be undone."
            ),
            [Button(_("Erase it all"), "privacy", {"choice": "withdraw", "confirmed": "yes"})],
        )
    with call.store.writing() as db:
        set_consent(db, person, circle.id, ConsentChoice.CHAT, call.clock())
        withdraw_publishing(db, person, circles_here(db, circle))
        erase(db, all_erasable(db, rights_in(db, call), everyones=False), call.clock())
    return _("Erased. From now on, what you say here is gone within a day.")


def _export(call: Call) -> str | Answer:
    if not call.platforms[call.place.address.platform].capabilities.files:
        return _(
            "In a terminal, run: dreamkin export --user {quote} --to dreamkin.zip",
            quote=shlex.quote(call.person.name),
        )
    location = Location(call.place.circle, call.person, call.origin.account, None)
    roster = call.roster if call.operator or call.settings.privacy.export_characters else None
    with call.store.reading() as db:
        packed = pack(build_export(db, location, call.clock(), call.zone, roster))
    if len(packed) > FILE_LIMIT:
        raise RefusalError(
            _(
                "It is too large to send. Ask the operator to run: dreamkin export --user {account}",
                account=call.origin.account,
            )
        )
    return Answer(
        _("Here is all that is kept of you: Markdown to read, and JSON that another Dreamkin can import."),
        files=[File("dreamkin.zip", packed)],
    )


PRIVACY_COMMANDS = (
    Command(
        Signature(
            "privacy",
            N_("See what is stored, pause memory, or withdraw"),
            (Option("choice", N_("What to do"), choices=("remember", "pause", "withdraw")),),
        ),
        _privacy,
        inalienable=True,
    ),
    Command(
        Signature("export", N_("Get a copy of all that is kept of you"), scope=Scope.DM),
        _export,
        inalienable=True,
    ),
)


def _diary(call: Call) -> str | Answer:
    store, person, wish = call.store, call.person.id, call.arguments.get("choice", "")
    match wish.strip().lower():
        case "allow":
            with store.writing() as db:
                allow_publishing(db, person, circles_here(db, call.place.circle), call.clock())
            return _(
                "The operator may now publish what you have said here and say from now on, with your "
                "name, for anyone on the web to read. /diary withdraw takes it all down."
            )
        case "withdraw":  # everywhere, since they may have left the group in which they allowed it
            with store.writing() as db:
                published = published_with(db, person)
                withdraw_publishing(db, person, publishing_allowed_in(db, person))
            gone = (_("Took down {entries}.", entries=_entries(published)) + " ") if published else ""
            return _("{gone}None of your words, from here or anywhere, can be published now.", gone=gone)
        case "":
            with store.reading() as db:
                allowed, published = publishing_allowed_in(db, person), published_with(db, person)
            given = call.place.circle.id in allowed
            state = _("You have allowed it here.") if given else _("You have not allowed it here.")
            if published:
                state += " " + _("The diary has {entries} with your words.", entries=_entries(published))
            return Answer(
                f"{_(_TERMS)}\n\n{state}",
                [Button(_("Allow it here"), "diary", {"choice": "allow"})] * (not given)
                + [Button(_("Withdraw everywhere"), "diary", {"choice": "withdraw"})] * bool(allowed),
            )
    raise RefusalError(_("Choose allow or withdraw, or give /diary alone."))


def _entries(number: int) -> str:
    return ngettext("{n} memory or line", "{n} memories and lines", number)


DIARY = Command(
    Signature(
        "diary",
        N_("Allow your words in the public diary, or take them out"),
        (Option("choice", N_("What to do"), choices=("allow", "withdraw")),),
    ),
    _diary,
    inalienable=True,
)


def _link(call: Call) -> str | Answer:
    code, now = call.arguments.get("code"), call.clock()
    with call.store.writing() as db:
        if not code:
            return _(
                "From your other account, send me this by DM within {number} minutes:\n/link "
                "{code}\nShow it to nobody: whoever uses it gets all that is remembered of you.",
                number=CODE_LIFE.seconds // 60,
                code=issue_link_code(db, call.person.id, now),
            )
        holder = link_code_holder(db, code, now)
        if holder is None:
            raise RefusalError(
                _("That code is wrong, used or too old. Get a new one with /link on your other account.")
            )
        if holder == call.person.id:
            raise RefusalError(_("That code is this account's own. Send it from your other one."))
        if "confirmed" not in call.arguments:
            other = f"{get_person(db, holder).name} ({', '.join(map(str, accounts_of(db, holder)))})"
            return Answer(
                _(
                    "Link this account with {other}? Do so only if that is you. Each will see all that is "
                    "remembered of the other, and it cannot be undone.",
                    other=other,
                ),
                [Button(_("Yes, that is me"), "link", {"code": code, "confirmed": "yes"})],
            )
        merge_people(db, holder, call.person.id)
    return _("Linked. What you have said on either account is now remembered on both.")


LINK = Command(
    Signature(
        "link",
        N_("Join this account with your other one"),
        (Option("code", N_("The code that /link gave your other account")),),
        Scope.DM,
        secret=True,
    ),
    _link,
)
