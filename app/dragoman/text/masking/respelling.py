"""Words that a model can't read as they are written, but does know in another spelling.

Masked, they would stay untranslated. They are shown in that spelling instead, and put right again if they are copied.
"""

from typing import Protocol

import regex

from dragoman.text.masking.typography import normalise

# Tokenizers fold the marks of 1º and 2.ª into o and a, and so the models have learnt them.
_ORDINAL = regex.compile(r"(?:\d++|(?<=\d\.))[ºª]s?")
_FOLDED = str.maketrans("ºª", "oa")
_AT_SENTENCE_START = regex.compile(r"(?<=(?:^|[.!?…:;\n\t])\W{0,4})")


class Vocabulary(Protocol):
    """What a model can read."""

    def count_tokens(self, text: str) -> int: ...

    def knows(self, character: str) -> bool: ...


def respelling(text: str, start: int, end: int, vocabulary: Vocabulary) -> str | None:
    """Return another spelling for a word of a text, if one will do. It is as long as the word is when normalised."""
    word = normalise(text[start:end])
    if _ORDINAL.fullmatch(text, start, end):
        return word.translate(_FOLDED)
    # Capitals with accents are so rare that many vocabularies lack them: NÃO, À venda. Within a sentence, one that
    # begins a rare word begins a name, which is safer masked.
    lowered = word.lower()
    if lowered == word or len(lowered) != len(word) or not all(map(vocabulary.knows, lowered)):
        return None
    is_shouted = word.isupper() and len(word) > 1
    is_common = vocabulary.count_tokens(lowered) == 1
    return lowered if is_shouted or is_common or _AT_SENTENCE_START.match(text, start) else None
