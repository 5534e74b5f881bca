"""`/admin health`: whether replies are going out and dreams are being dreamt."""

from datetime import datetime, timedelta, tzinfo

from dreamkin_bot.chat.reply.review.critic import critic_health
from dreamkin_bot.commands.admin.audit import Action, audit_admin
from dreamkin_bot.commands.command import Call, Command
from dreamkin_bot.config.cli_choices import ProcessRole
from dreamkin_bot.config.settings import Settings
from dreamkin_bot.llm.models import learnt_of_models
from dreamkin_bot.locales.catalogue import N_, _, clock_time, grouped, long_date, ngettext
from dreamkin_bot.platforms.signatures import Scope, Signature
from dreamkin_bot.safety.crisis import referral_health
from dreamkin_memory import CircleId, Connection, failed_scenes, read_backlog, read_health


def _health(call: Call) -> str:
    """Tell the operator of the whole installation, and an admin of this place's circle."""
    with call.store.writing() as db:
        audit_admin(db, call, call.place, Action.CHECKED_HEALTH)
        if call.operator:
            return "\n".join(
                [
                    _("In the whole installation:"),
                    *missing_worker(db, call.clock()),
                    *installation_health(db, call.settings, call.zone, call.clock()),
                ]
            )
        return "\n".join(
            [
                _("For the audience of {place}:", place=call.place.name),
                *_work(db, call.place.circle.id, call.zone),
            ]
        )


def installation_health(db: Connection, settings: Settings, zone: tzinfo, now: datetime) -> list[str]:
    models = _(
        "Chat model: {name}. Embedder: {other_name}.",
        name=settings.model.name,
        other_name=settings.embedder.name,
    )
    return [
        *_work(db, None, zone),
        models,
        *learnt_of_models(db, settings, now),
        *critic_health(db),
        referral_health(db),
    ]


def missing_worker(db: Connection, now: datetime) -> list[str]:
    """Say that no worker is running, if a gateway is taking messages or some are waiting."""
    backlog = read_backlog(db)
    if backlog.roles[ProcessRole.WORKER] or not (backlog.roles[ProcessRole.GATEWAY] or backlog.answers):
        return []
    text = _("No worker is running, so nothing is answered. Start one with `dreamkin run`.")
    if (minutes := (now - (backlog.oldest_heard_at or now)) // timedelta(minutes=1)) > 0:
        text += " " + ngettext(
            "The oldest message has waited {n} minute.", "The oldest message has waited {n} minutes.", minutes
        )
    return [text]


def _work(db: Connection, circle: CircleId | None, zone: tzinfo) -> list[str]:
    health = read_health(db, circle)
    lines = [_("Answers owed: {answers_owed}.", answers_owed=grouped(health.answers_owed))]
    if health.failing_places:
        lines[0] += " " + _(
            "The model is failing in {places}.",
            places=ngettext("{n} place", "{n} places", health.failing_places),
        )
    lines.append(
        _(
            "Messages sent in the last day: {sent}; waiting to be sent: {unsent}; given up on: {given_up}.",
            sent=grouped(health.sent),
            unsent=grouped(health.unsent),
            given_up=grouped(health.given_up),
        )
    )
    if health.last_dream:
        at = health.last_dream.astimezone(zone)
        lines.append(
            _(
                "Last dream: {date}, {time}. Memories kept so far: {kept}; dropped: {dropped}.",
                date=long_date(at),
                time=clock_time(at),
                kept=grouped(health.kept),
                dropped=grouped(health.dropped),
            )
        )
    else:
        lines.append(_("Nothing has been dreamt yet."))
    if failed := {each.scene for each in failed_scenes(db, circle=circle)}:
        lines.append(
            _(
                "{scenes} could not be dreamt, and will be tried again.",
                scenes=ngettext("{n} scene", "{n} scenes", len(failed)),
            )
        )
    return lines


HEALTH = Command(
    Signature("admin health", N_("See whether replies and dreams are keeping up"), scope=Scope.ADMIN), _health
)
