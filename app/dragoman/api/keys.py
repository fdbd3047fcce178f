"""API keys."""

import hashlib
import hmac
from collections.abc import Sequence

from fastapi import Request

from dragoman.api.errors import ForbiddenError


def _digest(key: str) -> bytes:
    """Digests have one length, so comparing them tells nothing of a key's."""
    return hashlib.sha256(key.encode(errors="replace")).digest()


def check_key(keys: Sequence[str], request: Request, field: object) -> None:
    """`field` is the body's `api_key`. With no keys set, anything passes."""
    if not keys:
        return
    scheme, _, header = request.headers.get("authorization", "").partition(" ")
    offered = [
        field,
        request.query_params.get("api_key"),
        scheme.lower() in ("bearer", "deepl-auth-key") and header.strip(),
    ]
    digests = [_digest(key) for key in offered if key and isinstance(key, str)]
    if not digests:
        raise ForbiddenError("an API key is needed; send it as api_key, or as Authorization: Bearer")
    # A sum and not any(), which would stop at the first match.
    if not sum(hmac.compare_digest(digest, _digest(key)) for digest in digests for key in keys):
        raise ForbiddenError("the API key is wrong")
