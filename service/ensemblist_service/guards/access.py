"""Who may call what."""

import re
from hmac import compare_digest

from ensemblist_service.guards.failures import HttpError

# The probes of each protocol, and the shells of the two pages, which hold no data.
_OPEN_PATHS = re.compile(r"/|/docs|/assets/.*|/ping|/health|(/v2)?/health/(live|ready)")


def check_key(key: bytes, path: str, authorization: bytes) -> None:
    scheme, _, given = authorization.partition(b" ")
    if scheme.lower() == b"bearer" and compare_digest(given.strip(), key):
        return
    if not _OPEN_PATHS.fullmatch(path):
        message = "The API key is missing or wrong. Send the header 'Authorization: Bearer <key>'."
        raise HttpError(401, "unauthorized", message, {"www-authenticate": "Bearer"})
