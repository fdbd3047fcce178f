"""Judging a line's end by its last mark or word, in any language, since a file's isn't known yet when it is read."""

import regex

_CLOSERS = r"""["'\p{Pe}\p{Pi}\p{Pf} \u00a0\u202f]{0,4}+"""
_FULL_STOP = regex.compile(rf"(?r)[\p{{Sentence_Terminal}}…]{_CLOSERS}")
_PUNCTUATION = regex.compile(rf"(?r)[\p{{Terminal_Punctuation}}…–—]{_CLOSERS}")
_TITLE = regex.compile(r"(?r)(?<![\w.])(?:Mrs?|Ms|Dr|Prof|St|Sra?|Mme|Gen|Sen|Rep|Gov|Lt|Sgt|Capt|vs|[A-HJ-Z])\.")
_ABBREVIATION = regex.compile(r"(?r)(?<!\w)(?:\p{L}\.\p{L}|etc|ca|approx|Inc|Ltd|Co|Jr|bzw|usw)\.")
# Articles, prepositions and conjunctions of English, German, French and Spanish, which hardly ever end a line of verse.
_FUNCTION_WORD = regex.compile(
    r"(?ri)(?<!\S)(?:the|an?|of|to|and|or|but|for|with|from|by|at|in|on|into|as|that|which|than|its|their|our|your|my"
    r"|der|das|de[mn]|des|eine[mnrs]?|und|oder|von|vom|zu[mr]|im|für|dass"
    r"|les?|la|une?|du|de|et|ou|à|aux?|pour|dans|sur|avec|que|qui|el|los|las|una|del|y|en|con|por|para)"
)


def ends_sentence(line: str, following: str = "") -> bool:
    if not _FULL_STOP.match(line):
        return False
    if not following:
        return True
    return not (_TITLE.match(line) or (following[0].islower() and _ABBREVIATION.match(line)))


def ends_in_function_word(line: str) -> bool:
    return bool(_FUNCTION_WORD.match(line))


def ends_in_punctuation(line: str) -> bool:
    return bool(_PUNCTUATION.match(line))
