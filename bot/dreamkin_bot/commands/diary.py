"""`/diary`: let one's words be put in the public diary, or take that back."""

from dreamkin_bot.commands.command import Answer, Button, Call, Command, RefusalError
from dreamkin_bot.console import count
from dreamkin_bot.platforms import Option, Signature
from dreamkin_bot.publishing.consent import allow, allowed_in, withdraw
from dreamkin_bot.publishing.flags import published_with
from dreamkin_memory.circles import circles_here

_TERMS = (
    "The bot's operator may keep a public diary of chosen memories and conversations, which anyone on the "
    "web can read, with the names in them. Your words, and the memories made from them, go in it only if "
    "you allow that."
)
_ALLOW = Button("Allow it here", "diary", {"choice": "allow"})
_WITHDRAW = Button("Withdraw everywhere", "diary", {"choice": "withdraw"})


def _diary(call: Call) -> str | Answer:
    store, person, wish = call.installation.store, call.person.id, call.arguments.get("choice", "")
    match wish.strip().lower():
        case "allow":
            with store.writing() as db:
                allow(db, person, circles_here(db, call.place.circle), call.installation.clock())
            return (
                "The operator may now publish what you have said here and say from now on, with your name, "
                "for anyone on the web to read. /diary withdraw takes it all down."
            )
        case "withdraw":  # everywhere, since they may have left the group in which they allowed it
            with store.writing() as db:
                published = published_with(db, person)
                withdraw(db, person, allowed_in(db, person))
            gone = f"Took down {_entries(published)}. " if published else ""
            return f"{gone}None of your words, from here or anywhere, can be published now."
        case "":
            with store.reading() as db:
                allowed, published = allowed_in(db, person), published_with(db, person)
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
