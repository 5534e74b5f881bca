"""`/admin persona` and `/admin dream`: see how a place's characters have grown, and have them dream now."""

import asyncio

from dreamkin_bot.commands.admin.audit import Action, audit_admin
from dreamkin_bot.commands.admin.scope import CHARACTER, PLACE, inspected_place, minds_in, suggest_scope
from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.commands.personality import ACTIONS, persona_answer, with_name_apart
from dreamkin_bot.locales.catalogue import N_, _, ngettext, translated
from dreamkin_bot.platforms.signatures import Option, Scope, Signature
from dreamkin_memory import ModelError

_BUTTONS = 20


async def _persona(call: Call) -> str | Answer:
    call = with_name_apart(call)
    store, place = call.store, await inspected_place(call)
    mind, *others = await store.read(minds_in, call, place)
    if others:
        choices = [
            Button(each.name, "admin persona", {**call.arguments, "character": each.name})
            for each in (mind, *others)
        ]
        return Answer(_("Whose persona in {place}?", place=place.name), choices[:_BUTTONS])
    action, change = call.arguments.get("action", "show").lower(), call.arguments.get("change", "")
    answer = await asyncio.to_thread(
        persona_answer, call, mind, action, change, may_steer=True, command="admin persona"
    )
    number = f" {change}" if change.isdecimal() else ""
    await store.write(audit_admin, call, place, Action.USED_PERSONA, command=action + number, name=mind.name)
    return answer


async def _dream(call: Call) -> str:
    """Dream a place's circle now, and report.

    Only the operator is told causes, which may name the model's address, and how the minds grew.
    """
    place = await inspected_place(call)
    await call.store.write(audit_admin, call, place, Action.ASKED_DREAM)
    try:
        result = await call.dreams.dream(asked=True, circle=place.circle.id)
        growth = await call.dreams.grow(asked=call.operator, circle=place.circle.id)
    except ModelError as error:
        cause = translated(error) if call.operator else _("The bot's operator can see why with /admin dream.")
        raise RefusalError(
            _("The dream was cut short, and the rest of it will wait. {cause}", cause=cause)
        ) from None
    lines = [
        _(
            "Dreamt {scenes}: {memories} kept, {dropped} dropped.",
            scenes=ngettext("{n} scene", "{n} scenes", result.scenes),
            memories=ngettext("{n} memory", "{n} memories", result.kept),
            dropped=result.dropped,
        )
        if result.scenes
        else _("Nothing new was dreamt.")
    ]
    if result.faults:
        lines.append(
            _(
                "{scenes} will be tried again later.",
                scenes=ngettext("{n} scene", "{n} scenes", len(result.faults)),
            )
        )
    if result.held_back:
        lines.append(_("A long imported history is waiting. `dreamkin dream` says what it would cost."))
    if call.operator:
        lines += [*map(translated, (*result.faults[:1], *result.lapses[:1])), *growth]
    return "\n".join(lines)


GROWTH_COMMANDS = (
    Command(
        Signature(
            "admin persona",
            N_("See, undo or freeze a character's growth in a place"),
            (
                Option("action", N_("What to do"), ACTIONS),
                Option("change", N_("The number of a change")),
                CHARACTER,
                PLACE,
            ),
            Scope.ADMIN,
        ),
        _persona,
        suggest_scope,
    ),
    Command(
        Signature("admin dream", N_("End a place's scene and dream now"), (PLACE,), Scope.ADMIN),
        _dream,
        suggest_scope,
    ),
)
