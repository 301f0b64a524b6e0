"""Reading what a browser sends, within limits, and answering it."""

from datetime import UTC, datetime

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from edge_gslsf.errors import InputError


async def read_body(request: Request, limit: int) -> bytes:
    size = f"{limit // 10**6} MB" if limit >= 10**6 else f"{limit:,} bytes"
    too_large = HTTPException(413, f"That is too large; the limit is {size}.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    async for part in request.stream():
        body += part
        if len(body) > limit:
            raise too_large
    return bytes(body)


def parameter(request: Request, name: str) -> str:
    if name not in request.query_params:
        raise InputError(f"the request names no {name}")
    return request.query_params[name]


def span(request: Request) -> tuple[datetime, datetime]:
    """From `start` to `end`, which are in milliseconds since 1970."""
    given = [parameter(request, name) for name in ("start", "end")]
    try:
        start, end = (datetime.fromtimestamp(float(text) / 1000, UTC) for text in given)
    except (ValueError, OverflowError, OSError):
        raise InputError("start and end must be times, in milliseconds since 1970") from None
    if end <= start:
        raise InputError("the end must come after the start")
    return start, end


def as_json(value: object) -> Response:
    return Response(msgspec.json.encode(value), media_type="application/json")
