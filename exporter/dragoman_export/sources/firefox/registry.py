"""Mozilla's registry of models: choosing a pair's released model, and downloading it."""

import hashlib
import io
import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import httpx
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from dragoman.bundle.manifest import Source
from dragoman.errors import first_problem, one_line
from dragoman.recommended import FIREFOX_LICENCE, FIREFOX_PREFIX, Recommendations, firefox_recommendations
from dragoman_export.errors import ExportError
from dragoman_export.pairs import PairOption
from dragoman_export.progress import progress, say
from dragoman_export.source_model import SourceModel
from dragoman_export.sources.firefox.files import MAX_FILE_BYTES, DamagedFileError, File, ModelFiles, too_large, unpack
from dragoman_export.sources.firefox.model import FAMILY, load_files

VARIABLE = "DRAGOMAN_FIREFOX_REGISTRY"
MOZILLA_URL = "https://storage.googleapis.com/moz-fx-translations-data--303e-prod-translations-data/db/models.json"

_RELEASES = ("Release", "Release Desktop", "Release Android")  # best first. Any other status is an experiment
_TIMEOUT = httpx.Timeout(30, connect=10)  # seconds without a byte, and not for the whole of a download
_PAUSES = (1, 3)  # seconds before each further attempt
_REMEDY = (
    f"set {VARIABLE} to a mirror's models.json, "
    "or use --registry huggingface (REGISTRY=huggingface for make and Compose)"
)
_NOTICE = """\
The weights in this bundle were converted from a Firefox Translations model, which Mozilla publishes under the
Mozilla Public License, version 2.0. They stay under that licence, whose text is at https://mozilla.org/MPL/2.0/.

The original: {url}
Its SHA-256, unpacked: {digest}
Mozilla's list of its models: {registry}
"""


class _Record(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class _Vocabulary(_Record):
    path: str


class _Weights(_Record):
    path: str
    uncompressed_hash: str


class _Files(_Record):
    model: _Weights
    src_vocab: _Vocabulary
    trg_vocab: _Vocabulary

    @model_validator(mode="before")
    @classmethod
    def _share_vocabulary(cls, files: object) -> object:
        if isinstance(files, dict) and "vocab" in files:
            return {"srcVocab": files["vocab"], "trgVocab": files["vocab"], **files}
        return files


class _Entry(_Record):
    # Neither is checked here, so that one odd entry can't stop all other pairs.
    release_status: object = None
    files: object = None


class _Listing(_Record):
    base_url: str
    models: dict[str, list[_Entry]]


@dataclass(frozen=True)
class FirefoxRegistry:
    base_url: str
    released: dict[str, _Entry]  # by pair, as the registry spells it

    @classmethod
    def fetch(cls) -> Self:
        url = _web_address(os.environ.get(VARIABLE) or MOZILLA_URL, VARIABLE)
        try:
            listing = _Listing.model_validate(json.loads(_download(url).content))
        except ValueError as error:
            raise ExportError(f"{_shown(url)} is not a registry of models ({_problem(error)}); {_REMEDY}") from error
        released = {}
        for pair, entries in listing.models.items():
            ranked = (entry for status in _RELEASES for entry in entries if entry.release_status == status)
            if best := next(ranked, None):
                released[pair] = best
        return cls(str(_web_address(listing.base_url, "the registry's baseUrl", url)).rstrip("/"), released)

    @property
    def recommendations(self) -> Recommendations:
        return firefox_recommendations(self.released)

    def load(self, name: str, revision: str | None, wanted: Sequence[PairOption]) -> SourceModel:
        """Download and load a recommended model. A `revision` is the SHA-256 that it must still have."""
        try:
            listed = _Files.model_validate(self.released[name.removeprefix(FIREFOX_PREFIX)].files)
            url, *vocabulary_urls = (
                httpx.URL(f"{self.base_url}/{file.path}") for file in (listed.model, listed.src_vocab, listed.trg_vocab)
            )
        except (ValidationError, httpx.InvalidURL) as error:
            raise ExportError(
                f"the registry's files for {name} can't be read ({_problem(error)}); {_REMEDY}"
            ) from error
        digest = listed.model.uncompressed_hash.lower()
        if revision not in (None, digest):
            raise ExportError(
                f"the registry has replaced {name} since it was exported; add --force to take the new one"
            )
        model = _download(url, digest)
        vocabularies = {one: _download(one) for one in dict.fromkeys(vocabulary_urls)}
        return load_files(
            ModelFiles(model, *(vocabularies[one] for one in vocabulary_urls)),
            wanted,
            Source(name=name, revision=digest, licence=FIREFOX_LICENCE, family=FAMILY, url=_shown(url)),
            notice=_NOTICE.format(url=_shown(url), digest=digest, registry=MOZILLA_URL),
        )


def _web_address(text: str, name: str, base: httpx.URL | None = None) -> httpx.URL:
    """The error doesn't repeat the text, since a password in a mistyped address can't be told from the rest."""
    with suppress(httpx.InvalidURL, ValueError):
        url = base.join(text) if base else httpx.URL(text)
        if url.scheme in ("http", "https") and url.host and "@" not in url.path:
            return url
    raise ExportError(f"{name} is not an http or https URL, with any password in it percent-encoded; {_REMEDY}")


def _download(url: httpx.URL, digest: str | None = None) -> File:
    """Download a file, check any SHA-256 that it must have, and try again after a failure that may pass."""
    pauses = list(_PAUSES)
    while True:
        try:
            file = _get(url)
            if digest is not None and hashlib.sha256(file.content).hexdigest() != digest:
                raise DamagedFileError(file.name, "does not have the SHA-256 that the registry lists")
            return file
        except httpx.HTTPStatusError as error:
            problem = f"HTTP {error.response.status_code}"
            may_pass = error.response.is_server_error or error.response.status_code in (408, 429)
        except httpx.HTTPError as error:
            problem, may_pass = one_line(error), True
        except (ImportError, OSError) as error:  # such as a SOCKS proxy, or a missing file of certificates
            problem, may_pass = f"check the proxy variables and SSL_CERT_FILE: {one_line(error)}", False
        except DamagedFileError as error:
            problem, may_pass = f"it {error.problem}", True
        if not (may_pass and pauses):
            raise ExportError(f"{_shown(url)} could not be downloaded ({problem}); {_REMEDY}")
        say(f"  That failed ({problem}); trying again in {pauses[0]} s")
        time.sleep(pauses.pop(0))


def _get(url: httpx.URL) -> File:
    name, content = url.path.rpartition("/")[2], io.BytesIO()
    say(f"Downloading {_shown(url)}")
    with httpx.stream("GET", url, timeout=_TIMEOUT, follow_redirects=True) as response:
        length = int(response.raise_for_status().headers.get("Content-Length", 0))
        with progress(f"{name}, in bytes", length) as advance:
            for chunk in response.iter_bytes():
                advance(content.write(chunk))
                if content.tell() > MAX_FILE_BYTES:
                    raise too_large(name)
    content.seek(0)
    return unpack(name, content)


def _problem(error: Exception) -> str:
    return first_problem(error) if isinstance(error, ValidationError) else one_line(error)


def _shown(url: httpx.URL) -> str:
    """A mirror's address may hold a password or a token, which must reach neither a log nor a bundle."""
    return str(url.copy_with(userinfo=b"", query=None, fragment=None))
