"""Dates and times in their common spellings, as seconds since 1970.

A time with a zone is moved to UTC; one without is taken as written, on any machine.
"""

import datetime as dt
import re
from collections.abc import Iterable
from typing import Literal

DateOrder = Literal["day_first", "month_first", "time_only"]

EPOCH = dt.datetime(1970, 1, 1)
DAY = 86_400

_EARLIEST, _LATEST = ((end - EPOCH).days * DAY for end in (dt.datetime.min, dt.datetime.max))
_LONGEST_TEXT = 64
_SPREADSHEET_EPOCH_DAYS = 25_569
# Python's own month names follow the locale, and a schema must read the same everywhere.
_MONTH_NAMES = "january february march april may june july august september october november"
_MONTHS = {
    spelling: number
    for number, name in enumerate([*_MONTH_NAMES.split(), "december"], start=1)
    for spelling in (name, name[:3], name[:4])
}
# The zones of RFC 5322, and those others whose short name has one meaning.
_ZONE_HOURS = (
    {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3}
    | {"edt": -4, "est": -5, "cdt": -5, "cst": -6, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8}
    | {"msk": 3, "hkt": 8, "sgt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11}
)
_CLOCK = (
    r"(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:[.,]\d+)?))?|(?= ?[ap]\.?m))"
    rf" ?(?:(?P<half>[ap])\.?m\.?)? ?(?P<zone_name>{'|'.join(_ZONE_HOURS)})?"
    r"(?:(?P<zone>[-+]\d\d):?(?P<zone_minute>\d\d)?)?"
)
_TIME = re.compile(_CLOCK)
_LINK = r"(?:t|,? | at |:|-(?=\d\d\.))"
# What logs write, and how the forms below spell it.
_RESPELLINGS = [
    (re.compile(r"([a-z]{3} [a-z]{3} \d\d?) (\d\d:.+) (\d{4})"), r"\1 \3 \2"),
    (re.compile(r"(\d{4})(\d\d)(\d\d)t(\d\d)(\d\d)(\d\d.*)"), r"\1-\2-\3t\4:\5:\6"),
    (re.compile(r"(.+:\d\d(?:\.\d+)? [-+]\d{4}) [a-z]{3,5}"), r"\1"),
]
_DATES = [
    re.compile(rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?{date}(?:{_LINK}{_CLOCK})?")
    for date in (
        r"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<next>\d\d?)(?P=mark) ?(?P<year>\d{4}|\d\d)",
        r"(?P<year>\d{4})[-/.年](?P<month>\d\d?|[a-z]+)[-/.月](?P<day>\d\d?)日?",
        r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?(?P<month>[a-z]+)\.?,?[-/ ]?(?P<year>\d{4}|\d\d)",
        r"(?P<month>[a-z]+)\.?[-/ ](?P<day>\d\d?)(?:st|nd|rd|th)?,?[-/ ](?P<year>\d{4}|\d\d)",
        r"(?P<month>[a-z]+|\d\d?(?=[-/]))\.?[-/ ](?P<year>(?:19|20)\d\d)",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
    )
]


def seconds_of(moment: dt.date | dt.time) -> float:
    if isinstance(moment, dt.time):
        moment = dt.datetime.combine(EPOCH, moment)
    elif not isinstance(moment, dt.datetime):
        moment = dt.datetime.combine(moment, dt.time())
    since = moment.replace(tzinfo=None) - EPOCH - (moment.utcoffset() or dt.timedelta())
    return since.total_seconds()


def format_date(seconds: float, order: DateOrder | None = None) -> str:
    """The ISO spelling, which every date column takes."""
    moment = EPOCH + dt.timedelta(seconds=min(max(seconds, _EARLIEST), _LATEST) // 1)
    if order == "time_only":
        return moment.time().isoformat()
    return moment.isoformat() if seconds % DAY else moment.date().isoformat()


def parse_date(text: str, order: DateOrder | None) -> float | None:
    """None if `text` is no date in this order. With no order, a date must be the same in both."""
    if len(text := " ".join(text.lower().split())) > _LONGEST_TEXT:
        return None
    if order == "time_only":
        found = _TIME.fullmatch(text)
        return _time_of_day(found.groupdict()) if found else None
    parts = next((found.groupdict() for form in _DATES if (found := form.fullmatch(text))), None)
    if parts is None:
        respelt = (it.expand(new) for form, new in _RESPELLINGS if (it := form.fullmatch(text)))
        return next((parse_date(other, order) for other in respelt), None)
    if "first" not in parts:
        return _seconds(parts, parts["month"], parts.get("day", "1"))
    if order == "month_first":
        return _seconds(parts, parts["first"], parts["next"])
    is_settled = order or parts["mark"] == "." or int(parts["first"]) == int(parts["next"])
    return _seconds(parts, parts["next"], parts["first"]) if is_settled else None


def date_from_number(number: float) -> float | None:
    """Each way of writing a date as a number has a range of its own, so none is a guess."""
    if 20_000 <= number < 80_000:
        return round((number - _SPREADSHEET_EPOCH_DAYS) * DAY)
    if 1800_00_00 <= number < 2200_00_00:
        digits = str(int(number))
        return parse_date(f"{digits[:4]}-{digits[4:6]}-{digits[6:]}", None)
    if 1e8 <= number < 1e10:
        return number
    return number / 1000 if 1e11 <= number < 1e13 else None


def is_date(text: str) -> bool:
    if parse_date(text, "day_first") is not None or parse_date(text, "month_first") is not None:
        return True
    # With one dot, 18.30 is a number.
    return (":" in text or text.count(".") != 1) and parse_date(text, "time_only") is not None


def orders_shown(texts: Iterable[str]) -> list[DateOrder]:
    """The orders that fit these dates best: one, both if nothing tells, none if it is moot."""
    found = [match for text in texts if (match := _DATES[0].fullmatch(text.strip().lower()))]
    if not found:
        return []
    firsts, nexts = ({int(match[part]) for match in found} for part in ("first", "next"))
    n_day_first = sum(int(match["next"]) <= 12 < int(match["first"]) <= 31 for match in found)
    n_month_first = sum(int(match["first"]) <= 12 < int(match["next"]) <= 31 for match in found)
    if n_day_first != n_month_first:
        return ["day_first" if n_day_first > n_month_first else "month_first"]
    # Monthly figures are dated the 1st. The other reading is early January, year after year.
    spans_years = len({match["year"] for match in found}) > 1
    if spans_years and {1} in (firsts, nexts) and len(firsts | nexts) >= 4:
        return ["day_first" if firsts == {1} else "month_first"]
    return ["day_first"] if found[0]["mark"] == "." else ["day_first", "month_first"]


def _seconds(parts: dict[str, str], month: str, day: str) -> float | None:
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 1900 if year >= 69 else 2000  # The POSIX rule.
    try:
        date = dt.datetime(year, _MONTHS.get(month) or int(month), int(day))
    except ValueError:
        return None
    time = _time_of_day(parts) if parts["hour"] else 0.0
    return None if time is None else (date - EPOCH).days * DAY + time


def _time_of_day(parts: dict[str, str]) -> float | None:
    hour, minute = int(parts["hour"]), int(parts["minute"] or 0)
    second = float((parts["second"] or "0").replace(",", "."))
    if hour > (12 if parts["half"] else 24) or minute > 59 or second >= 61:
        return None
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "p")
    if zone := parts["zone"]:
        hour -= int(zone)
        minute -= int(zone[0] + (parts["zone_minute"] or "0"))
    elif parts["zone_name"]:
        hour -= _ZONE_HOURS[parts["zone_name"]]
    return hour * 3600 + minute * 60 + second
