"""Words that a model can read only in lower case.

Capitals with accents are so rare that many vocabularies lack them. Masked, NÃO or the À of "À venda" would stay
untranslated, so such words are shown in lower case instead.
"""

from typing import Protocol


class Vocabulary(Protocol):
    """What a model can read."""

    def count_tokens(self, text: str) -> int: ...

    def knows(self, character: str) -> bool: ...


def reads_in_lower_case(word: str, vocabulary: Vocabulary) -> bool:
    """Say whether to show a word in lower case. A rare one with a single capital is a name, and is safer masked."""
    lowered = word.lower()
    if lowered == word or len(lowered) != len(word) or not all(map(vocabulary.knows, lowered)):
        return False
    return (word.isupper() and len(word) > 1) or vocabulary.count_tokens(lowered) == 1
