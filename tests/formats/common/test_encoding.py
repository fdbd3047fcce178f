import codecs

import pytest

from dragoman import InputError
from dragoman.formats.registry import open_file

RUSSIAN = "Привет, мир"
LEGACY = [
    ("We met Lech Wałęsa in Łódź.", "cp1250"),
    ("She is reading Les Misérables.", "cp1252"),
    ("She lent me À la recherche du temps perdu.", "cp1252"),
    ("We saw La Bohème.", "cp1252"),
    ("A naïve café résumé.", "cp1252"),
    ("Поезд отправляется в пять часов.", "iso-8859-5"),
    ("It costs £20, or “about” €23.", "cp1252"),
    ("Pociąg do Krakowa odjeżdża o piątej, proszę się pośpieszyć.", "cp1250"),
    ("Pociąg do Krakowa odjeżdża o piątej, proszę się pośpieszyć.", "iso-8859-2"),
    ("Děkujeme za vaši objednávku, zboží odešleme zítra.", "cp1250"),
    ("Поезд отправляется в пять часов.", "windows-1251"),
    ("Поезд отправляется в пять часов.", "koi8-r"),
    ("Το τρένο φεύγει στις πέντε.", "cp1253"),
    ("Siparişiniz için teşekkür ederiz, yarın göndereceğiz.", "cp1254"),
    ("הרכבת יוצאת בשעה חמש.", "cp1255"),
    ("يغادر القطار في الساعة الخامسة.", "cp1256"),
    ("Ačiū už užsakymą, prekę išsiųsime rytoj.", "cp1257"),
    ("รถไฟออกเวลาห้าโมงเย็น", "cp874"),
    ("今日は天気がいいですね。", "Shift_JIS"),
    ("今日は天気がいいですね。", "euc-jp"),
    ("火车五点出发，请不要迟到。", "gbk"),
    ("火車五點出發，請不要遲到。", "big5"),
    ("기차는 다섯 시에 출발합니다.", "cp949"),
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
@pytest.mark.parametrize("before", ["", "The train leaves at five.\r\n" * 10_000], ids=["alone", "after much ASCII"])
def test_a_legacy_encoding_is_read_with_or_without_its_name(text, encoding, before):
    content = (before + text).encode(encoding)
    assert read(content) == read(content, encoding=encoding) == before + text


@pytest.mark.parametrize("text", sorted({text for text, _ in LEGACY}))
@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
@pytest.mark.parametrize("damage", ["café", "café, Größe, Bären, Äpfel"])
def test_utf_8_with_a_damaged_byte_is_refused_with_the_place(text, mark, damage):
    with pytest.raises(InputError, match=r"^a\.txt: it is not valid UTF-8 at line 2, column 4 \(byte 0xE9\)"):
        read(mark + text.encode() + b"\r\n" + damage.encode("latin-1"))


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
        *[
            (b"Hello", name, "not a known encoding")
            for name in ("klingon", "rot13", "unicode_escape", "punycode", "a\0")
        ],
    ],
)
def test_the_message_names_the_cause(content, encoding, cause):
    with pytest.raises(InputError, match=rf"^a\.txt: .*{cause}"):
        read(content, encoding=encoding)
