import pytest

from dragoman import InputError
from dragoman.formats.registry import open_file

RUSSIAN = "Привет, мир"
LEGACY = [
    (RUSSIAN, "windows-1251"),
    ("Zażółć gęślą jaźń, proszę.", "cp1250"),
    ("今日は天気がいいですね。", "Shift_JIS"),
    ("今天天气很好。", "gbk"),
]


def read(content, name="a.txt", encoding=None):
    """The file as it is written back with nothing translated."""
    return open_file(name, content, encoding=encoding).pack({}).decode("utf-8-sig")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize(
    "text", ["Até AMANHÃ… e obrigado.", "Ça coûte 5 €, n’est-ce pas ?", "Työpöytä on tyhjä.", "Größe: 5 m", ""]
)
def test_unicode_and_windows_1252_need_no_name(text, encoding):
    assert read(text.encode(encoding)) == text


@pytest.mark.parametrize("text", ["€5", "£5 – £10", "§§§ ©®", "\x1b[1mé\x1b[0m", "Ã© is mojibake"])
def test_valid_utf_8_is_never_read_as_anything_else(text):
    assert read(text.encode()) == text


@pytest.mark.parametrize(("text", "encoding"), LEGACY)
def test_another_encoding_is_refused_until_it_is_named(text, encoding):
    with pytest.raises(InputError, match=r"^a\.txt: it is not valid Unicode or Windows-1252; .*--encoding"):
        read(text.encode(encoding))
    assert read(text.encode(encoding), encoding=encoding) == text


def test_a_name_settles_what_is_ambiguous():
    assert read("AMANHÃ…".encode("cp1252"), encoding="latin-1") == "AMANHÃ…"  # these bytes are valid UTF-8 too
    assert read("Hello".encode("utf-16-le"), encoding="UTF-16LE") == "Hello"
    assert read('\ufeff["a"]'.encode("utf-16-le"), "a.json", encoding="utf-16le") == '["a"]'
    assert read("Hello".encode("utf-8-sig"), encoding="utf-8-sig") == "Hello"


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("a.html", "<meta charset={}><p>{}</p>"),
        ("a.html", "<meta charset={}><p>{} charset=none"),
        ("a.html", '<meta http-equiv="Content-Type" content="text/html; charset={}"><p>{}</p>'),
        ("a.html", '<!-- <meta charset="koi8-r"> --><title>a</title><META CHARSET="{}"/><p>{}</p>'),
        ("a.html", '<?xml version="1.0" encoding="{}"?><p>{}</p>'),
        ("a.po", 'msgid ""\nmsgstr "Content-Type: text/plain; charset={}\\n"\n\nmsgid "a"\nmsgstr "{}"\n'),
    ],
)
@pytest.mark.parametrize("encoding", ["cp1251", "utf-8", "utf-16"])
def test_a_declared_encoding_gives_way_to_unicode_and_is_then_corrected(name, template, encoding):
    content = template.format("windows-1251", "ДОМ").encode(encoding)
    assert read(content, name).casefold() == template.format("utf-8", "дом").casefold()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.html", '<!-- <meta charset="windows-1251"> --><p>The café is open.</p>'),
        ("a.html", '<textarea><meta charset="windows-1251"></textarea><p>The café is open.</p>'),
        ("a.html", '<script>"<meta charset=windows-1251>"</script><p>The café is open.</p>'),
        ("a.html", '<meta name="description" content="Why charset=koi8-r?"><p>The café is open.</p>'),
        ("a.html", '<meta http-equiv="refresh" content="0;url=/?charset=koi8-r"><p>The café is open.</p>'),
        ("a.po", '# "Content-Type: text/plain; charset=koi8-r"\nmsgid "coffee"\nmsgstr "café"\n'),
    ],
)
def test_what_only_looks_like_a_declaration_is_neither_obeyed_nor_rewritten(name, text):
    assert read(text.encode("cp1252"), name) == text


@pytest.mark.parametrize(
    ("content", "encoding", "cause"),
    [
        ("Hello".encode("utf-16-le"), None, "UTF-16 with no byte-order mark"),
        ("Hello".encode("utf-16")[:-1], None, "encoding"),
        ("café café".encode()[:-1], None, "not valid"),
        ("The café is open from nine to five.".encode("utf-8-sig") + b"\xe9", None, "not valid UTF-8"),
        ("Hello".encode("utf-16-le"), "utf-16", "utf-16le"),
        (RUSSIAN.encode("cp1251"), "utf-8", "not valid utf-8"),
        *[(b"Hello", name, "not a known encoding") for name in ("klingon", "rot13", "unicode_escape", "a\0")],
    ],
)
def test_the_message_names_the_cause(content, encoding, cause):
    with pytest.raises(InputError, match=rf"^a\.txt: .*{cause}"):
        read(content, encoding=encoding)
