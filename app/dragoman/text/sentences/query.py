"""A sentence as it is put to the model, and the model's answer."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple, Protocol

import regex

from dragoman.text.document import OBJECT, Span
from dragoman.text.masking.masked import EditedText, MaskedPassage
from dragoman.text.masking.rare_capitals import Vocabulary
from dragoman.text.scripts import WORD_CHARACTER, content_length
from dragoman.text.sentences.capitals import all_caps_spans, in_normal_case

# A mask token takes the place of a masked span in the model's input.
# Models copy X1 more reliably than any bracketed form. They may change its case or its alphabet, or put a space in it.
MASK_TOKEN = regex.compile(r"(?:X|(?<!\p{L})[XxХхΧχＸ] ?)(\d{1,3})")
# Objects that touch share a mask token, and it takes in digits that follow, which would change its number.
_EDITS = regex.compile(rf"(?P<objects>{OBJECT}(?: ?{OBJECT}|\d)*+)|\s{{2,}}+|[^\S ]")
_WORD_BEFORE = regex.compile(rf"(?V1)(?<=(?P<word>[\p{{L}}&&{WORD_CHARACTER}]{{1,3}}))")
_WORD_AFTER = regex.compile(rf"(?V1)(?P<word>[\p{{L}}&&{WORD_CHARACTER}]{{1,3}})")
_LONGEST_AFFIX = 2  # letters, as in {n}th
_LABEL_WORDS, _LABEL_LENGTH = 3, 24  # at most


class MaskToken(NamedTuple):
    """What a mask token hides. A model takes `thatX1you` for one name, so spaces are added and later taken away."""

    span: Span  # of the masked text
    spaced_before: bool
    spaced_after: bool


class Query(NamedTuple):
    """A text for the model to translate."""

    text: str
    needs_alignment: bool  # its drafts need their links
    is_retry: bool = False  # an earlier draft failed, so search with more beams than the caller asked for
    raw: bool = False  # the answer must be exactly the model's


class AlignmentLink(NamedTuple):
    """A token of a draft, and the character of the query that it came from."""

    start: int
    end: int
    origin: int


class Draft(NamedTuple):
    """A translation as the model wrote it: not yet checked, and with the mask tokens still in it."""

    text: str
    complete: bool = True  # False when the token limit cut it off
    has_unknown_token: bool = False  # the model wanted a character that it can't write
    links: Sequence[AlignmentLink] = ()


class SentenceModel(Vocabulary, Protocol):
    """What the text layer needs of a model."""

    max_source_tokens: int  # in one sentence, well below the model's limit
    target: str  # the language that it writes

    def translate(self, queries: Sequence[Query]) -> list[Sequence[Draft]]:
        """Return each query's drafts, best first."""


@dataclass(frozen=True)
class Sentence:
    """A span of a masked passage, made ready for the model."""

    masked: MaskedPassage
    span: Span
    language: str
    target: str
    model_input: EditedText  # the span, with mask tokens and single spaces
    mask_tokens: dict[int, MaskToken]  # by number
    all_caps: list[Span]  # spans of the masked text that are in capitals, and that the model sees in normal case
    fragment: bool  # it was cut from the front of a longer sentence

    @classmethod
    def of(
        cls, masked: MaskedPassage, span: Span, language: str, model: SentenceModel, *, fragment: bool = False
    ) -> "Sentence":
        start, text = span[0], masked.text[slice(*span)]
        all_caps = all_caps_spans(text, lambda word: model.count_tokens(word) == 1, masked.lowered)
        text = in_normal_case(text, all_caps) if all_caps else text
        if masked.lowered:
            text = "".join(character if model.knows(character) else character.lower()[0] for character in text)
        in_use = {int(number) for number in MASK_TOKEN.findall(text)}
        numbers = (number for number in count(1) if number not in in_use)
        mask_tokens, edits = {}, []
        for found in _EDITS.finditer(text):
            if found["objects"]:
                number = next(numbers)
                mask_tokens[number] = mask_token = _mask_token(masked, start, found)
                before, after = (
                    " " if spaced else "" for spaced in (mask_token.spaced_before, mask_token.spaced_after)
                )
                edits.append((*found.span(), f"{before}X{number}{after}"))
            else:
                edits.append((*found.span(), " "))
        return cls(
            masked=masked,
            span=span,
            language=language,
            target=model.target,
            model_input=EditedText(text, edits),
            mask_tokens=mask_tokens,
            all_caps=[(start + first, start + last) for first, last in all_caps],
            fragment=fragment,
        )

    @property
    def source_span(self) -> Span:
        return self.masked.origin(self.span[0]), self.masked.origin(self.span[1])

    @property
    def is_all_caps(self) -> bool:
        return self.all_caps == [self.span]

    @property
    def is_label(self) -> bool:
        """Whether it is as short as the text of a button. Models are trained on sentences, and pad such texts out."""
        text = self.model_input.text
        return text.count(" ") < _LABEL_WORDS and content_length(text) <= _LABEL_LENGTH

    @property
    def needs_alignment(self) -> bool:
        """Whether anything must be put back beside the right word."""
        (start, end), anchors = self.source_span, self.masked.passage.anchors
        tagged = bisect_right(anchors, start) < bisect_left(anchors, end)
        edited = bool(_EDITS.search(self.masked.text, *self.span))
        return tagged or edited or (bool(self.all_caps) and not self.is_all_caps)

    def query(self, *, is_retry: bool = False) -> Query:
        return Query(self.model_input.text, self.needs_alignment, is_retry)

    def origin(self, place: int) -> int:
        """Return the place in the passage's source of a character of the query."""
        return self.masked.origin(self.span[0] + self.model_input.origin(min(place, len(self.model_input.text) - 1)))


def _mask_token(masked: MaskedPassage, offset: int, objects: regex.Match[str]) -> MaskToken:
    span = offset + objects.start(), offset + objects.end()
    before, after = (
        _WORD_BEFORE.match(objects.string, objects.start()),
        _WORD_AFTER.match(objects.string, objects.end()),
    )
    has_only_affixes = all(len(found["word"]) <= _LONGEST_AFFIX for found in (before, after) if found)
    if has_only_affixes and not masked.is_decoration(span[0]):
        return MaskToken(span, spaced_before=False, spaced_after=False)
    return MaskToken(span, spaced_before=bool(before), spaced_after=bool(after))
