"""A request and a reply, as the short way in and the FastAPI routes both see them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from itertools import islice
from typing import Self, TypeVar
from urllib.parse import parse_qsl

import msgspec
from starlette.responses import Response

from ensemblist.errors import InputError

T = TypeVar("T")

_MOST_KEYS_CHECKED = 20

JSON = "application/json"
CSV = "text/csv"
ARROW = "application/vnd.apache.arrow.stream"

Labels = tuple[str, str, str]
"""A predictor, a version and a model. Always taken from the registry, never from the caller."""


@lru_cache(maxsize=32)
def first_media_type(header: bytes) -> str:
    """Of a Content-Type or an Accept header, without its parameters."""
    return header.partition(b",")[0].partition(b";")[0].strip().lower().decode("latin-1")


@dataclass(slots=True)
class Call:
    """A request that has passed the guards."""

    request_id: bytes
    headers: dict[bytes, bytes]
    """By lower-case name."""
    query_string: bytes
    max_rows: int
    body: bytes = b""
    """Whole, and no longer compressed."""
    route: str = ""
    labels: Labels = ("", "", "")
    """With the route's template, what the request is counted under."""

    @property
    def media_type(self) -> str:
        return first_media_type(self.headers.get(b"content-type", b""))

    def query(self, shape: type[T]) -> T:
        """The query's parameters, as the given Struct."""
        given = dict(parse_qsl(self.query_string.decode("latin-1")))
        refuse_misspelt(given, getattr(shape, "__struct_fields__", ()))
        try:
            return msgspec.convert(given, shape, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"The query is not valid: {error}.", "invalid_query") from None


def refuse_misspelt(given: Iterable[str], known: Sequence[str]) -> None:
    """A typo must not get another model's answer. Unrelated keys, as gateways add, may pass."""
    for key in islice(given, _MOST_KEYS_CHECKED):
        if key not in known and (near := get_close_matches(key[:40].lower(), known, 1, 0.8)):
            raise InputError(
                f"The query has no parameter {key[:40]!r}. Did you mean {near[0]!r}?",
                "invalid_query",
            )


class Reply(msgspec.Struct, frozen=True, gc=False):
    body: bytes
    headers: Sequence[tuple[bytes, bytes]] = ((b"content-type", JSON.encode()),)
    status: int = 200

    @classmethod
    def with_headers(cls, body: bytes, headers: dict[str, str], status: int = 200) -> Self:
        pairs = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
        return cls(body, pairs, status)

    def response(self) -> Response:
        """The form that a FastAPI route returns."""
        response = Response(self.body, self.status)
        response.raw_headers += self.headers
        return response


def json_response(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type=JSON)
