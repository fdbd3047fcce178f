"""From the model's draft to the sentence's translation, with everything that was hidden from the model put back."""

import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

from dragoman.languages import language_only
from dragoman.text.document import OBJECT, Piece, Span
from dragoman.text.masking.masked import MaskedPassage
from dragoman.text.restoring.placement import best_range, nearest
from dragoman.text.scripts import LETTER, TOKEN
from dragoman.text.sentences.query import MASK_TOKEN, Draft, Sentence

_NOT_THE_MODELS = re.compile(rf"[^\S ]|{OBJECT}")
_DOUBLED = re.compile(r"([^\W\d]{2,}) \1(\W*)", re.IGNORECASE)
_REPEATS_A_WORD = re.compile(r"\b(\w+)\b.*\b\1\b", re.IGNORECASE)
# In many others a doubled word is a word of its own, as Vietnamese "từ từ" is.
_NEVER_DOUBLING = {"de", "en", "es", "fr", "nl", "pt"}


def untouched(masked: MaskedPassage, span: Span) -> list[Piece]:
    """Return a span of the masked text as it was in the source, but with its glossary terms replaced."""
    pieces, done = [], masked.origin(span[0])

    def copy(end: int) -> None:
        if end > done:
            pieces.append(Piece(masked.source[done:end], (done, end), exact=True))

    place = span[0] - 1
    while (place := masked.text.find(OBJECT, place + 1, span[1])) >= 0:
        if (hidden := masked.span_at(place)).replacement is not None:
            copy(hidden.start)
            pieces.append(Piece(hidden.replacement, (hidden.start, hidden.end)))
            done = hidden.end
    copy(masked.origin(span[1]))
    return pieces


def restore(sentence: Sentence, draft: Draft) -> list[Piece]:
    """Turn a draft into pieces. Whatever it holds, they have each masked span once, and each source line break."""
    draft = draft._replace(text=_tidy(sentence, draft.text))
    if not sentence.needs_alignment:
        text = draft.text.strip()
        return [Piece(text.upper() if sentence.is_all_caps else text, sentence.source_span)]

    items = list(_words_and_numbers(sentence, draft))
    words = _match_words(sentence, _capitalise(sentence, [item for item in items if isinstance(item, Piece)]))
    pieces: list[Piece] = []
    missing = dict(sentence.mask_tokens)
    touches_next = True  # a draft that began with an unknown token begins with a space
    for item in items:
        if isinstance(item, Piece):
            piece = next(words)
            if not (touches_next and piece == Piece(" ")):
                pieces.append(piece)
            touches_next = False
        elif mask_token := missing.pop(item, None):
            if mask_token.spaced_before and pieces and pieces[-1] == Piece(" "):
                pieces.pop()
            pieces += untouched(sentence.masked, mask_token.span)
            touches_next = mask_token.spaced_after
        elif pieces and pieces[-1] == Piece(" "):  # a repeat
            pieces.pop()
    for mask_token in missing.values():
        _insert(pieces, untouched(sentence.masked, mask_token.span), sentence.masked.origin(mask_token.span[0]))
    return _respace(sentence, pieces)


def _tidy(sentence: Sentence, text: str) -> str:
    # The model writes no line breaks or objects of its own. Each becomes a space, so that links keep their places.
    text = _NOT_THE_MODELS.sub(" ", text)
    if sentence.is_label:
        text = _undoubled(sentence, text)
    if sentence.masked.lowered:
        text = _with_first_capital(sentence, text)
    last = sentence.model_input.text[-1]
    if sentence.fragment and text.endswith(".") and last not in ".!?。":  # models like to finish a sentence
        return text[:-1] + (last if last in ",;:" else "")
    return text


def _undoubled(sentence: Sentence, text: str) -> str:
    """Small models write "Cancel Cancel" for one word."""
    doubled = _DOUBLED.fullmatch(text)
    if doubled and language_only(sentence.target) in _NEVER_DOUBLING:
        return text if _REPEATS_A_WORD.search(sentence.model_input.text) else doubled[1] + doubled[2]
    return text


def _with_first_capital(sentence: Sentence, text: str) -> str:
    """The model may have been shown the sentence without its own."""
    written, first = LETTER.search(sentence.masked.text, *sentence.span), LETTER.search(text)
    if written and first and written[0].isupper():
        return text[: first.start()] + first[0].upper()[0] + text[first.end() :]
    return text


def _words_and_numbers(sentence: Sentence, draft: Draft) -> Iterator[Piece | int]:
    """Give the draft's words, each with the source word that it attended to, and the numbers of its mask tokens."""
    source, (start, end) = sentence.masked.source, sentence.source_span
    words = [word.span() for word in TOKEN.finditer(source, start, end) if not word[0].isspace()]
    starts = [word[0] for word in words]
    link_at = {place: link for link in draft.links for place in range(link.start, link.end)}

    def tokens(start: int, end: int) -> Iterator[Piece]:
        for token in TOKEN.finditer(draft.text, start, end):
            links = [link_at[place] for place in range(*token.span()) if place in link_at]
            if token[0].isspace():
                yield Piece(" ")
            elif links:
                longest = max(links, key=lambda link: link.end - link.start)
                yield Piece(token[0], words[max(bisect_right(starts, sentence.origin(longest.origin)) - 1, 0)])
            else:
                yield Piece(token[0])

    done = 0
    for found in MASK_TOKEN.finditer(draft.text):
        if int(found[1]) in sentence.mask_tokens:
            yield from tokens(done, found.start())
            yield int(found[1])
            done = found.end()
    yield from tokens(done, len(draft.text))


def _capitalise(sentence: Sentence, pieces: list[Piece]) -> list[Piece]:
    for start, end in sentence.all_caps:
        span = sentence.masked.origin(start), sentence.masked.origin(end)
        places = range(len(pieces))
        if not sentence.is_all_caps:
            places = range(*best_range(pieces, span, places))
        for index in places:
            pieces[index] = pieces[index]._replace(text=pieces[index].text.upper())
    return pieces


def _match_words(sentence: Sentence, pieces: list[Piece]) -> Iterator[Piece]:
    """Tie copied words to their sources, which needs no attention where both texts have a word equally often."""
    masked = sentence.masked
    in_source: defaultdict[str, list[Span]] = defaultdict(list)
    for word in TOKEN.finditer(masked.text, *sentence.span):
        in_source[word[0]].append((masked.origin(word.start()), masked.origin(word.end())))
    in_draft: defaultdict[str, list[int]] = defaultdict(list)
    for index, piece in enumerate(pieces):
        in_draft[piece.text].append(index)
    copied: dict[int, Piece] = {}
    for text, indices in in_draft.items():
        if text != " " and len(indices) == len(in_source[text]):
            for index, span in zip(indices, in_source[text], strict=True):
                copied[index] = Piece(text, span, exact=masked.source[slice(*span)] == text)
    # Its neighbours often look at a name too, but a word that was copied is accounted for.
    spent = {piece.origin for piece in copied.values()}
    for index, piece in enumerate(pieces):
        yield copied.get(index) or (Piece(piece.text) if piece.origin in spent else piece)


def _insert(pieces: list[Piece], lost: list[Piece], place: int) -> None:
    """Put a lost span after the word that stood before it in the source."""
    before = [
        (piece.origin[0], index) for index, piece in enumerate(pieces) if piece.origin and piece.origin[0] < place
    ]
    index = max(before)[1] + 1 if before else 0
    while before and index < len(pieces) and pieces[index].text[:1].isalnum():  # not into the middle of a word
        index += 1
    if before:
        pieces[index:index] = [Piece(" "), *lost]
    elif pieces:
        pieces[:0] = [*lost, Piece(" ")]
    else:
        pieces.extend(lost)


def _respace(sentence: Sentence, pieces: list[Piece]) -> list[Piece]:
    """Give the source's whitespace back: between the same two words where they are still neighbours, or else nearby."""
    masked = sentence.masked
    hidden = [mask_token.span for mask_token in sentence.mask_tokens.values()]
    waiting: dict[Span, Piece] = {}  # the source's whitespace that has no place yet
    for token in TOKEN.finditer(masked.text, *sentence.span):
        if token[0].isspace() and not any(start < token.start() < end for start, end in hidden):
            span = (masked.origin(token.start()), masked.origin(token.end()))
            if (text := masked.source[slice(*span)]).isspace():
                waiting[span] = Piece(text, span, exact=True)
    for index in range(1, len(pieces) - 1):
        left, right = pieces[index - 1].origin, pieces[index + 1].origin
        if pieces[index] == Piece(" ") and left and right and (left[1], right[0]) in waiting:
            pieces[index] = waiting.pop((left[1], right[0]))
    for span, space in waiting.items():
        if len(space.text) == 1 and unicodedata.category(space.text) == "Zs":  # the model's own spaces will do
            continue
        free = [index + 1 for index in range(len(pieces) - 1) if pieces[index] == Piece(" ")]
        if free:
            pieces[nearest(pieces, span, free) - 1] = Piece(space.text)
        else:
            pieces.append(Piece(space.text))
    return pieces
