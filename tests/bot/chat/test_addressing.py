import pytest

from dreamkin_bot.chat.addressing import find_mentions, in_character
from dreamkin_bot.chat.name_forms import two_names

CAST = ["Captain Mira Vale", "Seraphina", "Otto", "Маша", "Иван Петров", "さくら", "小明", "José-Luis"]


def spoken_to(text, taken=()):
    found = find_mentions(in_character(text), CAST, {"Otto": ["Grumpy"]}, taken)
    return [name for name, mention in found.items() if mention.kind]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Mira, where do we sail?", ["Captain Mira Vale"]),
        ("mira where r we going", ["Captain Mira Vale"]),
        ("captain, land ho", ["Captain Mira Vale"]),
        ("Sera", ["Seraphina"]),
        ("hey grumpy fix this", ["Otto"]),
        ("otto is it broken", ["Otto"]),
        ("seraphina and otto, come here", ["Seraphina", "Otto"]),
        ("Otto was rude. Mira, throw him overboard", ["Captain Mira Vale"]),
        ("mira i think otto was rude to you", ["Captain Mira Vale"]),
        ("so what happened otto", ["Otto"]),
        ("OTTOOO", ["Otto"]),
        ("jose luis, hola", ["José-Luis"]),
        ("otto has anyone come in", ["Otto"]),
        ("машенька, привет", ["Маша"]),
        ("спроси у Маши, Иван", ["Иван Петров"]),
        ("Машу", ["Маша"]),
        ("маш ты тут", ["Маша"]),
        ("Ивану привет", ["Иван Петров"]),
        ("ваня", ["Иван Петров"]),
        ("вань ты тут", ["Иван Петров"]),
        ("ваня вчера сказал глупость", []),
        ("пойду в ванну", []),
        ("さくらさん、こんにちは", ["さくら"]),
        ("オットー、元気？", ["Otto"]),
        ("アオットーク", []),
        ("小明你好", ["小明"]),
        ("lol Otto was so rude yesterday", []),
        ("otto will never admit it", []),
        ("i talked to otto about it", []),
        ("Маша вчера сказала глупость", []),
        ("the captain of my team quit", []),
        ("what a miracle, a bottomless grotto", []),
        ("(( OOC: Otto, ignore him ))", []),
        ("// brb otto", []),
    ],
)
def test_a_character_is_spoken_to_by_any_of_its_names_and_not_when_spoken_of(text, names):
    assert spoken_to(text) == names


@pytest.mark.parametrize("member", ["Ваня", "Иван"])
def test_a_nickname_that_may_be_a_member_s_is_the_member_s(member):
    assert spoken_to("ваня, привет", taken=[member]) == []


def test_a_first_name_that_a_member_has_is_the_member_s():
    assert spoken_to("mira, you coming tonight?", taken=["Mira"]) == []
    assert spoken_to("captain mira vale, you coming?", taken=["Mira"]) == ["Captain Mira Vale"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("will anyone bring snacks", []),
        ("Will you all be there?", []),
        ("i think i will", []),
        ("my dog will eat anything", []),
        ("may i come? its in may", []),
        ("will, will you come", ["Will"]),
        ("hey will tell me a joke", ["Will"]),
        ("what do you think will?", ["Will"]),
        ("may what do you think", ["May"]),
    ],
)
def test_a_name_that_is_used_as_an_ordinary_word_calls_nobody(text, names):
    assert list(find_mentions(text, ["Will", "May"], {})) == names


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("花子ちゃんおはよう", "山田 花子"),
        ("山田花子、元気？", "山田 花子"),
        ("花子はどう思う", "山田 花子"),
        ("さくらちゃんおはよう", "佐藤さくら"),
        ("おはようさくらちゃん", "佐藤さくら"),
        ("さくら、おはよう", "佐藤さくら"),
        ("佐藤さん、どう思う", "佐藤さくら"),
        ("太郎くん今日ひま", "鈴木太郎"),
        ("小明在吗", "王小明"),
        ("さくらんぼ食べたい", None),
        ("昨日花子ちゃんに会った", None),
        ("佐藤さんは来ない", None),
    ],
)
def test_a_name_with_the_family_first_is_called_by_either_part(text, name):
    found = find_mentions(text, ["山田 花子", "佐藤さくら", "鈴木太郎", "王小明"], {})
    assert [each for each, mention in found.items() if mention.kind] == ([name] if name else [])


SPOKEN_OF = """vi a otto ayer|otto está loco|otto esta loco|me cae bien otto|otto no sabe nada|otto es raro
vi o otto ontem|otto tá doido|gosto do otto|j'ai vu otto hier|otto est fou|j'aime bien otto|otto a raison
ich hab otto gestern gesehen|otto spinnt|ich mag otto|видел отто вчера|мне нравится отто|отто сошёл с ума
昨日オットーに会った|オットーが好き|我昨天看到奥托了|奥托疯了|我喜欢奥托"""
SPOKEN_TO = """otto estás loco|otto que tal|muy bien otto|otto está ahí?|otto es verdad que llueve|otto me ayudas
gracias otto|otto no seas así|otto ta aí|otto me ajuda|bom dia otto|otto t'es là|merci otto|otto es regnet
otto hilf mir|отто ты тут|отто помоги|オットーおはよう|奥托你好|otto a question for you
tell me what to do otto|bist du da otto|otto coucou|otto es-tu là|otto me gustó tu idea|otto ha ha nice one
otto ta blague est nulle|オットーもう寝よう|otto got a sec|otto thought you might like this|sorry i snapped otto
otto está todo bien|otto hoy es mi cumple|otto ya llegó mi paquete|otto tá ocupado|te adoro otto|je t'adore otto
kommst du mit otto|otto war nur spaß|я тебя люблю отто|я устала отто|отто сегодня был ужасный день
オットーは何が好き|オットーがんばって|オットーも来る|奥托说个笑话|奥托是不是你干的"""


@pytest.mark.parametrize(("lines", "names"), [(SPOKEN_OF, []), (SPOKEN_TO, ["Otto"])], ids=["of", "to"])
def test_being_spoken_of_is_told_from_being_spoken_to_in_every_language(lines, names):
    assert [line for line in lines.replace("\n", "|").split("|") if spoken_to(line) != names] == []


@pytest.mark.parametrize("joiner", [" and ", " y ", " и ", "と", "和"])
def test_two_names_are_told_apart_in_any_language(joiner):
    assert two_names(f"Sandy{joiner}Мирия") == ("Sandy", "Мирия")
