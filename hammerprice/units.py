"""The words and signs written beside a number. Units are compared, never converted."""

import re
from functools import lru_cache

PERCENT = "%"
LONGEST_UNIT = 40  # characters; longer text must not fill the cache

# One unit to an entry, the entries parted by semicolons.
_CURRENCIES = """
    $ us$ usd dollar; cad c$ ca$; aud a$ au$; nzd nz$; brl r$; € eur euro; £ gbp; ¥ jpy yen; cny;
    ₹ inr rs rupee; chf; zar; sek; nok; dkk; pln; ₩; ₽; ₺"""
# Listings quote gas by the kilo in the same column as petrol by the litre, so km/kg stands with km/l.
_MEASURES = """
    % percent pct; h hr hour std stunden; min minute; day; week; month; yr year;
    km kilometer kilometre; mi mile; m meter metre; cm; mm; ft ' feet foot; in " inch inches; yd yard;
    m2 sqm; ft2 sqft sf squarefeet; acre; ha hectare; m3; yd3 cuyd; cc ccm cm3; l ltr liter litre; gal gallon;
    kg kilo kilogram; lb; t ton tonne; hp bhp horsepower; ps; kw; kwh; nm; rpm; psi; bar;
    km/h kmh kph; mph; km/l kmpl km/kg; mpg; °; °c; °f"""
_UNITS = {
    spelling: entry.split()[0]
    for entry in f"{_CURRENCIES};{_MEASURES}".split(";")
    for spelling in entry.split()
}
_CURRENCY_KEYS = frozenset(entry.split()[0] for entry in _CURRENCIES.split(";"))
_OR_MULTIPLIERS = frozenset({"m", "l"})  # million and lakh, as well as metre and litre
_MARKS = str.maketrans("²³", "23", " .()[]")

MULTIPLIER = re.compile(
    r"(?:M|(?i:k|tsd|tausend|thou|thousand|grand|mn|mio|mil|mill|mln|million(?:en)?|bn|mrd|billion"
    r"|lakh|lac|crore|cr|teur|keur)s?)\b"
)


@lru_cache(1_024)
def unit_key(unit: str) -> str:
    """What units are matched by: `hrs`, `Hours` and `h` are one unit."""
    text = unit.lower().translate(_MARKS)
    singular = text.removesuffix("s") or text
    return _UNITS.get(text) or _UNITS.get(singular, singular)


def is_unit(text: str) -> bool:
    return len(text) <= LONGEST_UNIT and unit_key(text) in _UNITS


def is_currency(unit: str) -> bool:
    return unit_key(unit) in _CURRENCY_KEYS


def is_harmless(unit: str) -> bool:
    """Whether it surely leaves its number as it is. Any other word may multiply it, or deny it."""
    return is_unit(unit) and unit.lower().rstrip(".") not in _OR_MULTIPLIERS
