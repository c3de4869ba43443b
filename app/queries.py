"""A query string as two things: the model to ask, and the question."""

from collections.abc import Mapping
from functools import lru_cache
from typing import TypeVar, get_origin
from urllib.parse import parse_qs

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.requests import Request

from hammerprice.errors import InvalidOption, TooLarge
from hammerprice.questions import Text
from hammerprice.suggestions import did_you_mean
from hammerprice.values import quote

Q = TypeVar("Q", bound=BaseModel)

LONGEST_QUERY = 16_384


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Choice(Options):
    model: Text | None = Field(None, description="May be left out when one model is served.")
    version: int | None = Field(None, ge=1, lt=10**9, description="Default: the live version.")


class LabelSearch(Options):
    q: Text = Field("", description="The text that a label must hold.")
    limit: int = Field(20, ge=1, le=10_000, description="The most labels to give.")


def read_query(request: Request, kind: type[Q]) -> tuple[Choice, Q]:
    return _parse(request.scope["query_string"], kind)  # type: ignore[return-value]


@lru_cache(256)
def _parse(query: bytes, kind: type[BaseModel]) -> tuple[Choice, BaseModel]:
    if len(query) > LONGEST_QUERY:
        raise TooLarge(f"The query is longer than {LONGEST_QUERY:,} bytes. Rows go in the body.")
    given = parse_qs(query.decode(errors="replace"), keep_blank_values=True)
    known = [*kind.model_fields, *Choice.model_fields]
    for name in given:
        if name not in known:
            hint = did_you_mean(name, known) or f" It takes: {', '.join(known)}."
            raise InvalidOption(f"This route has no option {quote(name)}.{hint}")
    return _validate(Choice, given), _validate(kind, given)


def _validate(kind: type[Q], given: Mapping[str, list[str]]) -> Q:
    options: dict[str, object] = {}
    for name in given.keys() & kind.model_fields.keys():
        repeats = get_origin(kind.model_fields[name].annotation) is tuple
        if len(given[name]) > 1 and not repeats:
            raise InvalidOption(f"The option {name} is given {len(given[name])} times. Give it once.")
        options[name] = given[name] if repeats else given[name][0]
    try:
        return kind.model_validate(options)
    except ValidationError as error:
        raise InvalidOption(
            " ".join(f"{each['loc'][0]}: {each['msg']}." for each in error.errors())
        ) from None
