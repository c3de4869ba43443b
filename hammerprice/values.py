"""What one raw value means as a number, a day or a label.

Each function sees a single value, so no answer can depend on the rest of a batch. Training and serving
both call them, once per distinct value.
"""

import math
import re
import unicodedata
from datetime import date
from decimal import Decimal
from numbers import Integral, Real
from typing import Literal

from hammerprice.units import MULTIPLIER, PERCENT, is_currency, unit_key

DecimalMark = Literal[".", ","]

FLOAT32_MAX = 3.4028234663852886e38
EPOCH = date(1970, 1, 1).toordinal()
SPREADSHEET_EPOCH = date(1899, 12, 30).toordinal()
MILLISECONDS_A_DAY = 86_400_000

# These mean "blank" among numbers and dates only. Among labels they are labels.
BLANK_WORDS = frozenset({"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "\\n", "none", "-"})
YES_NO = (("0", "1"), ("false", "true"), ("no", "yes"), ("n", "y"))

# What a word processor makes of dashes and quotes.
_TYPOGRAPHY = str.maketrans("\u2212\u2013\u2014\u2018\u2019\u201c\u201d", "---''\"\"")


class Unreadable(ValueError):
    """A value has no meaning in its column. The message gives cause and cure; the caller adds the place."""


def is_blank(value: object) -> bool:
    """Whether a number or date is missing."""
    if isinstance(value, str):
        return value.strip().lower() in BLANK_WORDS
    if isinstance(value, Decimal):
        return value.is_nan()
    return value is None or (isinstance(value, float | int | date | Real) and value != value)


def quote(value: object) -> str:
    """A value as a message shows it: escaped and short."""
    if isinstance(value, list | tuple | dict):
        return "an object" if isinstance(value, dict) else "a list"
    if isinstance(value, int) and value.bit_length() > 128:
        return "a number of over 38 digits"
    text = repr(value) if isinstance(value, str) else str(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


# Numbers

_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺]|USD|EUR|GBP|CAD|AUD|NZD|CHF|JPY|CNY|INR|BRL|ZAR|SEK|NOK|DKK|PLN|Rs\.?)"
_WORD = r"[^\W\d_][^\s\d]{0,15}[23]?"
# Any words may follow after a space. Only known units may touch the digits, or 310G would be a number.
_TOUCHING_UNIT = r"h|m|t|(?i:hrs?|km|mi|kg|lbs?|b?hp|kw|cc|ft|[cm]m)"
_UNIT = rf""" {_WORD}(?: {_WORD})?| ?(?:{_CURRENCY}|[%"']|°[CF]?)|{_TOUCHING_UNIT}|{MULTIPLIER.pattern}"""
_AMOUNT = re.compile(
    rf"(?P<sign>[-+]?)(?P<currency>{_CURRENCY} ?)?(?P<late_sign>-?)"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,' ]{{0,400}}[0-9])?\.?)(?P<exponent>[eE][-+]?[0-9]+)?(?P<unit>{_UNIT})?"
)
_DIGITS = {
    mark: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:(?P<gap>[{gap}' ])[0-9]{{3}}(?:(?P=gap)[0-9]{{3}})*"
        rf"|(?:[{gap}][0-9]{{2}})+[{gap}][0-9]{{3}}))(?:[{mark}][0-9]*)?"
    )
    for mark, gap in (".,", ",.")
}
_NOT_A_DIGIT = re.compile(r"[^0-9]")


def parse_number(value: object, decimal: DecimalMark = ".") -> float:
    """The number, or NaN for a blank. Text may carry thousands separators, a currency and a unit."""
    return parse_quantity(value, decimal)[0]


def parse_quantity(value: object, decimal: DecimalMark = ".") -> tuple[float, str]:
    """The number, and the unit or currency written with it. 40% is 0.4, as a spreadsheet holds it."""
    if is_blank(value):
        return math.nan, ""
    unit = ""
    if isinstance(value, str):
        number, unit = _quantity_in(value, decimal)
    elif isinstance(value, float | int | Real | Decimal) and not isinstance(value, bool):
        number = value  # type: ignore[assignment]  # compared before it is converted, which could overflow
    else:
        raise Unreadable(f"Expected a number, not {quote(value)}.")
    if not -FLOAT32_MAX <= number <= FLOAT32_MAX:
        raise Unreadable(f"Expected a finite number below 3.4e38, not {quote(value)}.")
    return float(number), unit


def refuse_likely_thousands(value: object) -> None:
    """Where only whole numbers are expected, 4.640 is more likely 4640 than 4.64."""
    amount = _amount_in(value) if isinstance(value, str) and "." in value else None
    digits = amount["digits"] if amount and not amount["exponent"] else ""
    if "." in digits and all(form.fullmatch(digits) for form in _DIGITS.values()):
        raise Unreadable(
            f"{quote(value)} has three decimals in a column of whole numbers, or else a thousands separator. "
            "Set the option decimal to the file's decimal mark."
        )


def unit_of(text: str) -> str:
    """The unit or currency written with a number; empty where there is none."""
    amount = _amount_in(text)
    return _unit(amount) if amount else ""


def is_amount(text: str) -> bool:
    """Whether it has the form of a number, be it one that is refused, such as 106k."""
    return _amount_in(text) is not None


def _unit(amount: re.Match[str]) -> str:
    before, after = (amount["currency"] or "").strip(), (amount["unit"] or "").strip()
    if before and after and not is_currency(after):  # $500 CAD is in CAD, but $500 each is not in $
        return f"{before} {after}"
    return after or before


def _amount_in(text: str) -> re.Match[str] | None:
    text = " ".join(text.split())
    if not text.isascii():
        text = text.translate(_TYPOGRAPHY)
    if text.startswith("(") and text.endswith(")"):  # an accountant's minus
        text = f"-{text[1:-1].strip()}"
    return _AMOUNT.fullmatch(text)


def _quantity_in(text: str, decimal: DecimalMark) -> tuple[float, str]:
    unsigned = text.removeprefix("-")
    if text.isascii() and (unsigned.replace(".", "", 1) if decimal == "." else unsigned).isdigit():
        return float(text), ""
    amount = _amount_in(text)
    if amount is None or (amount["sign"] and amount["late_sign"]):
        raise Unreadable(f"Expected a number, not {quote(text)}. Correct it or leave it blank.")
    after = (amount["unit"] or "").strip()
    if after and (MULTIPLIER.match(after) or (amount["currency"] and after in ("m", "L"))):
        raise Unreadable(f"Expected a number in full, not {quote(text)}. Correct it to all of its digits.")
    if not _DIGITS[decimal].fullmatch(amount["digits"]):
        other = "," if decimal == "." else "."
        fits_other = _DIGITS[other].fullmatch(amount["digits"])
        cure = (
            f"If its decimal mark is '{other}', set the option decimal to that."
            if fits_other
            else "Correct it."
        )
        raise Unreadable(f"{quote(text)} is not a number with '{decimal}' as the decimal mark. {cure}")
    whole, _, fraction = amount["digits"].partition(decimal)
    sign = amount["sign"] or amount["late_sign"]
    digits, unit = f"{sign}{_NOT_A_DIGIT.sub('', whole)}.{fraction}", _unit(amount)
    is_percent = bool(after) and unit_key(after) == PERCENT
    if amount["exponent"]:
        return float(digits + amount["exponent"]) / (100 if is_percent else 1), unit
    return float(f"{digits}e-2" if is_percent else digits), unit  # 1.1 / 100 is not quite 0.011


# Days

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:n]: month for month, name in enumerate(_MONTH_NAMES.split(), 1) for n in (3, 4, 9)}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY, _YEAR, _NAME = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4}|\d\d)", r"(?P<month>[a-z]{3,9})\.?"
_ZONE = r"(?: ?(?:z|utc|gmt))?(?: ?[-+][\d:]{2,5})?"
_TIME = rf"(?:(?:t|,? )\d\d?(?::\d\d(?::\d\d)?|\d\d|\d\d\d\d)(?:[.,]\d+)?(?: ?[ap]m)?{_ZONE})?"
_DATE_FORMS = tuple(
    re.compile(_WEEKDAY + form + _TIME, re.ASCII)
    for form in (
        r"(?P<year>\d{4})(?P<gap>[-/.])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)",
        rf"(?P<first>\d\d?)(?P<gap>[-/])(?P<second>\d\d?)(?P=gap){_YEAR}",
        rf"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{_YEAR}",  # whoever writes dots puts the day first
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        rf"{_DAY}\.?[-/ ]?{_NAME},?[-/ ]?{_YEAR}",
        rf"{_NAME}[-/ ]{_DAY},?[-/ ]{_YEAR}",
        rf"(?P<year>\d{{4}})[-/ ]{_NAME}[-/ ]{_DAY}",
    )
)
_PERIOD_FORMS = tuple(
    re.compile(form.replace("YEAR", r"(?P<year>(?:1[89]|20)\d\d)"), re.ASCII)
    for form in (
        r"YEAR(?:\.0)?",
        r"YEAR[-/](?P<month>\d\d?)",
        r"(?P<month>\d\d?)[-/]YEAR",
        rf"{_NAME}[-/ ]YEAR",
    )
)
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,20}(?:\.[0-9]*)?")


def parse_day(value: object, day_first: bool | None = None) -> float:
    """Days since 1970-01-01, or NaN for a blank. The day is the one written: time and zone are ignored.

    `day_first` orders dates such as 03/04/2012. While it is None, those with two readings are refused.
    """
    if is_blank(value):
        return math.nan
    if isinstance(value, date):
        return float(value.toordinal() - EPOCH)
    if isinstance(value, str):
        text = " ".join(value.lower().split())
        if _PLAIN_NUMBER.fullmatch(text):
            return _day_from_number(float(text))
        for form in _DATE_FORMS:
            if parts := form.fullmatch(text):
                return _day_from_parts(parts.groupdict(), value, day_first)
    elif isinstance(value, Real | Decimal) and not isinstance(value, bool):
        return _day_from_number(parse_number(value))
    raise Unreadable(f"Expected a date such as 2012-03-26, not {quote(value)}.")


def day_of_period(value: object) -> str | None:
    """The day that stands for a month or a year written alone: its first, or 1 July. Otherwise None."""
    text = " ".join(value.lower().split()) if isinstance(value, str) else quote(value)
    for form in _PERIOD_FORMS:
        if parts := form.fullmatch(text):
            month = parts.groupdict().get("month", "7")
            number = int(month) if month.isdigit() else _MONTHS.get(month, 0)
            return f"{parts['year']}-{number:02}-01" if 1 <= number <= 12 else None
    return None


def format_day(day: float) -> str:
    return date.fromordinal(EPOCH + math.floor(day)).isoformat()


def _day_from_parts(parts: dict[str, str], text: str, day_first: bool | None) -> float:
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 1900 if year >= 69 else 2000  # as POSIX does
    if "first" in parts:
        day, month = _day_and_month(int(parts["first"]), int(parts["second"]), text, day_first)
    else:
        day = int(parts["day"])
        month = int(parts["month"]) if parts["month"].isdigit() else _MONTHS.get(parts["month"], 0)
    try:
        return float(date(year, month, day).toordinal() - EPOCH)
    except ValueError:
        raise Unreadable(f"{quote(text)} is not a day of the calendar. Write it as in 2012-03-26.") from None


def _day_and_month(first: int, second: int, text: str, day_first: bool | None) -> tuple[int, int]:
    if day_first is None:
        if first != second and max(first, second) <= 12:
            raise Unreadable(
                f"{quote(text)} may be day/month or month/day. "
                "Set the option day_first to true or false, or write it as in 2012-03-26."
            )
        day_first = first > 12
    day, month = (first, second) if day_first else (second, first)
    if day <= 12 < month:
        order, cure = ("day/month", "false") if day_first else ("month/day", "true")
        raise Unreadable(
            f"{quote(text)} does not fit the column's {order} order. "
            f"Set the option day_first to {cure}, or write it as in 2012-03-26."
        )
    return day, month


def _day_from_number(number: float) -> float:
    """Three ways to write a day as a number, whose ranges do not meet."""
    if 10_000 <= number < 80_000:  # a spreadsheet's serial, 1927 to 2119
        return float(SPREADSHEET_EPOCH + math.floor(number) - EPOCH)
    if 1e7 <= number < 3e7 and number.is_integer():
        digits = str(int(number))
        return _day_from_parts({"year": digits[:4], "month": digits[4:6], "day": digits[6:]}, digits, None)
    if 1e11 <= abs(number) < 1e13:  # epoch milliseconds, as pandas and JavaScript write them
        return number // MILLISECONDS_A_DAY
    raise Unreadable(
        f"The number {number:.15g} is neither a spreadsheet date, nor YYYYMMDD, nor clearly epoch "
        "milliseconds. Write the date as in 2012-03-26."
    )


# Labels and names

# A spreadsheet turns 7 into 7.00E+00, but 310E2 is a model.
_DECIMAL_LABEL = re.compile(r"-?(?:0|[1-9][0-9]{0,30})\.[0-9]{1,30}(?:[eE][-+][0-9]{2})?")
_COMMA_LABEL = re.compile(r"-?[0-9]+,[0-9]{1,2}")
_GROUPED_LABEL = re.compile(r"[1-9][0-9]{0,2}(?:[, ][0-9]{3})+(?:\.0+)?")
_NAME_GAPS = re.compile(r"[\s_.\-\ufeff]+")


def parse_label(value: object) -> str | None:
    """The label as it is shown, or None for a blank. 3, 3.0 and " 3.0 " are all "3"."""
    if isinstance(value, str):
        text = " ".join(value.split())
        return _number_label(Decimal(text)) if _DECIMAL_LABEL.fullmatch(text) else text or None
    if is_blank(value):
        return None
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, date):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, Real | Decimal):
        parse_number(value)
        return str(value) if isinstance(value, Integral) else _number_label(Decimal(str(value)))
    raise Unreadable(f"Expected a label, not {quote(value)}.")


def label_key(label: str) -> str:
    """What labels are matched by: not case, padding, a last full stop or how a number is written."""
    key = " ".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".\0") or label
    if not key.isascii():
        key = key.translate(_TYPOGRAPHY)
    if _COMMA_LABEL.fullmatch(key):
        return _number_label(Decimal(key.replace(",", ".")))
    if _GROUPED_LABEL.fullmatch(key):
        return _number_label(Decimal(key.replace(",", "").replace(" ", "")))
    return key


def name_key(name: str) -> str:
    """What column names are matched by: `Sale Price`, `sale_price` and `SalePrice` are one name."""
    return _NAME_GAPS.sub("", unicodedata.normalize("NFKC", name).casefold()) or name


def _number_label(number: Decimal) -> str:
    text = f"{number:f}" if number else "0"
    return text.rstrip("0").removesuffix(".") if "." in text else text
