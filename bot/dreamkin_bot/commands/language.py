"""`/language` and `/admin language`: the language of notices, buttons and dates."""

from dreamkin_bot.chat.origins import locale_at
from dreamkin_bot.commands.admin.audit import Action, audit_admin
from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.locales.catalogue import LANGUAGES, N_, _, current_locale, one_of, read_locale, using_locale
from dreamkin_bot.platforms.signatures import Option, Scope, Signature
from dreamkin_memory import Connection, change_server, choose_locale

_AUTO = "auto"
_OPTIONS = (Option("language", N_("A language, or auto to follow the app"), (*LANGUAGES.values(), _AUTO)),)


def _own(call: Call) -> Answer:
    with call.store.writing() as db:
        if "language" in call.arguments:
            choose_locale(db, call.person.id, _chosen(call))
        return _describe(
            db, call, "language", N_("Notices, buttons and dates are shown to you in {language}.")
        )


def _for_the_server(call: Call) -> Answer:
    server = call.require_server()
    with call.store.writing() as db:
        if "language" in call.arguments:
            change_server(db, server, locale=(chosen := _chosen(call)))
            audit_admin(db, call, call.place, Action.SET_LANGUAGE, setting=chosen or _AUTO)
        state = N_(
            "Notices, buttons and dates here are in {language}. Anyone can choose their own with /language."
        )
        return _describe(db, call, "admin language", state)


def _chosen(call: Call) -> str | None:
    typed = call.arguments["language"].strip()
    if typed.lower() != _AUTO and not read_locale(typed):
        raise RefusalError(_("Choose {choices}.", choices=one_of([*LANGUAGES.values(), _AUTO])))
    return read_locale(typed)


def _describe(db: Connection, call: Call, command: str, state: str) -> Answer:
    """Say how things stand, in the language that now applies."""
    with using_locale(locale_at(db, call.settings.language, call.origin, public=command != "language")):
        language = current_locale().language
        lines = [_(state, language=LANGUAGES[language])]
        if language != "en":
            lines.append(_("This translation was written by a model, and may have mistakes."))
        if "language" in call.arguments:
            return Answer(" ".join(lines))
        choices = {**LANGUAGES, _AUTO: _("Follow the app")}
        return Answer(
            " ".join(lines), [Button(name, command, {"language": it}) for it, name in choices.items()]
        )


LANGUAGE_COMMANDS = (
    Command(Signature("language", N_("Choose the language of notices and buttons"), _OPTIONS), _own),
    Command(
        Signature(
            "admin language", N_("Choose the language for everyone here"), _OPTIONS, Scope.ADMIN, public=True
        ),
        _for_the_server,
    ),
)
