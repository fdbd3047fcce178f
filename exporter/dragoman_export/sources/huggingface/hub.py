"""Downloads a checkpoint's files from the hub, and says why when it can't."""

from pathlib import Path

import huggingface_hub
from huggingface_hub.errors import (
    GatedRepoError,
    HfHubHTTPError,
    HFValidationError,
    RepositoryNotFoundError,
    RevisionNotFoundError,
)

from dragoman.errors import one_line, os_problem
from dragoman_export.errors import DiskFullError, ExportError, causes, needing_room
from dragoman_export.progress import stage

_OTHER_CACHE = "set HF_HOME to another folder"


def download(name: str, revision: str | None, patterns: list[str], what: str) -> Path:
    """Return the folder in the hub's cache that holds the files."""
    cache = f"the hub's cache, {huggingface_hub.constants.HF_HUB_CACHE},"
    try:
        with stage(f"Downloading the {what} of {name}, unless they are cached"), needing_room(cache, _OTHER_CACHE):
            return Path(
                huggingface_hub.snapshot_download(
                    name, revision=revision, allow_patterns=patterns, ignore_patterns="*/*"
                )
            )
    except DiskFullError:
        raise
    except Exception as error:  # HTTP, cache and validation errors have no common base
        raise ExportError(_problem(error, name, revision)) from error


def _problem(error: Exception, name: str, revision: str | None) -> str:
    # The client reports most of the hub's refusals as a failed connection, with the refusal as its cause.
    refusal = next((cause for cause in causes(error) if isinstance(cause, HfHubHTTPError)), None)
    status = refusal.response.status_code if refusal else None
    if isinstance(refusal, GatedRepoError):
        if status == 401:
            return f"{name} is gated; accept its terms on its page on the hub, and set HF_TOKEN to your token"
        return f"{name} is gated, and the token's account has not been let in; ask for access on its page on the hub"
    if isinstance(refusal, RevisionNotFoundError):
        return f"{name} has no revision {revision or 'main'!r}; give --revision one of its branches, tags or commits"
    if isinstance(refusal, RepositoryNotFoundError):
        return (
            f"{name} is not a folder, and could not be downloaded: the hub has no such model, or it is private; "
            "check the name, and HF_TOKEN"
        )
    if refusal:
        answer = " ".join(f"HTTP {status} {refusal.server_message or ''}".split())[:200]
        remedy = "check HF_TOKEN and its rights" if status in (401, 403) else "try again later"
        return f"the hub refused {name} ({answer}); {remedy}"
    if isinstance(error, HFValidationError):
        return f"{name} is neither a folder nor a hub id, such as google-t5/t5-small"
    if isinstance(error, OSError) and error.filename:
        return f"the hub's cache can't be written ({os_problem(error)}); {_OTHER_CACHE}"
    return (
        f"{name} is not a folder, and could not be downloaded ({one_line(error.__cause__ or error)}); "
        "check the network, HF_ENDPOINT and HF_HUB_OFFLINE"
    )
