"""What a column's name says that it holds."""

import re
from collections.abc import Sequence

ID_WORDS = {"id", "uuid", "guid", "key", "serial", "vin", "ref", "reference", "sku"}
CODE_WORDS = ID_WORDS | {"code", "zip", "zipcode", "postcode"}
NUMBER_WORDS = {"no", "nr", "num", "number", "#"}
NUMBERED_THINGS = {"lot", "item", "sale", "stock", "invoice", "order", "serial", "row", "record", "listing"}
# `salesid` is two words, but `paid` and `bid` are one.
JOINED_ID = re.compile(
    rf"(?:{'|'.join(sorted(NUMBERED_THINGS))}|auction|transaction|machine|vehicle|car|asset|product|property"
    r"|house|parcel|user|customer|client|passenger|unique|object|^p|^u)s?id$"
)

SALE_WORDS = ("sale", "sold", "auction", "clos", "transaction", "order", "verkauf", "vente", "venta", "venda")
NEUTRAL_WORDS = {"date", "day", "time", "datetime", "timestamp", "month", "dt", "datum", "fecha", "data"}
OTHER_EVENTS = re.compile(r"birth|built|made|manufact|regist|servic|inspect|expir|warrant|prev|prior")


def words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) or [""]


def identifiers(names: Sequence[str]) -> set[str]:
    """Those named like one. `Lot` alone is the lot's number, unless another column is: then it is a size."""
    found = {name for name in names if _names_an_id(words(name))}
    if any(words(name)[0] in ("lot", "lotid") for name in found):
        return found
    return found | {name for name in names if words(name) == ["lot"]}


def is_code(name: str) -> bool:
    return words(name)[-1] in CODE_WORDS


def may_date_the_sale(name: str) -> bool:
    """Whether a column of dates is named after the sale, or after nothing in particular."""
    text = name.lower()
    is_neutral = NEUTRAL_WORDS.issuperset(words(name))
    return is_neutral or (any(word in text for word in SALE_WORDS) and not OTHER_EVENTS.search(text))


def _names_an_id(parts: Sequence[str]) -> bool:
    *start, last = parts
    is_numbered = last in NUMBER_WORDS and NUMBERED_THINGS.issuperset(start)
    return last in ID_WORDS or is_numbered or bool(JOINED_ID.search(last))
