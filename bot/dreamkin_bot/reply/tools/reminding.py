"""The tool by which a character sets a reminder that was asked for in words that code cannot read."""

from pydantic import Field, NaiveDatetime
from sqlalchemy import Connection

from dreamkin_bot.following_up.reminders import obstacle, read_reminders, set_reminder, spell_time, zone_for
from dreamkin_bot.installation import Installation
from dreamkin_bot.reply.briefing import Briefing, Situation
from dreamkin_bot.reply.tools.tool import Tool
from dreamkin_memory.ids import ItemId
from dreamkin_memory.store.tables.safeguards import reminders


class SetReminder(Tool):
    """Set one reminder that you were just asked for, unless your notes say that it is set."""

    called = "set_reminder"

    when: NaiveDatetime = Field(description="On their clock, as 2031-05-31T09:00")
    about: str = Field(min_length=1)

    def run(self, installation: Installation, situation: Situation) -> Briefing:
        line, mind = situation.latest[-1], situation.gate.mind
        with installation.store.reading() as db:
            zone, refusal = zone_for(db, line, installation.zone), obstacle(db, line)
            plain = read_reminders(db, reminders.c.message_id == line.id, reminders.c.about.is_(None))
        due = self.when.replace(tzinfo=zone)
        if plain:
            return Briefing(notes=[f"It is already set, for {spell_time(plain[0].due_at, zone)}."])
        if refusal or line.speaker.person is None:
            return Briefing(notes=[f"Not set. Tell them: {refusal or 'only people can have reminders.'}"])
        if due <= situation.now or due.year > situation.now.year + 10:
            return Briefing(notes=["Error: give a time that is still to come, within ten years."])

        def keep(db: Connection, reply: ItemId, text: str) -> None:
            set_reminder(db, mind, line, due, self.about, installation.zone)

        return Briefing(notes=[f"Set for {spell_time(due, zone)}."], on_reply=keep)
