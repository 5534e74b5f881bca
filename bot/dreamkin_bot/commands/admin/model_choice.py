"""`/admin model`: which of the configured models a place or a character speaks with."""

from dreamkin_bot.commands.admin.audit import Action, audit_admin
from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.conversation import characters_on_offer, choose_character
from dreamkin_bot.config.model_sections import DEFAULT_MODEL
from dreamkin_bot.llm.models import chosen_label
from dreamkin_bot.locales.catalogue import N_, _, one_of
from dreamkin_bot.platforms.signatures import Option, Scope, Signature
from dreamkin_memory import choose_model_of_character, choose_model_of_place

_UNSET = "reset"
_BUTTONS = 25


def _model(call: Call) -> Answer:
    """Show or switch the model. What names no model is neither repeated nor stored: it may be a key."""
    if not call.operator:
        raise RefusalError(_("Only the operator can choose the model."))
    names = {DEFAULT_MODEL: call.settings.model.name} | {
        label: model.name or "" for label, model in call.settings.models.items()
    }
    label, character = call.arguments.get("name", "").lower(), call.arguments.get("character", "")
    if label and label not in (*names, _UNSET):
        raise RefusalError(
            _(
                "Choose {choices}. Add models to the settings, as [models.NAME]. Never type a key here.",
                choices=one_of([*names, _UNSET]),
            )
        )
    with call.store.writing() as db:
        choice = label if label in names else None
        if label and character:
            choose_model_of_character(db, choose_character(db, call, character), choice)
        elif label:
            choose_model_of_place(db, call.place.id, choice)
        done = Action.CHANGED_SETTING if label else Action.VIEWED_SETTINGS
        audit_admin(db, call, call.place, done, setting=f"model {label} {character if label else ''}".strip())
        used = {mind.name: chosen_label(db, call.settings, mind, call.place) for mind in call.cast}
    lines = [
        _("Here, {character} speaks with {label} ({model}).", character=name, label=each, model=names[each])
        for name, each in used.items()
    ]
    if choice and character:
        lines.insert(
            0, _("That character now uses {label}, wherever a place has no choice of its own.", label=label)
        )
    if len(names) == 1:
        lines.append(_("To have more to choose from, add [models.NAME] to the settings."))
    others = [each for each in names if set(used.values()) != {each}][:_BUTTONS]
    return Answer(
        "\n".join(lines),
        [Button(_("Use {label} here", label=each), "admin model", {"name": each}) for each in others],
    )


def _suggest(call: Call, option: str) -> list[str]:
    if not call.operator:
        return []
    return (
        characters_on_offer(call) if option == "character" else [DEFAULT_MODEL, *call.settings.models, _UNSET]
    )


MODEL = Command(
    Signature(
        "admin model",
        N_("Switch this place, or a character, to another model (operator only)"),
        (
            Option(
                "name", N_("A model from the settings, default, or reset to undo the choice"), suggested=True
            ),
            Option("character", N_("Switch this character everywhere, and not this place"), suggested=True),
        ),
        Scope.ADMIN,
    ),
    _model,
    _suggest,
)
