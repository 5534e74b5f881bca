"""Judges a fault run by what people were shown, and by what the database holds."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, select, text

from dreamkin_bot.platforms.telegram.drafts import PLACEHOLDER
from dreamkin_memory.store.tables.audience import places
from dreamkin_memory.store.tables.conversations import messages
from evals.fault_ends import MARK, UNFINISHED, Talkers

# The product keeps one row for each dream, so a second commit of it would leave no trace but for this.
_NOTE = "INSERT INTO dream_commits VALUES (NEW.mind_id, NEW.scene_id, NEW.revision, NEW.through_id)"
_WATCH = "CREATE TRIGGER watch AFTER INSERT ON dreams FOR EACH ROW WHEN (NEW.failures = 0)"
_TRIGGERS = {
    "sqlite": [f"{_WATCH} BEGIN {_NOTE}; END"],
    "postgresql": [
        f"CREATE FUNCTION note() RETURNS trigger AS $$ BEGIN {_NOTE}; RETURN NEW; END $$ LANGUAGE plpgsql",
        f"{_WATCH} EXECUTE FUNCTION note()",
    ],
}


def watch_dreams(db: Connection) -> None:
    db.execute(
        text("CREATE TABLE dream_commits (mind BIGINT, scene BIGINT, revision BIGINT, through BIGINT)")
    )
    for statement in _TRIGGERS[db.dialect.name]:
        db.execute(text(statement))


def replies(platforms: Sequence[Talkers]) -> list[tuple[int, str]]:
    return [(chat, shown) for each in platforms for chat, shown in each.shown_texts() if MARK.search(shown)]


def unanswered(platforms: Sequence[Talkers]) -> int:
    answered = {(chat, mark) for chat, reply in replies(platforms) for mark in MARK.findall(reply)}
    return sum((talk.chat, talk.mark) not in answered for each in platforms for talk in each.said)


def judge(db: Connection, platforms: Sequence[Talkers]) -> tuple[dict[str, int], dict[str, int]]:
    """Return the counts that must be zero, and then the others. Only Telegram's scenes end during a run."""
    theirs = select(places.c.outside_id, messages.c.text).join_from(messages, places)
    rows = db.execute(theirs.where(messages.c.person_id.is_not(None)).order_by(messages.c.id))
    logged = [(int(chat.lstrip("@")), mark) for chat, said in rows for mark in MARK.findall(said)]
    sent = replies(platforms)
    shown = [words for each in platforms for _, words in each.shown_texts()]
    distinct = list(dict.fromkeys(sent))
    answers = [(chat, mark) for chat, reply in distinct for mark in MARK.findall(reply)]
    said = [(talk.chat, talk.mark) for each in platforms for talk in each.said]
    untaken = {mark for each in platforms for mark in each.untaken()}
    commits = [tuple(row) for row in db.execute(text("SELECT * FROM dream_commits"))]
    undreamt = """
        SELECT count(*) FROM messages JOIN places ON places.id = place_id
        WHERE person_id IS NOT NULL AND platform = 'telegram'
        AND NOT EXISTS (SELECT 1 FROM dreams WHERE dreams.scene_id = messages.scene_id AND done)
    """
    faults = {
        "lost": sum(mark not in untaken for _, mark in set(said) - set(logged)),
        "never taken from Telegram": len(untaken),
        "logged twice": _repeats(logged),
        "unanswered": unanswered(platforms),
        "answered twice": _repeats(answers),
        "out of order": _inversions(said, logged) + _inversions(said, dict.fromkeys(answers)),
        "left unfinished": sum(UNFINISHED in each and "answers" not in each for each in shown),
        "dreams applied twice": _repeats(commits),
        "never dreamt": db.scalar(text(undreamt)),
        "platforms on which nothing streamed": sum(not each.edits for each in platforms),
    }
    figures = {
        "messages": len(said),
        "replies": len(distinct),
        "dreams": len(commits),
        "memories": db.scalar(text("SELECT count(*) FROM memories")),
        **{f"streamed updates, {type(each).__name__}": each.edits for each in platforms},
        "duplicate sends": len(sent) - len(distinct),
        "placeholders left": shown.count(PLACEHOLDER),
    }
    return faults, figures


def _repeats(found: Iterable[object]) -> int:
    return sum(times - 1 for times in Counter(found).values())


def _inversions(said: Sequence[tuple[int, str]], found: Iterable[tuple[int, str]]) -> int:
    """How many came, in their own place, after one that was said later."""
    order, latest, late = {each: n for n, each in enumerate(said)}, defaultdict[int, int](int), 0
    for chat, mark in found:
        position = order.get((chat, mark), -1)  # it has no business in this place
        late += position < latest[chat]
        latest[chat] = max(latest[chat], position)
    return late
