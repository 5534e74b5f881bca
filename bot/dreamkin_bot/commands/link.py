"""`/link`: join a person's two accounts, so that characters know them as one."""

from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.platforms import Option, Scope, Signature
from dreamkin_memory.linking import CODE_LIFE, holder_of, issue_code, merge
from dreamkin_memory.people import accounts_of, get_person


def _link(call: Call) -> str | Answer:
    code, now = call.arguments.get("code"), call.installation.clock()
    with call.installation.store.writing() as db:
        if not code:
            return (
                f"From your other account, send me this by DM within {CODE_LIFE.seconds // 60} minutes:\n"
                f"/link {issue_code(db, call.person.id, now)}\n"
                "Show it to nobody: whoever uses it gets all that is remembered of you."
            )
        holder = holder_of(db, code, now)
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
        merge(db, holder, call.person.id)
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
