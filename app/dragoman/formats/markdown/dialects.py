"""Finding the syntax that documentation sites add to Markdown. Nothing is sought inside code.

Each pattern is bounded, or stops where another of its kind begins, so that the search is linear on any input.
"""

from collections.abc import Iterator

import regex

from dragoman.fibers import pause
from dragoman.formats.markdown.constructs import (
    DEEP_CONTAINER,
    ENDS_LINE,
    LEAF,
    LINE_END,
    LINE_PREFIX,
    STARTS_LINE,
    Construct,
    Label,
    names_a_tool,
)
from dragoman.formats.markdown.tags import BRACES, ELEMENT_TAG, LIQUID_TAG, SHORTCODE, TagReader

# Front matter is found here, because the parser would also find it between any two rules.
_FRONT_MATTER = regex.compile(r"(?s)\s*+(---|\+\+\+)[ \t\r]*+\n(?![ \t\r]*+\n).*?\n(?:\1|\.\.\.)(?=[ \t\r]*+(?:\n|\Z))")
_REST_OF_LINE = r"[^\r\n]*+"
_IN_PARAGRAPH = r"(?!\n[ \t>]*+\r?\n)[^`]"

# These are sought at the start of a line, after the marks of any quotations and lists.
_LINE_SYNTAX = {
    "fence": r"`{3,}+(?![^\n`]*+`)|~{3,}+",
    # MkDocs: !!! note "Title", ??? tip, === "Tab"
    "indenting": rf"""(?:(?:!!!|\?\?\?\+?) ?(?=[\w"])|===[+!]{{0,2}} ++(?=")){_REST_OF_LINE}""",
    # :::note Title, /// tab | Title, and in a quotation [!tip] Title
    "admonition": rf"(?::{{3,}}+|/{{3,}}+(?!\S)|(?<=>[ \t]*)\[![\w-]++\](?![(\[:])){_REST_OF_LINE}",
    "definition": r": {1,3}+(?=\S)",
    # {: .wide }, {* a.py *}, --8<-- "a.md", [TOC]
    "directive": rf"(?:\{{ ?[:.#*!][^\n{{}}]*+\}}|-++8<-++{_REST_OF_LINE}|\[TOC\]){LINE_END}",
    "display": r"\$\$[ \t]*+\r?\n(?:[^$`\\]++|\\(?s:.))*+\$\$" + LINE_END,
}
_NAME = r"[\w$]++"
_OTHER_SYNTAX = {
    "import": rf"^import\s++(?:(?:type )?(?:{_NAME},?\s*+)??(?:\{{[^{{}}]*+\}}|\* as {_NAME})?\s*+from\s*+)?"
    rf"""(?:"[^"\n]++"|'[^'\n]++')(?:{LINE_END}|(?=;| ?//| (?:with|assert) ?\{{)){_REST_OF_LINE}""",
    "export": rf"^export (?:(?:const|let|var) (?:{_NAME} ?[=:]|[{{\[])"
    r"|(?:default )?(?:async )?function\b[ *]*+[\w$]*+ ?\("
    rf"|(?:default )?class {_NAME} (?:extends|\{{)|default (?:[({{\[]|{_NAME}(?:[;(]|{LINE_END}))|\{{|\* (?:from|as) )",
    "role": r"\{[a-z][\w:-]{0,40}+\}`[^`\n]++`",  # MyST: {ref}`install`
    "code": rf"(?P<ticks>`++)(?:(?:{_IN_PARAGRAPH}|(?!(?P=ticks)(?!`))`++){{1,500}}+(?P=ticks))?"
    r"|<!--(?:(?!<!--|-->)(?s:.))*+-->"
    r"|<(?P<raw>script|style|pre)\b(?:(?!</?(?P=raw)\b)(?s:.))*+</(?P=raw)",
    # Some sites need the backslashes doubled.
    "formula": rf"\\\\[(\[](?:(?!\\\\[()\[\]]){_IN_PARAGRAPH})++\\\\[)\]]"
    rf"|\\\((?:\\[^()]|(?!\\){_IN_PARAGRAPH})++\\\)"
    rf"|\\\[(?:\\[^\[\]]|(?!\\){_IN_PARAGRAPH})++\\\]",
    "environment": r"\\begin\{(?P<environment_name>[a-zA-Z]{1,20}+\*?)\}",
    "escape": r"\\[\\`{<]",
    "tag": f"{SHORTCODE}|{LIQUID_TAG}|{ELEMENT_TAG}",
    # {{ page.title }}, {/* a comment */}, {items.map(item => ...)}, {`a template`}, ++ctrl+c++
    "expression": rf"\{{\{{[^{{}}\n`]*+\}}\}}|\{{/\*(?:(?!\{{/\*|\*/)(?s:.))*+\*/\}}"
    rf"|(?=\{{\s*+(?:`|[\w.!\[\]]++(?:\(| (?:&&|\?) ))){BRACES}|(?<![\w+])\+\+[\w-]++(?:\+[\w-]++)*+\+\+",
    "heading_id": rf"\{{#[^\s{{}}]++\}}{LINE_END}",
}


def _any_of(patterns: dict[str, str]) -> str:
    return "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in patterns.items())


_SYNTAX = regex.compile(rf"(?m)^{LINE_PREFIX}+(?:{_any_of(_LINE_SYNTAX)})|(?=[ie{{`<\\+])(?:{_any_of(_OTHER_SYNTAX)})")
_FENCE_END = regex.compile(rf"(?m)^[ \t>]*+(`{{3,}}+|~{{3,}}+){LINE_END}")
# MyST: ```{note} Title. Any other fence holds code or data.
_PROSE_DIRECTIVE = regex.compile(
    r"\{(?:admonition|attention|caution|danger|dropdown|error|hint|important|margin|note|seealso|sidebar|tip|topic"
    rf"|warning)\}}{_REST_OF_LINE}"
)
_EXPORT_END = regex.compile(r"\r?\n[ \t\r]*+\n(?=[^\s})\]])|\Z")
_ENVIRONMENT_END = regex.compile(r"\\end\{([a-zA-Z]{1,20}+\*?)\}|\n[ \t>]*+\r?\n|`|\Z")
_TITLE = regex.compile(
    r"""[!?=+]++[\w -]*+"(?P<title>.*)"\s*+$"""
    r"|[!?+]++[\w -]*+$"  # more words are more classes
    r"|:++ ?[\w-]++\[(?P<title>.*)\]"
    r"""|:++[^{]*+\{.*?\btitle="(?P<value>[^"]*+)\""""
    r"|[`~]++\{\w++\} ++(?P<title>\S.*?)\s*+$"
    r"|/++ ++[\w-]++ *+\| *+(?P<title>.++)"
    r"|(?:[!?+]++ ?[\w-]++|:++ *+(?:[\w-]++|\{[\w-]++\})|\[![\w-]++\][+-]?) ++(?P<title>[^\s{:].*?)(?: [{:].*+)?$"
)
_TAB = regex.compile(r"===|[:/]++ *+\{?tab\b")
_OPTION_LINES = regex.compile(r"(?:\r?\n[ \t>]*+:[\w-]++:(?!\S)[^\r\n]*+)*+")  # MyST: :class: dropdown

# Outside formulae, \( and \[ are only escaped brackets, which some editors write around any aside.
_TEX = regex.compile(r"\\[A-Za-z]|[=^{]|\s[-+*/<>]\s|^\s")
_ASIDE = regex.compile(r"\p{L}{2}[,.:]? \p{L}{2}|\]\(")
_BRACKETED_WORD = regex.compile(r"\p{L}{3,}+|\d++")

_HEADING_ID_KEYS = regex.compile(r"\A\s*+\+\+\+|\n(?:weight|link[Tt]itle|sidebar_position|sidebar_label):")
_HEADING_ID_SYNTAX = regex.compile(r"""\{\{[<%]|import [^'"]*+['"]@(?:theme|site|docusaurus)/""")


class DialectScanner:
    def __init__(self, source: str) -> None:
        self._source = source
        self._tags = TagReader(source)
        self._done = 0
        self._html_tag_end = 0
        self._unended_until = 0  # no environment that begins before here is sought again
        self._prose_fences: list[str] = []  # the open fences that hold prose
        # This is set if the page is for Hugo or Docusaurus, or already has a heading that ends in {#id}.
        self.takes_heading_ids = False

    def constructs(self) -> Iterator[Construct]:
        """Yield the constructs in order. They never overlap."""
        if front_matter := _FRONT_MATTER.match(self._source):
            self.takes_heading_ids = bool(_HEADING_ID_KEYS.search(front_matter[0]))
            self._done = front_matter.end()
            yield Construct("Block", 0, self._done, LEAF)
        while found := _SYNTAX.search(self._source, self._done):
            self._done = found.end()
            if construct := self._read(found):
                self._done = construct.end
                if _HEADING_ID_SYNTAX.match(self._source, construct.start, construct.end):
                    self.takes_heading_ids = True
                yield construct
            pause()

    def _read(self, found: regex.Match[str]) -> Construct | None:
        kind = found.lastgroup or ""
        start, end = found.span(kind)
        match kind:
            case "fence":
                return self._fence(start, end, indentation=start - found.start())
            case "heading_id":
                self.takes_heading_ids = True
            case "indenting":
                return Construct("Block", start, end, DEEP_CONTAINER, labels=self._title(start, end))
            case "admonition":
                return self._admonition(start, end)
            case "definition":
                return Construct("Block", start, end, "-   ")
            case "directive" | "display" | "import":
                return Construct("Block", start, end, LEAF)
            case "export":
                return Construct("Block", start, next(_EXPORT_END.finditer(self._source, end)).start(), LEAF)
            case "role":
                return Construct("Word", start, end)
            case "expression":
                is_comment = found[kind].startswith("{/*")
                return self._displayed(start, end) if is_comment else Construct("Word", start, end)
            case "formula":
                return self._formula(start, end)
            case "environment":
                return self._environment(start, found["environment_name"])
            case "tag":
                return self._tag(start, end)
        return None

    def _admonition(self, start: int, end: int) -> Construct:
        options = _OPTION_LINES.match(self._source, end)
        return Construct("Block", start, options.end() if options else end, LEAF, labels=self._title(start, end))

    def _fence(self, start: int, end: int, indentation: int) -> Construct | None:
        fence, opened = self._source[start:end], self._prose_fences
        if opened and fence.startswith(opened[-1]) and ENDS_LINE.match(self._source, end):
            opened.pop()
            return Construct("Block", start, end, LEAF)
        if directive := _PROSE_DIRECTIVE.match(self._source, end):
            opened.append(fence)
            return self._admonition(start, directive.end())
        self._skip_code_block(fence, indentation)
        return None

    def _skip_code_block(self, fence: str, indentation: int) -> None:
        for found in _FENCE_END.finditer(self._source, self._done):
            if found[1].startswith(fence) and found.start(1) - found.start() < indentation + 4:
                self._done = found.end()
                return
        self._done = len(self._source)

    def _title(self, start: int, end: int) -> tuple[Label, ...]:
        found = _TITLE.match(self._source, start, end)
        if found and found["value"]:
            return (Label(*found.span("value"), quote='"'),)
        if not found or not found["title"]:
            return ()
        if _TAB.match(self._source, start) and names_a_tool(found["title"].strip(), self._source, end):
            return ()
        return (Label(*found.span("title")),)

    def _displayed(self, start: int, end: int) -> Construct:
        """Return a block if the span has its lines to itself, so that it keeps them, and otherwise a word."""
        if STARTS_LINE.match(self._source, start) and ENDS_LINE.match(self._source, end):
            return Construct("Block", start, end, LEAF)
        return Construct("Word", start, end)

    def _formula(self, start: int, end: int) -> Construct | None:
        raw = self._source[start:end]
        content, in_brackets = raw[2:-2], raw.endswith("]")
        is_prose = _ASIDE.search(content) or (in_brackets and _BRACKETED_WORD.fullmatch(content))
        if is_prose and not raw.startswith("\\\\") and not _TEX.search(content):
            self._done = start + 2
            return None
        return self._displayed(start, end) if in_brackets else Construct("Word", start, end)

    def _environment(self, start: int, name: str) -> Construct | None:
        if start >= self._unended_until:
            for found in _ENVIRONMENT_END.finditer(self._source, start):
                if found[1] == name:
                    return self._displayed(start, found.end())
                if not found[1]:
                    self._unended_until = found.start()
                    break
        return None

    def _tag(self, start: int, end: int) -> Construct | None:
        in_attribute = start < self._html_tag_end and self._source[start] == "<"
        construct = None if in_attribute else self._tags.read(start, end)
        if not construct:  # HTML, whose attributes may hold shortcodes
            self._done, self._html_tag_end = start + 1, max(end, self._html_tag_end)
        return construct
