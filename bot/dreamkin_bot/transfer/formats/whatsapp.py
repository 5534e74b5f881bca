"""The text that WhatsApp exports, whose dates are spelt as the phone's language spells them.

The order of day and month is settled by any date that reads only one way, or else by the reading in which the
chat runs forwards. Failing both it is guessed, and those messages' ids begin with `~`, so that a later import
can correct them. A short year that comes first always needs `--dates year-first`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, tzinfo
from itertools import takewhile

from dreamkin_bot.config.caller import for_caller
from dreamkin_bot.config.cli_choices import DateOrder
from dreamkin_bot.transfer.documents import LINE_LIMIT, Document, refusal
from dreamkin_bot.transfer.entries import Entry, Options, Skip
from dreamkin_bot.transfer.formats.day_periods import hour_of_day
from dreamkin_bot.transfer.formats.timestamps import common_era
from dreamkin_bot.transfer.formats.whatsapp_placeholders import words_typed
from dreamkin_memory import DreamkinError

_FIRST_BUDDHIST_YEAR = 52  # 2552 was 2009, when WhatsApp began
_MARKS = dict.fromkeys([0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2066, 0x206A)])
_PERIOD = r"[^\W\d][^\d\[\]:,]{0,24}?"  # any words that may name a part of the day
_DATE = r"(?P<a>\d{1,4})[-./]\s?(?P<b>\d\d?)[-./]\s?(?P<c>\d{1,4})(?:\.|\s?г\.|\sBE)?"
_TIME = (
    rf"(?P<time>(?P<before>{_PERIOD})??\s?(?P<hour>\d\d?)(?:[:.]|\sh\s)(?P<minute>\d\d)"
    rf"(?:(?:[:.]|\smin\s)(?P<second>\d\d))?(?:\s?(?:น\.|ч\.|Uhr|s\b))?\s?(?P<after>{_PERIOD})??)"
)
_BETWEEN = r"[,،]?\s{1,3}(?:(?:à|às|um|at|klo|kl\.)\s)?"
_STAMPS = [
    re.compile(rf"^\s*\[?{first}{_BETWEEN}{second}(?:\]|\s?[-–]\s|:\s)\s*(?P<rest>.*)", re.IGNORECASE)
    for first, second in ((_DATE, _TIME), (_TIME, _DATE))
]
# A colon inside quotation marks that are still open belongs to a notice, such as of a group's new name.
_NAME = r'[^:"“]{1,80}|[^:"“]{1,40}["“][^:]{1,20}["”][^:]{0,40}'
_SAID = re.compile(rf"(?:~\s)?(?P<name>{_NAME}):(?!//)\s?(?P<text>.*)")
_NOTICE = re.compile(r"\b(created (the )?group|changed the (subject|group)|changed this group)\b")
_EDITED = re.compile(r"\s?<This message was edited>$")  # no part of what an id is made from


@dataclass(frozen=True)
class _Stamped:
    origin: str
    stamp: re.Match[str]
    by_app: bool  # iPhones put a direction mark before the words that the app itself wrote


def looks_like(head: str) -> bool:
    return any(_stamp(line) for line in head.splitlines()[:20])


def read(document: Document, options: Options) -> Iterator[Entry | Skip]:
    order, sure = (options.dates, True) if options.dates else _infer_order(document, options.zone)
    for _, line, _ in takewhile(lambda each: not each[2], _lines(document)):
        if line.strip():
            yield Skip.UNDATED
    for start, more in _messages(document):
        said_at = _moment(start.stamp, order, options.zone)
        if said_at is None:
            remedy = f"Check it, and {for_caller('--dates', 'dates=')}."
            raise refusal(start.origin, f"{_date(start)} is no date if read {order}. {remedy}")
        said = _SAID.fullmatch(start.stamp["rest"])
        if said is None or _NOTICE.search(said["name"]):
            yield Skip.NOTICE
            continue
        written = _EDITED.sub("", "\n".join([said["text"].rstrip(), *more]).strip())
        text = words_typed(written)
        if written and not text:
            yield Skip.MEDIA_OR_DELETED
        elif start.by_app and not more:
            yield Skip.NOTICE
        else:
            readings = {at for each in DateOrder if (at := _moment(start.stamp, each, options.zone))}
            entry = Entry(start.origin, "", said_at, said["name"], text, readings=tuple(sorted(readings)))
            yield replace(entry, guessed=not sure, written=written)


def _stamp(line: str) -> re.Match[str] | None:
    plain = line.translate(_MARKS | {0x202F: " "})
    return _STAMPS[0].match(plain) or _STAMPS[1].match(plain)


def _lines(document: Document) -> Iterator[tuple[str, str, re.Match[str] | None]]:
    """Each line after its origin, with its stamp if it begins a message.

    A time with unknown words may be something that a person typed. It is refused if a speaker follows it.
    """
    style, speakers, unread = None, set[str](), dict[str, DreamkinError]()
    for origin, line in document.lines():
        stamp = _stamp(line)
        # Lines pasted from another chat have stamps too, but seldom in the export's own style.
        if stamp is None or style not in (None, _style(stamp)):
            yield origin, line, None
        elif _hour(stamp) is None:
            fault = f'the time "{stamp["time"].strip()}" cannot be read. Write such times as 18:30.'
            unread.setdefault(_speaker(stamp), refusal(origin, fault))
            yield origin, line, None
        else:
            style = _style(stamp)
            speakers.add(_speaker(stamp))
            yield origin, line, stamp
    for speaker, error in unread.items():
        if not speakers or (speaker and speaker in speakers):
            raise error


def _messages(document: Document) -> Iterator[tuple[_Stamped, list[str]]]:
    """Each stamped line, with the lines that carry it on."""
    start, length = None, 0
    more: list[str] = []
    for origin, line, stamp in _lines(document):
        if stamp:
            if start:
                yield start, more
            start, more, length = _Stamped(origin, stamp, ": \u200e" in line[:140]), [], 0
        elif start:
            more.append(line.translate(_MARKS).rstrip())
            if (length := length + len(line) + 1) > LINE_LIMIT:
                raise refusal(origin, f"one message runs past {LINE_LIMIT:,} characters. Check the file.")
    if start:
        yield start, more


def _speaker(stamp: re.Match[str]) -> str:
    return said["name"] if (said := _SAID.fullmatch(stamp["rest"])) else ""


def _hour(stamp: re.Match[str]) -> int | None:
    hour, period = int(stamp["hour"]), (stamp["before"] or "") + (stamp["after"] or "")
    return hour_of_day(hour, period) if period else hour


def _style(stamp: re.Match[str]) -> tuple[object, bool]:
    return stamp.re, stamp.string.lstrip().startswith("[")


def _infer_order(document: Document, zone: tzinfo) -> tuple[DateOrder, bool]:
    """The one order in which every date exists, or else in which the chat runs forwards, and that it is sure.

    Failing that it is a guess, by the clock: the places that put the month first mostly write AM and PM.
    """
    latest: dict[DateOrder, datetime] = {}
    possible, backwards = set(DateOrder), set[DateOrder]()
    doubtful = None
    for start, _ in _messages(document):
        readings = {order: at for order in possible if (at := _moment(start.stamp, order, zone))}
        if len(start.stamp["a"]) != 4:  # hardly any phone puts a short year first, so that must be asked for
            readings.pop(DateOrder.YEAR_FIRST, None)
        if not readings:
            raise refusal(start.origin, f"{_date(start)} does not fit the other dates. Correct it.")
        if len(readings) == 1:
            return next(iter(readings)), True
        backwards |= {
            order for order, at in readings.items() if at < latest.get(order, at) - timedelta(days=2)
        }
        possible, latest = set(readings), readings
        doubtful = doubtful or (start if len(set(readings.values())) > 1 else None)
    if len(possible - backwards) == 1:
        return (possible - backwards).pop(), True
    if doubtful is None:
        return DateOrder.DAY_FIRST, True
    return DateOrder.MONTH_FIRST if doubtful.stamp["after"] in ("AM", "PM") else DateOrder.DAY_FIRST, False


def _date(start: _Stamped) -> str:
    return start.stamp.string[start.stamp.start("a") : start.stamp.end("c")]


def _moment(stamp: re.Match[str], order: DateOrder, zone: tzinfo) -> datetime | None:
    fields = {DateOrder.DAY_FIRST: "cba", DateOrder.MONTH_FIRST: "cab", DateOrder.YEAR_FIRST: "abc"}
    year, month, day = (int(stamp[key]) for key in ("abc" if len(stamp["a"]) == 4 else fields[order]))
    if (hour := _hour(stamp)) is None:
        return None
    if year < 100:
        year += 2500 if year >= _FIRST_BUDDHIST_YEAR else 2000
    try:
        moment = datetime(
            common_era(year), month, day, hour, int(stamp["minute"]), int(stamp["second"] or 0), tzinfo=zone
        )
    except ValueError:
        return None
    return moment if 1900 <= moment.year <= 2200 else None
