"""Keyboard accelerators in labels: _Cancel, E&xit, ~File. The mark is taken out, and put on a letter of the result."""

from typing import NamedTuple

import regex

from dragoman.text.masking.protect import protected_spans
from dragoman.text.scripts import UNSPACED

_MAX_LABEL = 120  # characters
_MARK = regex.compile(
    # Before a word, but not &amp; or _private_name
    r"(?<![\w&~/.\\])[&_~](?!(?<=_)(?:blank|self|parent|id)\b)(?=\p{L}++(?![\w;=/]|\.\w))"
    r"|(?<=\p{L})[&~](?=\p{Ll}++(?![\w;=]))"  # E&xit, but not R&D
    r"|(?<=\b\p{Lu}{1,20})&(?=\p{Lu}{3,}+\b)"  # E&XIT
    # Pre_ferences, w_hole; but not snake_case or x_axis
    r"|(?<=(?<![\w./-])(?:\p{Lu}\p{Ll}{0,20}|[a-mo-w]))_(?=\p{Ll}++(?![\w(]|\.\w))"
)
_SUFFIX = regex.compile(r" ?\([&_~][A-Z\d]\)(?=[.…:：\s]*+\Z)")
# Find ne_xt, or Invalid user_id?
_DOUBTFUL = regex.compile(r"\p{Lu}\p{Ll}*+(?: \p{L}++){0,3} \p{Ll}++_\p{Ll}++(?: \p{L}++){0,3}(?::|…|\.\.\.)?")
# In a sentence, unlike a label, &limit and _private are a program's names.
_SENTENCE = regex.compile(r"(?<!\.)\.\s*+\Z|\A\s*+(?:\S++\s++){8}\S")
_NAME = regex.compile(r"(?<!\p{L})[&_~]\p{Ll}{2}")
_SYNTAX = regex.compile(r"<[^<>]*+>|\]\([^()]*+\)|[:$%]\w++")
_LETTER = regex.compile(rf"(?V1)[\p{{L}}--[{UNSPACED}\p{{Hangul}}]]")
_UNTYPED = regex.compile(rf"[{UNSPACED}\p{{Hangul}}]")  # these characters take more than one key to type
_ENDING = regex.compile(r"[.…:：\s]*+\Z", regex.REVERSE)


class Accelerator(NamedTuple):
    mark: str
    label: str  # without the mark
    place: int  # of the marked letter in the label
    suffix: str = ""  # an accelerator outside any word, such as "(&O)", in which case `mark` and `place` are unused

    def put_on(self, translation: str) -> str:
        """Mark a letter of the translation: the same letter if there is one, and at the start of a word if possible."""
        if self.suffix:
            cut = _ending_start(translation)
            return translation[:cut] + self.suffix + translation[cut:]
        if translation == self.label:
            return translation[: self.place] + self.mark + translation[self.place :]
        key, kept = self.label[self.place], _kept_places(translation)
        places = [letter.start() for letter in _LETTER.finditer(translation) if letter.start() not in kept]
        if not places or _UNTYPED.search(translation):
            cut = _ending_start(translation)
            return f"{translation[:cut]}({self.mark}{key.upper()}){translation[cut:]}"

        def rank(place: int) -> tuple[bool, bool, bool]:
            letter = translation[place]
            return letter.lower() != key.lower(), translation[place - 1 : place].isalpha(), not letter.isascii()

        place = min(places, key=rank)
        return translation[:place] + self.mark + translation[place:]


def _ending_start(label: str) -> int:
    ending = _ENDING.search(label)
    return ending.start() if ending else len(label)


def find_accelerator(message: str) -> Accelerator | None:
    if len(message) > _MAX_LABEL or "\n" in message.strip():
        return None
    if suffix := _SUFFIX.search(message):
        return Accelerator("", message[: suffix.start()] + message[suffix.end() :], 0, suffix[0])
    found = []
    for mark in _MARK.finditer(message):
        label = message[: mark.start()] + message[mark.end() :]
        kept = _kept_places(label)
        # A second mark would close _emphasis_ or ~struck words~.
        has_closer = mark[0] != "&" and any(place not in kept for place, one in enumerate(label) if one == mark[0])
        is_name = _NAME.match(message, mark.start()) and _SENTENCE.search(message)
        if mark.start() not in kept and not has_closer and not is_name:
            found.append(Accelerator(mark[0], label, mark.start()))
    return found[0] if len(found) == 1 else None


def may_have_accelerator(message: str) -> bool:
    """Tell whether a label has a word with an underscore, which may be an accelerator or belong to an identifier."""
    return len(message) <= _MAX_LABEL and bool(_DOUBTFUL.fullmatch(message))


def _kept_places(text: str) -> set[int]:
    spans = [span[:2] for span in protected_spans(text, ())] + [found.span() for found in _SYNTAX.finditer(text)]
    return {place for start, end in spans for place in range(start, end)}
