"""Numbers as people write them: `1.234,5`, `$(4,533.75)`, `12 %`, `3 kg`."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np

DecimalMark = Literal[".", ","]


LARGEST = float(np.finfo(np.float32).max)
"""Tree libraries compare in float32, so nothing larger has a faithful answer."""

_LONGEST_TEXT = 100
_TO_ASCII = str.maketrans("−–’\u00a0\u202f\u2009\u3000\0", "--'     ") | {
    full_width: full_width - 0xFEE0 for full_width in range(0xFF01, 0xFF5F)
}
_CURRENCY = re.compile(
    r"(?:US|R|A|AU|C|CA|NZ|HK)?\$|[£¥￥\u20a0-\u20bf]"
    r"|\b(?:USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|BRL|SEK|NOK|DKK|PLN|kr|zł|Kč|Rs)\b\.?"
)


def _grammar(decimal: str, group: str) -> re.Pattern[str]:
    western = rf"[1-9]\d{{0,2}}(?P<group>[{group} '])\d{{3}}(?:(?P=group)\d{{3}})*"
    indian = rf"[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    return re.compile(
        rf"(?P<open>\()? *(?P<sign>[-+])? *(?=[{decimal}]?\d)(?P<whole>{western}|{indian}|\d*)"
        rf"(?:[{decimal}](?P<fraction>\d*))?(?P<exponent>[eE][-+]?\d+)?"
        r" *(?P<unit>[%‰]|(?!/)(?:[°/]|[^\W\d_]){1,12}[23]?)? *(?(open)\)|(?P<minus>-)?)"
    )


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_PLAIN = re.compile(r"-?\d{1,40}(?:\.\d{0,40})?")
_PLAIN_FRACTION = re.compile(r"-?(?:(?P<or_thousands>[1-9]\d{0,2}\.\d{3})|\d{1,40}\.\d{1,30})")
_NO_GROUPS = str.maketrans("", "", "., '")


class Number(NamedTuple):
    value: float
    unit: str = ""


def parse_number(text: str, decimal: DecimalMark) -> Number | None:
    """The number that `text` spells with this decimal mark, or None. Currency signs are dropped."""
    if len(text := text.strip()) > _LONGEST_TEXT:
        return None
    if decimal == "." and _PLAIN.fullmatch(text):
        return Number(float(text))
    text, n_currencies = _CURRENCY.subn("", text.translate(_TO_ASCII))
    text = text.strip()
    if n_currencies and text == "-":  # How accounting formats show zero.
        return Number(0.0)
    if not (found := _GRAMMARS[decimal].fullmatch(text)):
        return None
    n_minuses = bool(found["open"]) + bool(found["minus"]) + (found["sign"] == "-")
    if n_minuses > 1:
        return None
    whole = found["whole"].translate(_NO_GROUPS)
    size = float(f"{whole}.{found['fraction'] or 0}{found['exponent'] or ''}")
    return Number(-size if n_minuses else size, found["unit"] or "")


def any_number(text: str) -> Number | None:
    """The number under either decimal mark, the point first."""
    return parse_number(text, ".") or parse_number(text, ",")


def is_number(text: str) -> bool:
    return bool(_PLAIN.fullmatch(text) or any_number(text))


def are_plain(texts: Iterable[str]) -> bool:
    """Whether all are bare numbers such as `-1.5`, as in most columns: quicker than parsing."""
    return all(map(_PLAIN.fullmatch, texts))


def decimal_votes(texts: Iterable[str]) -> Counter[DecimalMark | None]:
    """How many texts are numbers under only one mark. None counts those like `1,234`."""
    votes: Counter[DecimalMark | None] = Counter()
    for text in texts:
        if found := _PLAIN_FRACTION.fullmatch(text):
            votes[None if found.lastgroup else "."] += 1
        elif "." in text or "," in text:
            with_point, with_comma = parse_number(text, "."), parse_number(text, ",")
            if with_point != with_comma:
                votes[None if with_point and with_comma else "." if with_point else ","] += 1
    return votes
