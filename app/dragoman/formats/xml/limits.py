"""Limits on XML, since a few bytes of it can stand for much memory and time. All are well above real documents."""

import sys

from dragoman.errors import TooLargeError

MAX_DEPTH = 128
# A unit is an element that is held whole while the rest of its document streams past, such as a paragraph.
MAX_UNIT_NODES, MAX_UNIT_BYTES = 200_000, 6 * 2**20
_MAX_ELEMENTS, _MAX_ATTRIBUTES = 2_000_000, 4_000_000  # in a document that is held whole
_MAX_NAMES = 10_000
_MAX_NAMESPACE_CHARACTERS = 1000


def check_document(source: str) -> None:
    """Refuse a document that is to be held whole, before any of it is parsed."""
    if source.count("<") - source.count("</") > _MAX_ELEMENTS:
        raise TooLargeError(f"its XML has more than {_MAX_ELEMENTS:,} elements; split it")
    if source.count('="') + source.count("='") > _MAX_ATTRIBUTES:
        raise TooLargeError(f"its XML has more than {_MAX_ATTRIBUTES:,} attributes; split it")


def check_progress(names: int, unfinished: str) -> None:
    """Check the number of names that the parser has met, all of which it keeps, and the tag that it is in."""
    is_tag = not unfinished.startswith(("<!", "<?"))
    if names > _MAX_NAMES or (is_tag and unfinished.count("=") > _MAX_NAMES):
        raise TooLargeError(f"its XML has more than {_MAX_NAMES:,} different names of elements and attributes")


def check_namespace(prefix: str | None, namespace: str | None) -> None:
    """Refuse a long namespace, since the parser repeats it in the name of each element."""
    if namespace and len(namespace) > _MAX_NAMESPACE_CHARACTERS:
        raise TooLargeError(f"its XML has a namespace of more than {_MAX_NAMESPACE_CHARACTERS:,} characters")


def check_unit(*texts: str) -> None:
    """Check the memory that a unit's text takes, which is four bytes for each character if one of them is an emoji."""
    if sum(map(sys.getsizeof, texts)) > MAX_UNIT_BYTES:
        raise unit_too_large()


def unit_too_large() -> TooLargeError:
    return TooLargeError(
        f"one paragraph, cell or tag has more than {MAX_UNIT_NODES:,} elements and attributes, "
        f"or takes more than {MAX_UNIT_BYTES // 2**20} MiB"
    )
