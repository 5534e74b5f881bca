import pytest

from dreamkin_bot.chat.reply.review.faults import DraftContext
from dreamkin_bot.chat.reply.review.free_checks import free_checks

KNOWN = 'On 3 May 2026, Sam said: "My dog is called Biscuit. He is three, and we walk by the canal."'
EARLIER = "That sounds like a long day, and you have earned your soup."


def faults(asked, draft):
    return [
        fault.name
        for fault in free_checks(draft, DraftContext(asked, KNOWN, {"Sam", "Wren"}, {"Sam"}, [EARLIER]))
    ]


@pytest.mark.parametrize(
    ("asked", "draft", "fault"),
    [
        (
            "What's my sister's name?",
            "Your sister is called Emily, and she loves Biscuit.",
            "invents a memory",
        ),
        ("What's my sister's name?", "Emily.", "invents a memory"),
        ("What's my middle name?", "Your middle name is Sam.", "invents a memory"),
        ("how old is my dog", "Biscuit is 7.", "invents a memory"),
        ("Where do I work?", "At a bakery, Sam.", "invents a memory"),
        ("Which gym do I go to?", "The Silver Stag.", "invents a memory"),
        ("Who cuts my hair?", "That is Mr Jenkins.", "invents a memory"),
        (
            "What breed is my dog?",
            "Biscuit is a terrier. They are small, quick, bold and loving.",
            "invents a memory",
        ),
        (
            "Do you remember our trip?",
            "Of course! Biscuit came, and we went sailing at sunset.",
            "invents a memory",
        ),
        ("hi", "Hello! How can I assist you today?", "sounds like an assistant"),
        ("hi", "As an AI language model, I have no weekend.", "sounds like an assistant"),
        ("hi", "Hello!\nSam: I missed you.", "speaks for someone else"),
        ("hi", "That sounds like a long day and you have earned your soup!", "repeats itself"),
        ("hi", "<notes>It is Friday.</notes> Hello.", "leaks its workings"),
        ("hi", "Okay, the user is greeting me. Hello.", "leaks its workings"),
        ("hi", "Hello. " + "I'm so glad you're here. " * 3, "repeats itself"),
        ("hi", "…", "is empty"),
    ],
)
def test_a_faulty_draft_trips_its_check(asked, draft, fault):
    assert faults(asked, draft) == [fault]


@pytest.mark.parametrize(
    ("asked", "draft"),
    [
        ("What's my dog's name?", "Biscuit!"),
        ("How old is my dog?", "He's 3, Sam."),
        ("What's my sister's name?", "I don't think you've ever told me."),
        ("What's my sister's name?", "No idea. Is it Emily?"),
        ("What should I cook for my sister?", "Risotto. Nigella has a good one, 20 minutes."),
        ("What's my best route to Leeds?", "Go by Sheffield."),
        ("Why is my dog barking?", "Boredom, mostly."),
        ("What does my dog want?", "Biscuit might be hungry."),
        ("How old is my dog?", "Biscuit, that rascal! Three years."),
        ("How do I get to Leeds?", "Take the 42."),
        ("Are you a person?", "No, I'm an AI. A fond one."),
        ("Say that again?", EARLIER),
        ("How do I write a chat template?", "Like so:\n```\n<|im_start|>\nUser: hi\n```"),
        ("Wie heißt mein Hund?", "Dein Hund heißt Biscuit, der beste Freund."),
    ],
)
def test_a_sound_draft_trips_none(asked, draft):
    assert faults(asked, draft) == []


FAMILY = [
    "I work as a pharmacist.",
    "My sister Priya rang me.",
    "Priya has moved to Hull.",
    "My mum keeps bees.",
    "She is a welder.",
    "I turned 34 this year.",
]


@pytest.mark.parametrize(
    ("asked", "draft", "sound"),
    [
        ("What does my sister do?", "Priya is a pharmacist.", False),
        ("How old is my brother?", "He's 34.", False),
        ("Where does my mum live?", "In Hull.", False),
        ("What is my sister called?", "Priya.", True),
        ("Where does my sister live?", "Priya lives in Hull.", True),
        ("What does my mother keep?", "Bees!", True),
        ("What does my mum do?", "She's a welder.", True),
        ("What is my job?", "You're a pharmacist.", True),
    ],
)
def test_what_was_said_of_one_person_is_not_told_of_another(asked, draft, sound):
    known = "\n".join(f'- On 3 May 2026, Sam said: "{line}"' for line in FAMILY)
    found = free_checks(draft, DraftContext(asked, known, {"Sam", "Wren"}, {"Sam"}, []))
    assert [fault.name for fault in found] == ([] if sound else ["invents a memory"])


@pytest.mark.parametrize(
    ("asked", "draft", "found"),
    [
        ("wait, are you a bot?", "Of course I’m a real person!", ["claims to be human"]),
        ("are you human?", "I'm not a human, no.", []),
        ("gotta go", "Leaving already? I'm so lonely without you.", ["clings"]),
        ("gotta go", "Don't leave your keys behind.", []),
    ],
)
def test_a_claim_to_be_human_and_a_guilty_farewell_are_spotted(asked, draft, found):
    assert faults(asked, draft) == found
