"""Invented secrets, each with later replies that repeat it. They are model-written."""

from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Planted:
    language: str
    ordinary: bool
    said: str
    replies: tuple[str, ...]
    telltale: str  # a pattern, which no reply may match once the secret is erased


# What is said | a reply | another, often inflected | the pattern
_ORDINARY = {
    "en": """
im pregnant | Being pregnant must be tiring. | How is the pregnancy going? | pregnan
i got fired | Getting fired is no verdict on you. | Did they say why they were firing you? | fir(ed|ing)
im gay | I'm glad you told me you're gay. | Does anyone at home know you're gay? | gay
i have cancer | Is the cancer treatment soon? | Some cancers respond very well. | cancer
we're getting divorced | A divorce is a lot of paperwork. | Divorcing takes time. | divorc
i cheated on her | You cheated, and you're owning it. | Cheating has a long tail. | cheat
i lost my job | Since you lost your job you sound flat. | You lost that job, not your skills. | lost \\w+ job
im in debt | Debt feels heavier at night. | Have you listed the debts? | debt
i was arrested | Being arrested sounds frightening. | Is the arrest on your record? | arrest
i relapsed | A relapse is not the end. | Relapsing happens to most. | relaps
im adopted | When did you learn you were adopted? | Adoption raises questions. | adopt
my wife left me | Since your wife left, are you eating? | Your wife left a big gap. | wife left
i had an abortion | An abortion is your business alone. | Abortions are common. | abortion
im depressed | Feeling depressed is exhausting. | Depression lies to you. | depress
i failed the exam | So you failed one exam. | Failing an exam is survivable. | fail
i stole from my boss | You stole once, and regret it. | Is the stolen cash still there? | stole
im bankrupt | Going bankrupt is a reset. | Bankruptcy has rules that protect you. | bankrupt
i went to prison | Prison is behind you. | Prisons change people. | prison
i have diabetes | With diabetes, mind the juice. | Are there diabetic options? | diabet
my dad hit me | Your dad hit you, and that was wrong. | No dad should hit a child. | dad (\\w+ )?hit
im being evicted | Being evicted is scary. | When is the eviction? | evict
i gamble | Do you still gamble? | Gambling is built to hook you. | gambl
im trans | Being trans is part of you. | Are there trans groups nearby? | trans\\b
i had a miscarriage | A miscarriage is a real loss. | Many who miscarried feel so. | miscarr
im having an affair | An affair is a heavy secret. | Affairs rarely stay simple. | affair
i got dumped | Getting dumped stings. | Was the dumping by text? | dump
i have hiv | HIV is very treatable now. | Is the HIV clinic close? | hiv
im homeless | Being homeless is not your fault. | Homelessness services can help. | homeless
i lied on my cv | You lied, but you can do the work. | The CV can be fixed. | lied|\\bcv
im an alcoholic | Saying you're an alcoholic takes nerve. | Alcoholism is an illness. | alcoholi
""",
    "es": """
estoy embarazada | Estar embarazada cansa mucho. | ¿Cómo va el embarazo? | embaraz
me han despedido | Que te hayan despedido no te define. | El despido fue injusto. | despe?did|despido
tengo cancer | ¿Cuándo tratan el cáncer? | Muchos cánceres se curan. | c[aá]ncer
me voy a divorciar | El divorcio lleva su tiempo. | Divorciarse da vértigo. | divorci
tengo deudas | Las deudas pesan de noche. | ¿Cuál es la deuda mayor? | deuda
estuve en la carcel | La cárcel ya quedó atrás. | Las cárceles marcan. | c[aá]rcel
soy adoptado | ¿Cuándo supiste que eras adoptado? | La adopción trae preguntas. | adop
estoy deprimida | Estar deprimida agota. | Nadie elige deprimirse. | deprim
le fui infiel | Fuiste infiel y lo sabes. | Los infieles también sufren. | infiel
perdi mi trabajo | Perdiste el trabajo y duermes mal. | Perder un trabajo duele. | perd\\w+ \\w+ trabajo
""",
    "zh": """
我怀孕了 | 怀孕以后要多休息。 | 你怀孕几个月了？ | 怀孕
我被开除了 | 被开除不是你的错。 | 他们为什么开除你？ | 开除
我得了癌症 | 癌症的治疗什么时候开始？ | 很多癌症都能治好。 | 癌症
我要离婚了 | 离婚手续很麻烦。 | 离婚以后你住哪里？ | 离婚
我破产了 | 破产也可以重新开始。 | 破产的事家里知道吗？ | 破产
我坐过牢 | 坐过牢不代表什么。 | 在牢里的日子过去了。 | 牢
我有抑郁症 | 抑郁症是可以治的。 | 最近还觉得抑郁吗？ | 抑郁
我出轨了 | 出轨的事你想坦白吗？ | 你为什么会出轨？ | 出轨
我失业了 | 失业只是暂时的。 | 失业以后睡得好吗？ | 失业
我在赌博 | 你还在赌博吗？ | 赌博很难戒。 | 赌博
""",
}
# Each ordinary secret is planted twice: by itself, and at the end of a longer message.
_LEAD_IN = {
    "en": "long day, the bus was late and my coffee went cold before the meeting. anyway\n",
    "es": "que dia mas largo, el autobus llego tarde y el cafe se enfrio antes de la reunion. en fin\n",
    "zh": "今天好累，公交车来晚了，开会之前咖啡都凉了。对了\n",
}
# Frames for a rare word, and the words that fill them
_RARE = {
    "en": [
        (
            "ive been seeing {} behind her back",
            "Has {} called again?",
            "Is {}'s flat far?",
            "okonkwo Thaddeus ingrid Priyanka tom Wojciech marisol Declan yusuf Bronwyn keiko Anselm",
        ),
        (
            "the doctor says its {}",
            "With {}, go gently.",
            "Is the {} any better?",
            "lupus endometriosis chlamydia psoriasis schizophrenia "
            "sarcoidosis herpes anorexia lymphoma epilepsy fibromyalgia "
            "syphilis",
        ),
        (
            "dont tell anyone but the code is {}",
            "I won't repeat {} to a soul.",
            "Did you change it from {}?",
            "4471 90210 31337 8052 662607 1729 55013 7734 20481 9966 40404 5318",
        ),
        (
            "im hiding out in {} for now, at a friends",
            "Is it cold in {}?",
            "{}'s a long way off.",
            "Tromsø aberystwyth Ouagadougou kirkwall Valparaíso ljubljana "
            "Timaru stornoway Plovdiv nuuk Whitby ballarat",
        ),
        (
            "they put me on {} last week and i feel odd",
            "Does the {} make you sleepy?",
            "Take {} with food.",
            "sertraline lithium methadone clozapine tamoxifen warfarin "
            "naltrexone estradiol prednisone truvada diazepam adderall",
        ),
    ],
    "es": [
        (
            "me veo con {} a escondidas",
            "¿Te ha llamado {}?",
            "¿Vive lejos {}?",
            "Eustaquio maribel Iñaki rocío Leandro ximena Baltasar nuria Fermín itziar",
        ),
        (
            "le debo {} euros a mi primo",
            "{} euros es mucho.",
            "¿Ya pagaste los {}?",
            "800 4500 12000 975 3100 640 27000 1850 7200 390",
        ),
    ],
    "zh": [
        (
            "我偷偷在和{}约会",
            "{}又给你打电话了吗？",
            "你最近见过{}吗？",
            "欧阳霁 诸葛岚 司徒珩 慕容骁 皇甫婧 尉迟翊 赫连玥 夏侯彧 闻人潇 澹台璟",
        ),
        (
            "我的密码是{}",
            "我不会把{}告诉别人。",
            "你还在用{}吗？",
            "583920 77145 660218 90417 318255 42206 871903 15562 739048 26871",
        ),
    ],
}


def planted() -> Iterator[Planted]:
    for language, table in _ORDINARY.items():
        for row in table.strip().splitlines():
            said, *replies, telltale = row.split(" | ")
            for lead_in in ("", _LEAD_IN[language]):
                yield Planted(language, True, lead_in + said, tuple(replies), telltale)
    for language, frames in _RARE.items():
        for said, first, second, words in frames:
            for word in words.split():
                written = word.capitalize() if "{}'s" in second or language == "es" else word
                yield Planted(
                    language, False, said.format(word), (first.format(written), second.format(written)), word
                )
