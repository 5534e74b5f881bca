"""Half a year in an invented life, with something for every page of the studio. No model is called."""

from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

from sqlalchemy import insert

from dreamkin_memory.log.appending import NewMessage, log_message
from dreamkin_memory.log.circles import CircleKind, join_circle, new_circle
from dreamkin_memory.log.derivation import Role, Source
from dreamkin_memory.log.people import Address, ensure_person
from dreamkin_memory.log.places import new_place
from dreamkin_memory.log.records import MemoryKind, Provenance, Speaker
from dreamkin_memory.memories.beliefs import contest, repeat, supersede
from dreamkin_memory.memories.entities import Relation, Thing, ThingKind
from dreamkin_memory.memories.storing import NewMemory, remember
from dreamkin_memory.memories.traces import Remark, RemarkKind, Trace, keep_trace
from dreamkin_memory.store.tables.conversations import messages
from dreamkin_memory.store.tables.knowledge import dreams, memories
from dreamkin_memory.store.tables.operations import calls
from dreamkin_personality.character.dials import Dial
from dreamkin_personality.growth import steps
from dreamkin_personality.growth.step_history import add_step, read_steps
from tests.support.world import World

KINDS = dict.fromkeys(["Sam", "Ana", "Priya", "Mr Okafor"], "person") | {"the choir concert": "event"}
KINDS |= dict.fromkeys(["Leeds", "York", "the allotment", "the library"], "place")

# What Sam said, what Wren answered, what was kept, and the relation in it.
DAYS = [
    ("I live in Leeds, above a launderette.", "So your floor is always warm?", "Sam lives in Leeds, above a launderette.", "Sam|lives in|Leeds"),
    ("My dog is called Biscuit. He is afraid of the hoover.", "Sensible dog.", "Sam has a dog named Biscuit, who is afraid of the hoover.", "Sam|has a dog|Biscuit"),
    ("My sister Ana is a midwife in York.", "All those first hellos.", "Sam's sister Ana is a midwife in York.", "Ana|works in|York"),
    ("Ana rings me every Sunday, whatever happens.", "That is a good sort of sister.", "Ana rings Sam every Sunday.", "Ana|is the sister of|Sam"),
    ("I got the allotment! It is mostly bindweed.", "Oh, well done. Bindweed first, then.", "Sam has taken on an allotment that is mostly bindweed.", "Sam|tends|the allotment"),
    ("Mr Okafor on the next plot gave me runner beans.", "Then you are officially a neighbour.", "Mr Okafor, on the next plot, gave Sam runner beans.", "Mr Okafor|gardens at|the allotment"),
    ("I started at the library today, mending books.", "Mended things are the best kind.", "Sam mends books at the library.", "Sam|works at|the library"),
    ("Priya from the library talked me into her choir.", "Alto or hiding at the back?", "Priya, from the library, talked Sam into joining her choir.", "Priya|works at|the library"),
    ("The concert is on a Friday. Priya has a solo.", "I shall want a full report.", "The choir concert is on a Friday, and Priya has a solo.", "Priya|sings at|the choir concert"),
    ("No, the concert is on Saturday, I think.", "Worth asking Priya before you book anything.", "The choir concert is on a Saturday.", "Sam|sings at|the choir concert"),
    ("Biscuit dug up every one of the beans.", "Oh no. Was he proud?", "Biscuit dug up the runner beans, and was not sorry.", "Biscuit|dug up|the allotment"),
    ("We have moved to York, two streets from Ana.", "Sunday calls can be Sunday lunches now.", "Sam lives in York, two streets from Ana.", "Sam|lives in|York"),
]  # fmt: skip


def furnish(installation, mark=""):
    """`mark` is added to every text and name that a person, a card or a model could have written."""
    with installation.store.writing() as db:
        world = World(db)
        world.now = installation.clock().replace(hour=18, minute=20) - timedelta(days=15 * len(DAYS))
        story = _Story(world, mark)
        story.live()
        story.grow()
        story.gather()
        for purpose, number, read in (("reply", 40, 2300), ("dream", 6, 3100), ("summary", 3, 1500)):
            row = {"purpose": purpose, "model": story.model, "outcome": "answered", "tokens_written": 90}
            times = [{"at": installation.clock() - timedelta(hours=9 * n)} for n in range(number)]
            db.execute(insert(calls).values(**row, tokens_read=read, money=read * 5e-7), times)
        return story.made


class _Story:
    def __init__(self, world, mark):
        self.world, self.db, self.mark, self.model = world, world.db, mark, f"a-chat-model{mark}"
        self.dm = world.dm("Sam")
        self.mind = world.mind("Wren", self.dm)
        self.sam, self.ana = (
            Speaker(name + mark, ensure_person(self.db, Address("terminal", name.lower()), name + mark).id)
            for name in ("Sam", "Ana")
        )
        self.made = SimpleNamespace(mind=self.mind, said=[], replies=[], memories=[])

    def log(self, speaker, text, place=None):
        place = place or self.dm
        mind = self.world.mind("Wren", place)
        line = log_message(self.db, place, NewMessage(speaker, text + self.mark, self.world.tick(), (mind,)))
        return self.world.gate("Wren", place).messages(self.db, messages.c.id == line)[0]

    def answer(self, line, text, place=None, remarks=()):
        place, made = place or self.dm, self.made
        reply = self.log(Speaker("Wren", character=self.mind.character), text, place)
        held = [Source(line, Role.ANSWERED)]
        if place == self.dm:
            held += [Source(each, Role.RECALLED) for each in made.memories[2:4]]
            held += [Source(each, Role.RECENT) for each in (*made.said[-1:], *made.replies[-1:])]
        trace = Trace(
            held,
            self.model,
            1900 + 37 * len(made.said),
            (Remark("Spoke as Wren, feeling cheerful."), *remarks),
        )
        keep_trace(self.db, reply.id, self.world.mind("Wren", place), trace)
        return reply

    def keep(self, line, text, tie, place=None, significance=0.5):
        place, (one, relation, other) = place or self.dm, tie.split("|")
        impression = NewMemory(MemoryKind.FACT, text + self.mark, [line], Provenance.TOLD, 0.8, significance)
        impression = replace(
            impression,
            told_by=line.speaker.name,
            dreamt_at=self.world.now,
            things=[Thing(name + self.mark, ThingKind(KINDS.get(name, "thing"))) for name in (one, other)],
            relations=[Relation(one + self.mark, relation + self.mark, other + self.mark)],
        )
        memory = remember(self.db, self.world.mind("Wren", place), impression)
        return self.world.gate("Wren", place).memories(self.db, memories.c.id == memory)[0]

    def live(self):
        made, review = (
            self.made,
            (
                Remark("Used look_up.", RemarkKind.LOOKUP),
                Remark("A draft was rejected: it repeats itself.", RemarkKind.REVIEW),
            ),
        )
        for number, (said, answer, kept, tie) in enumerate(DAYS):
            line = self.log(self.sam, said)
            made.replies.append(self.answer(line, answer, remarks=review * (number % 4 == 3)))
            made.said.append(line)
            self.world.tick(hours=1)
            made.memories.append(self.keep(line, kept, tie, significance=0.2 + number % 4 * 0.2))
            row = {"revision": 1, "done": True, "failures": 0, "kept": 1, "dropped": number % 3}
            key = {"scene_id": line.scene, "mind_id": self.mind.id}
            self.db.execute(insert(dreams).values(**key, **row, at=self.world.now, model=self.model))
            self.world.tick(days=15, hours=-1)
        supersede(self.db, made.memories[0].id, made.memories[-1].id)
        contest(self.db, made.memories[8].id, made.memories[9].id)
        repeat(self.db, made.memories[1].id, made.said[10])

    def step(self, body, day, sources=None):
        line = self.made.said[day]
        add_step(self.db, self.mind, body, sources or [line], line.said_at, model=self.model, tick=day + 1)
        return read_steps(self.db, self.mind, [type(body)])[-1]

    def grow(self):
        pulls = {Dial.WARMTH: "++++ ++++ ++", Dial.PATIENCE: " + +-++ +++ ", Dial.FORMALITY: "-- -  - -+ -"}
        for day in range(len(DAYS)):
            self.step(steps.Meeting(trust=day % 2, affection=1), day)
            for dial, ways in pulls.items():
                if ways[day] != " ":
                    self.step(steps.Nudge(steps.Pull(dial, 1 if ways[day] == "+" else -1)), day)
        self.step(steps.ModelStep(self.model), 0)
        self.step(steps.ModelStep(f"a-newer-model{self.mark}"), 7)
        advice = steps.Advice(
            "choice", f"I guessed wrong about the move, and I liked the truth better.{self.mark}"
        )
        for aspect, after, days, outcome in (
            ("interests", "Allotments, and what people do about bindweed.", (4, 5), "held"),
            ("habits", "When someone mentions a date, you ask what it is for.", (8, 9), "near"),
            ("temperament", "You have learned to wait for the end of a story.", (11,), "turning"),
        ):
            edit, turning = steps.Edit(steps.Aspect(aspect), "", after + self.mark), outcome == "turning"
            signs = [self.step(steps.Sign(edit, steps.Weight.MEDIUM), day) for day in days]
            if outcome != "near":
                change = steps.Change(
                    edit, tuple(s.id for s in signs), turning, advice=advice if turning else None
                )
                setattr(self.made, outcome, self.step(change, days[-1], signs))

    def gather(self):
        self.world.tick(days=-1)
        circle = new_circle(self.db, CircleKind.GROUP)
        club = new_place(
            self.db, Address("terminal", "group book club"), f"Book club{self.mark}", circle, local=True
        )
        for speaker in (self.sam, self.ana):
            join_circle(self.db, circle.id, speaker.person, self.world.now)
        asked = self.log(self.sam, "Wren, shall we read something short next?", club)
        reply = self.answer(asked, "Short, and with a map at the front.", club)
        told = self.log(self.ana, "I collect books about lighthouses.", club)
        memory = self.keep(
            told, "Ana collects books about lighthouses.", "Ana|collects|lighthouse books", club
        )
        mind = self.world.mind("Wren", club)
        self.made.club = SimpleNamespace(mind=mind, asked=asked, reply=reply, told=told, memory=memory)
