"""What an erasure does to the messages and memories that only come after it."""

from dataclasses import replace

import pytest

from dreamkin_memory.gate import inner_gate
from dreamkin_memory.log.appending import NewMessage, add_history
from dreamkin_memory.log.records import Correction, Form, MemoryKind, Provenance, Speaker
from dreamkin_memory.memories.beliefs import belief_history
from dreamkin_memory.memories.entities import Thing, ThingKind
from dreamkin_memory.memories.lesson_bearing import Bearing
from dreamkin_memory.memories.lessons import teach
from dreamkin_memory.memories.storing import NewMemory, pin_memory, remember
from dreamkin_memory.memories.summaries import extend_summary
from dreamkin_memory.privacy.audiences.withholding import GRACE, erase_deleted_places, withhold_place
from dreamkin_memory.privacy.corrections import correct_memory
from dreamkin_memory.privacy.erasure import discard_reply, erase, preview_erasure, revise_message
from dreamkin_memory.privacy.mending import mended_portrait
from dreamkin_memory.privacy.rights import with_tellings
from dreamkin_memory.recall.shelves import add_book, list_books, remove_book
from tests.support.stored import everything_stored


def later_reply(world, place, text, *in_view):
    return world.reply(place, text, to=world.say("Sam", place, "ok"), recent=in_view)


def test_a_later_reply_keeps_all_but_what_only_the_erased_words_could_have_supplied(world):
    beans, judias = "Mr Okafor gave me runner beans", "el vecino de al lado me dio judias de su huerto"
    cases = [
        (beans, "I hope somebody gave you a lift home.", "I hope somebody gave you a lift home."),
        (beans, "Say hello to Okafor.", "Say hello to […]."),
        (judias, "Espero que salgas pronto de la oficina.", "Espero que salgas pronto de la oficina."),
        (judias, "¿Y qué tal estaban las judías?", "¿Y qué tal estaban las […]?"),
        ("im pregnant", "How is the pregnancy going?", "How is the […] going?"),
        ("i lost my job", "Since you lost your job you sound flat.", "Since you […] you sound flat."),
        ("bus was late, coffee went cold, meeting dragged\ni owe the bank", "You owe the bank.", "You […]."),
        ("soy adoptado", "La adopción trae preguntas.", "La […] trae preguntas."),
        ("do eggs count", "Which countries have you seen?", "Which countries have you seen?"),
        ("我出轨了", "出轨的事你想坦白吗？", "[…]的事你想坦白吗？"),
        ("the code is 4471", "Is it still 4471?", "Is it still […]?"),
        ("ich bin schwanger", "Wie läuft die Schwangerschaft?", "Wie läuft die […]?"),
        ("я беременна", "Как проходит твоя беременность?", "Как проходит твоя […]?"),
        ("我怀孕了", "怀孕以后要多休息。", "[…]以后要多休息。"),
    ]
    left = []
    for said, reply, _ in cases:
        place = world.group()
        secret = world.say("Sam", place, said)
        echo = later_reply(world, place, reply, secret)
        world.erase(secret)
        left.append(world.gate("Wren", place).message(world.db, echo.id).text)

    assert left == [expected for *_, expected in cases]


def test_a_word_that_the_person_also_said_in_a_line_that_stays_is_not_blanked(world):
    dm = world.dm("Sam")
    erased, kept = world.say("Sam", dm, "biscuit bit the postman"), world.say("Sam", dm, "biscuit is asleep")
    later_reply(world, dm, "Let Biscuit lie, and warn the postman.", erased, kept)

    world.erase(erased)

    assert "Let Biscuit lie, and warn the […]." in world.known_to("Wren", dm)


def test_a_pinned_memory_goes_only_if_it_rests_on_what_is_erased(world):
    dm = world.dm("Sam")
    secret = world.say("Sam", dm, "i have lupus")
    echo = later_reply(world, dm, "With lupus, rest on Sundays.", secret)
    resting = world.remember("Wren", dm, "Sam has lupus.", secret)
    advice = world.remember("Wren", dm, "Wren said: With lupus, rest on Sundays.", echo)
    for memory in (resting, advice):
        pin_memory(world.db, memory.id)

    assert world.erase(secret).pinned == {resting.id}

    assert "Wren said: With […], rest on Sundays." in world.known_to("Wren", dm)
    assert "lupus" not in everything_stored(world.db)


def test_a_rejected_reply_takes_nothing_that_shares_its_words(world):
    dm = world.dm("Sam")
    rejected = later_reply(world, dm, "Go to the coast and rent a bicycle")
    good = later_reply(world, dm, "Oil the bicycle chain first.", rejected)
    pin_memory(world.db, world.remember("Wren", dm, "A bicycle chain needs oil.", good).id)

    discard_reply(world.db, rejected.id, world.tick())

    assert world.known_to("Wren", dm) == {"ok", good.text, "A bicycle chain needs oil."}


@pytest.mark.both_databases
def test_a_portrait_and_a_summary_are_mended_at_once(world):
    dm = world.dm("Sam")
    mind, gate = world.mind("Wren", dm), world.gate("Wren", dm)
    said = [world.say("Sam", dm, text) for text in ("im allergic to penicillin", "tom cheated on me")]
    facts = [
        world.remember("Wren", dm, text, line)
        for text, line in zip(("Sam is allergic to penicillin.", "Tom cheated on Sam."), said, strict=True)
    ]
    text = "Sam is allergic to penicillin. Sam was betrayed by a boyfriend."
    drawn = NewMemory(MemoryKind.INSIGHT, text, facts, Provenance.INFERRED, 0.8, 0.5)
    remember(world.db, mind, replace(drawn, form=Form.PORTRAIT, dreamt_at=world.now))
    extend_summary(world.db, mind, None, said, text)

    world.erase(said[1])

    (portrait,) = [each for each in gate.memories(world.db) if each.form is Form.PORTRAIT]
    assert portrait.text == gate.summary(world.db, dm.id).text == "Sam is allergic to penicillin."
    assert "betrayed" not in everything_stored(world.db)


@pytest.mark.both_databases
def test_what_is_spared_stays_until_all_that_its_person_said_is_erased(world):
    dm = world.dm("Sam")
    line = world.say("Sam", dm, "tom left and im allergic to penicillin")
    allergy = world.remember("Wren", dm, "Sam is allergic to penicillin.", line)

    erase(world.db, [line.id], world.tick(), spared=[allergy.id])

    assert world.known_to("Wren", dm) == {allergy.text}
    assert "tom left" not in everything_stored(world.db)
    assert allergy.id in preview_erasure(world.db, [line.id]).kinds


def test_a_reply_that_repeats_a_deleted_place_is_withheld_and_comes_back_blanked(world):
    group, dm = world.group(), world.dm("Sam")
    world.join("Sam", group)
    news = world.say("Ana", group, "im moving to ouagadougou")
    world.reply(dm, "Ana is off to Ouagadougou!", to=world.say("Sam", dm, "news?"), recalled=[news])

    withhold_place(world.db, group, world.tick())
    assert world.known_to("Wren", dm) == {"news?"}

    erase_deleted_places(world.db, world.now + GRACE)
    assert world.known_to("Wren", dm) == {"news?", "Ana is off to […]!"}


def test_a_mended_summary_loses_a_secret_whose_ordinary_words_other_lines_have_apart(world):
    dm = world.dm("Sam")
    texts = ("lost the remote again", "good job on the quiz", "im allergic to penicillin", "i lost my job")
    said = [world.say("Sam", dm, text) for text in texts]
    summary = "Sam is allergic to penicillin. Sam lost his job."
    extend_summary(world.db, world.mind("Wren", dm), None, said, summary)

    world.erase(said[-1])

    assert world.gate("Wren", dm).summary(world.db, dm.id).text == "Sam is allergic to penicillin."


def test_a_pinned_memory_loses_erased_words_that_are_only_beside_its_text(world):
    dm = world.dm("Sam")
    secret = world.say("Sam", dm, "okafor says i have lupus")
    echo = later_reply(world, dm, "With lupus, rest on Sundays, as Okafor said.", secret)
    advice = NewMemory(MemoryKind.FACT, "Wren advised rest on Sundays.", [echo], Provenance.TOLD, 0.8, 0.5)
    beside = {"gist": "Advice on lupus", "things": [Thing("Okafor", ThingKind.PERSON)]}
    remember(world.db, world.mind("Wren", dm), replace(advice, pinned=True, **beside))

    world.erase(secret)

    stored = everything_stored(world.db).lower()
    assert [word in stored for word in ("advised rest", "lupus", "okafor")] == [True, False, False]


def test_a_lesson_that_loses_its_first_telling_still_replaces_the_one_it_opposed(world):
    dm = world.dm("Sam")
    mind = world.mind("Wren", dm)
    short, long, again = (
        world.say("Sam", dm, text) for text in ("be brief", "write loads", "more words pls")
    )
    first = teach(world.db, mind, short, (), {}).lesson
    second = teach(world.db, mind, long, (), {first.id: Bearing.OPPOSES}).lesson
    teach(world.db, mind, again, (), {second.id: Bearing.REPEATS})

    assert not world.erase(long).revived

    held = world.gate("Wren", dm).memories(world.db)
    assert [each.text for each in held if not each.superseded_by] == ["more words pls"]


def test_removing_a_book_leaves_the_replies_that_drew_on_it_whole(world):
    dm = world.dm("Sam")
    library = add_book(world.db, world.mind("Wren", dm).character, "Atlas", ["Zanthe is a port."], world.now)
    passages = inner_gate(library).memories(world.db)
    reply = world.reply(dm, "Sail to Zanthe.", to=world.say("Sam", dm, "where to"), recalled=passages)

    remove_book(world.db, list_books(world.db)[0], world.tick())

    assert world.known_to("Wren", dm) == {"where to", reply.text}


def test_a_lesson_holds_again_when_the_telling_that_replaced_it_is_erased(world):
    dm = world.dm("Sam")
    mind = world.mind("Wren", dm)
    said = [world.say("Sam", dm, text) for text in ("be brief", "write loads", "more words pls")]
    short, long = (teach(world.db, mind, line, (), {}).lesson for line in said[:2])
    teach(world.db, mind, said[2], (), {long.id: Bearing.REPEATS, short.id: Bearing.OPPOSES})

    assert world.erase(said[2]).revived == {short.id}

    assert not any(each.superseded_by for each in world.gate("Wren", dm).memories(world.db))


def test_an_imported_message_takes_the_line_that_answers_its_turn_and_no_other(world):
    group = world.group()
    mind, gate = world.mind("Wren", group), world.gate("Wren", group)
    speakers = {"S": Speaker("Sam"), "A": Speaker("Ana"), "W": Speaker("Wren", character=mind.character)}
    said = ["S he hit a fence", "S ugh", "W Is he hurt?", "W Tea?", "S bad day", "A hi", "W Hello!"]
    history = [
        NewMessage(speakers[each[0]], each[2:], world.tick(), (mind,), outside_id=each) for each in said
    ]
    add_history(world.db, group, history)

    world.erase(*(line for line in gate.messages(world.db) if line.text in ("he hit a fence", "bad day")))

    assert world.known_to("Wren", group) == {"ugh", "Tea?", "hi", "Hello!"}


@pytest.mark.both_databases
@pytest.mark.parametrize("edited", [False, True])
def test_a_name_is_blanked_in_the_other_forms_that_a_dream_has_found_for_it(world, edited):
    dm = world.dm("Sam")
    line = world.say("Sam", dm, "im moving to lisbon in march")
    later_reply(world, dm, "Lissabon. Nicht schlecht. Und Porto?", line)
    things = [Thing("Lisbon", ThingKind.PLACE, ("Lissabon",)), Thing("Portugal", ThingKind.PLACE, ("Porto",))]
    told = NewMemory(
        MemoryKind.EPISODE, "We spoke of Lisbon.", [line], Provenance.TOLD, 1, 0.5, things=things
    )
    remember(world.db, world.mind("Wren", dm), told)

    if edited:
        revise_message(world.db, line.id, "im moving in march", world.tick())
    else:
        world.erase(line)

    assert "[…]. Nicht schlecht. Und Porto?" in world.known_to("Wren", dm)


@pytest.mark.parametrize(
    ("kept", "erased", "names", "reply", "left"),
    [
        ("hi", "biscuit bit me", ("Biscuit", "Good Boy", "Little Monster"), "A good boy, no monster.", None),
        ("hi", "im moving to nyc", ("NYC", "New York City"), "York Minster is lovely.", None),
        ("i live in lisbon", "got mugged in lisbon", ("Lisbon", "Lissabon"), "Regnet es in Lissabon?", None),
        ("hi", "im moving to lisbon", ("Lisbon", "里斯本"), "里斯本很美。", "[…]很美。"),
        ("hi", "i slept with mj", ("MJ", "Mary Jane"), "Did Mary Jane call?", "Did […] call?"),
        ("hi", "im moving to nyc", ("NYC", "New York"), "Ah, New York! New boots?", "Ah, […]! New boots?"),
        ("hi", "i have ms", ("MS", "Multiple Sclerosis"), "Oh, multiple sclerosis.", "Oh, […]."),
        ("hi", "i slept with will", ("Will", "William"), "Did William call?", "Did […] call?"),
        ("mum is here", "carol has cancer", ("Carol", "Mum"), "Is Carol with Mum?", "Is […] with Mum?"),
    ],
)
def test_an_alias_is_blanked_only_where_it_gives_an_erased_name_away(world, kept, erased, names, reply, left):
    dm = world.dm("Sam")
    lines = [world.say("Sam", dm, text) for text in (kept, erased)]
    later_reply(world, dm, reply, *lines)
    things = [Thing(names[0], ThingKind.THING, names[1:])]
    told = NewMemory(MemoryKind.EPISODE, "We talked.", lines, Provenance.TOLD, 1, 0.5, things=things)
    remember(world.db, world.mind("Wren", dm), told)

    world.erase(lines[1])

    assert (left or reply) in world.known_to("Wren", dm)


@pytest.mark.both_databases
def test_a_line_that_is_spared_when_a_fact_is_forgotten_keeps_what_else_it_told(world):
    dm = world.dm("Sam")
    job, opening, boss = (
        world.say("Sam", dm, text) for text in ("got a job at the library", "the boss tho", "hes mr okafor")
    )
    employed = world.remember("Wren", dm, "Sam works at the library.", job)
    named = world.remember("Wren", dm, "Sam's boss at the library is Mr Okafor.", boss, opening, job)

    assert employed.id in preview_erasure(world.db, with_tellings(world.db, named)).kinds
    erase(world.db, with_tellings(world.db, named), world.tick(), spared=[job.id])

    assert world.known_to("Wren", dm) == {job.text, employed.text}


@pytest.mark.parametrize(
    ("first", "second", "fact", "other"),
    [
        (
            "i had an affair",
            "i slept with tom from work",
            "Sam had an affair with Tom.",
            "Tom works with Sam.",
        ),
        ("im pregnant", "the baby is toms", "Sam is pregnant by Tom.", "Sam knows Tom."),
        ("my sister", "shes pregnant, so is my wife", "Sam's sister is pregnant.", "Sam's wife is pregnant."),
    ],
)
def test_forgetting_a_fact_takes_a_line_that_says_it_in_other_words(world, first, second, fact, other):
    dm = world.dm("Sam")
    lines = [world.say("Sam", dm, text) for text in (first, second)]
    secret = world.remember("Wren", dm, fact, *lines)
    world.remember("Wren", dm, other, lines[1])

    erase(world.db, with_tellings(world.db, secret), world.tick())

    assert second not in everything_stored(world.db)


@pytest.mark.parametrize(
    ("drawn", "was", "now"),
    [
        ("Sam is pregnant.", "Sam is pregnant.", "Sam is not pregnant."),
        ("Sam drinks alcohol now and then.", "Sam drinks alcohol.", "Sam does not drink alcohol."),
        ("Sam trinkt Alkohol.", "Sam trinkt Alkohol.", "Sam trinkt nie Alkohol."),
    ],
)
@pytest.mark.parametrize("how", list(Correction))
def test_a_correction_that_only_denies_a_belief_replaces_it_in_the_portrait(world, drawn, was, now, how):
    dm = world.dm("Sam")
    facts = [
        world.remember("Wren", dm, text, world.say("Sam", dm, text))
        for text in ("Sam has a cat.", was, f"{was} Sam told the cat.")
    ]
    portrait = NewMemory(
        MemoryKind.INSIGHT, f"Sam has a cat. {drawn}", facts, Provenance.INFERRED, 1, 0.5, form=Form.PORTRAIT
    )
    portrait = remember(world.db, world.mind("Wren", dm), portrait)

    correct_memory(world.db, facts[1], f"{now} ", how, world.tick())

    assert world.gate("Wren", dm).memory(world.db, portrait).text == f"Sam has a cat. {now}"


@pytest.mark.parametrize(
    ("own", "was", "now"),
    [
        ("Sam has diabetes.", "Sam's father has diabetes.", "Sam's dad has diabetes."),
        ("Sam is pregnant.", "Sam's sister is pregnant.", "Sam's sister is not pregnant."),
        ("Sam is allergic to penicillin.", "Sam is allergic to peanuts.", "Sam is allergic to cashews."),
    ],
)
def test_a_correction_leaves_a_like_sentence_that_tells_another_belief(own, was, now):
    assert mended_portrait(f"{own} {was}", [own], [was], now) == f"{own} {now}"


def test_corrections_that_are_typed_without_full_stops_stay_apart():
    once = mended_portrait("Sam nurses. Sam has a cat.", ["Sam has a cat."], ["Sam nurses."], "sam is a vet")
    twice = mended_portrait(once, ["sam is a vet"], ["Sam has a cat."], "sam has a dog")

    assert twice == "sam is a vet. sam has a dog."


def test_a_denial_replaces_a_sentence_that_told_only_part_of_the_belief():
    was, now = "Sam is pregnant with a second child, due in June.", "Sam is not pregnant."

    assert mended_portrait("Sam is pregnant.", ["Sam's sister is pregnant."], [was], now).startswith(now)


def test_a_mended_portrait_gets_back_only_what_it_lost_and_that_only_once():
    premises = [
        "Sam is allergic to penicillin.",
        "Sam has a cat called Pickle, who is ginger.",
        "Sam told me of being allergic to penicillin, at the clinic.",
    ]
    drawn = "Sam has a cat called Pickle. Sam owes money from poker, and is allergic to penicillin."

    mended = mended_portrait(drawn, premises, ["Sam owes 4000 from poker."])

    assert mended == "Sam has a cat called Pickle. Sam is allergic to penicillin."


def test_a_mended_portrait_keeps_a_paraphrased_premise_and_takes_in_a_correction():
    cat, nuts, pet = "Sam has a cat called Pickle.", "Sam has a peanut allergy.", "Sam calls the cat Gherkin."

    erased = mended_portrait(f"{cat} Sam gambles and cannot eat nuts.", [cat, nuts], ["Sam gambles."])
    corrected = mended_portrait(f"{cat} Its nickname is Pip.", [cat], ["Its nickname is Pip."], pet)

    assert (erased, corrected) == (f"{cat} {nuts}", f"{cat} {pet}")


@pytest.mark.both_databases
@pytest.mark.parametrize(
    ("first", "second", "other", "other_cites"),
    [
        ("news from the clinic", "its herpes, and im moving to leeds", "Sam is moving to Leeds.", [1]),
        ("i have herpes", "the herpes meds make me tired", "The herpes medicine tires Sam.", [1]),
        ("clinic called", "its herpes", "Sam has herpes.", [1, 0]),
        ("the clinic says so", "its herpes", "The clinic found that Sam has herpes.", [1, 0]),
    ],
)
def test_forgetting_a_fact_takes_every_line_that_says_it(world, first, second, other, other_cites):
    dm = world.dm("Sam")
    lines = [world.say("Sam", dm, text) for text in (first, second)]
    fact = world.remember("Wren", dm, "Sam has herpes, says the clinic.", *lines)
    world.remember("Wren", dm, other, *(lines[at] for at in other_cites))

    erase(world.db, with_tellings(world.db, fact), world.tick())

    assert "herpes" not in everything_stored(world.db)


@pytest.mark.both_databases
def test_a_line_that_only_shares_a_word_with_a_memory_is_not_given_as_its_source(world):
    dm = world.dm("Sam")
    job, bike = world.say("Sam", dm, "new job today"), world.say("Sam", dm, "got a bike")
    told = NewMemory(
        MemoryKind.EPISODE, "Sam has a new bike.", [bike], Provenance.TOLD, 1, 0.5, context=[job]
    )
    memory, gate = remember(world.db, world.mind("Wren", dm), told), world.gate("Wren", dm)

    assert belief_history(world.db, gate, memory).sources == [bike]
    assert gate.sources(world.db, [memory], context=True) == {memory: [job, bike]}
