"""Which language a text is in. docs/languages.md has the measurements behind the library and the numbers here."""

import io
import lzma
import math
import threading
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
import regex
from py3langid.langid import MODEL_DIR, MODEL_FILE, LanguageIdentifier

from dragoman.languages import canonical, matches, script
from dragoman.text.protect import protected_spans
from dragoman.text.scripts import LETTER, content_length

# A favoured language gains this much log-probability. A word or two says little, so a short text gains most.
_FAVOUR = 1.5
_FAVOUR_LETTERS = 18.0
# The share of that for a language that is listed but can't be translated. Sending a text to be translated says that
# it is hardly in such a one.
LISTED_WEIGHT = 0.7
LISTED_WEIGHT_IN_TRANSLATING = 0.3
# Regional and ancient languages that are easily taken for a large neighbour, and that are seldom meant.
_RARE = regex.compile("ace|an|ary|arz|bcl|crh|ext|fuv|gcf|gcr|grc|guw|hbo|lij|la|ltg|pcm|sdh|uzs|vec|vo|wa|wuu|yue")
_RARE_HANDICAP = 3.0
_SCRIPTS = {"Hans": r"\p{Han}", "Hant": r"\p{Han}", "Jpan": r"[\p{Han}\p{Hira}\p{Kana}]", "Kore": r"\p{Hang}"}
_WINDOWS, _WINDOW = 8, 250  # what is read of a long text, in characters


class Detection(NamedTuple):
    language: str
    confidence: float  # from 0 to 100


class Detector:
    """Loads its model when first asked, so a service whose callers name their languages never pays for it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._identifier: Any = None

    @property
    def loaded(self) -> bool:
        return self._identifier is not None

    def detect(self, texts: Sequence[str], favoured: Mapping[str, float]) -> Detection:
        """The one language of some texts. `favoured` has served languages, each with a weight up to 1."""
        sample = " ".join(map(_language_only, _windows(" ".join(texts))))
        letters = content_length("".join(LETTER.findall(sample)))
        if not letters:
            return Detection("en" if favoured.get("en") == 1 else max(favoured, key=favoured.__getitem__), 0.0)
        with self._lock:
            self._identifier = self._identifier or _load()
        scores: dict[str, float] = {}
        meanings = _meanings(tuple(self._identifier.labels), tuple(favoured.items()), _kind_of_chinese(sample))
        for label, probability in self._identifier.rank(sample):
            if label == "zxx":  # no language
                continue
            code, gain = meanings[label]
            if code in favoured and _written_in(code, sample):
                gain += favoured[code] * (_FAVOUR + _FAVOUR_LETTERS / letters)
            scores[code] = scores.get(code, 0) + probability * math.exp(gain)
        best = max(scores, key=scores.__getitem__)
        return Detection(best, round(100 * scores[best] / (sum(scores.values()) or 1), 1))


def _load() -> Any:
    """py3langid's own loader unpacks the model into a temporary file, and a container may have nowhere to write."""
    with np.load(io.BytesIO(lzma.decompress((MODEL_DIR / MODEL_FILE).read_bytes()))) as model:
        moves, rows, outputs = (memoryview(model[name]) for name in ("nextmove", "nextmove_row", "out_feat"))
        classes = model["classes"].tolist()
        return LanguageIdentifier(model["ptc"], model["pc"], classes, moves, outputs, norm_probs=True, tk_row=rows)


def _windows(text: str) -> Iterator[str]:
    if len(text) <= _WINDOWS * _WINDOW:
        yield text
    else:
        yield from (text[start : start + _WINDOW] for start in range(0, len(text), len(text) // _WINDOWS + 1))


def _language_only(text: str) -> str:
    """Links, code and placeholders all look English."""
    parts, done = [], 0
    for kept in protected_spans(text, ()):
        parts.append(text[done : kept.start])
        done = kept.end
    return " ".join(" ".join([*parts, text[done:]]).split())


@lru_cache(maxsize=64)
def _meanings(
    labels: tuple[str, ...], weights: tuple[tuple[str, float], ...], chinese: str
) -> dict[str, tuple[str, float]]:
    """Each label's code, and its gain before any favour. Finding these takes longer than ranking a sentence."""
    favoured = dict(weights)
    return {
        label: (
            _served(chinese if label == "zh" else canonical(label) or label, favoured),
            -_RARE_HANDICAP * bool(_RARE.fullmatch(label)),
        )
        for label in labels
    }


def _kind_of_chinese(sample: str) -> str:
    """The model has one Chinese. Each script has a legacy encoding that lacks the other's characters."""
    traditional, simplified = (len(sample.encode(encoding, "ignore")) for encoding in ("big5", "gb2312"))
    return "zh-Hant" if traditional > simplified else "zh-Hans"


def _served(code: str, favoured: Mapping[str, float]) -> str:
    """Clients compare a detected code with the listed ones, so it is given in their spelling."""
    return code if code in favoured else max(matches(code, favoured), key=favoured.__getitem__, default=code)


def _written_in(code: str, sample: str) -> bool:
    letter = _letter_of(script(code) or "Latn")
    return letter is None or bool(letter.search(sample))


@cache
def _letter_of(writing: str) -> regex.Pattern[str] | None:
    try:
        return regex.compile(_SCRIPTS.get(writing, rf"\p{{Script={writing}}}"))
    except regex.error:  # a script that Unicode has under another name
        return None
