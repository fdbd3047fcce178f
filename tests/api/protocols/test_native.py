import base64
import io
import random

import docx
import pytest

from dragoman.cli import main
from tests.support import office
from tests.support.server import SPANISH, serve
from tests.support.zoo import ROOT


def send(server, name, content, **fields):
    return server.post("/documents", files={"file": (name, content)}, data={"target": "de"} | fields)


@pytest.mark.parametrize("sample", sorted((ROOT / "tests/formats/samples").iterdir()), ids=lambda path: path.name)
def test_the_route_and_the_command_give_the_same_translation(t5_server, zoo, tmp_path, sample):
    answer = send(t5_server, sample.name, sample.read_bytes(), source="auto")
    assert answer.status_code == 200 and "Café" in answer.text
    flags = ["--models", str(zoo.bundle("t5-small", "int8")), "--target", "de", "--output", str(tmp_path / "out")]
    assert main(["translate", str(sample), *flags]) == 0
    assert (tmp_path / "out").read_bytes() == answer.content


@pytest.mark.parametrize(
    ("name", "saved_as"),
    [
        ("TranslationContext.TXT", "TranslationContext.de.TXT"),
        ("../a/für;x.txt", "f%C3%BCr%3Bx.de.txt"),
        ("app.pot", "app.de.po"),
    ],
)
def test_the_name_of_the_answer(t5_server, name, saved_as):
    assert send(t5_server, name, b"").headers["Content-Disposition"] == f"attachment; filename*=UTF-8''{saved_as}"


def test_format_overrides_the_extension(t5_server):
    answer = send(t5_server, "app.arb", b'{"Thank you.": "Hello world!"}', format="json")
    assert (answer.json(), answer.headers.get("Dragoman-Warnings")) == ({"Thank you.": "Hallo Welt!"}, None)


def test_warnings_are_counted_in_a_header(t5_server):
    assert send(t5_server, "a.json", '["出口", "入口"]'.encode()).headers["Dragoman-Warnings"] == "untranslated=2"


def test_a_file_in_the_target_language_comes_back_with_a_warning(t5_server):
    content = b'msgid "Hello world!"\nmsgstr ""\n'
    answer = send(t5_server, "a.po", content, source="en", target="en")
    assert (answer.content, answer.headers["Dragoman-Warnings"]) == (content, "untranslated=1")


@pytest.mark.parametrize(
    ("name", "content", "fields", "words"),
    [
        ("a.png", b"PK", {}, ".md, .markdown"),
        ("a.docx", b"PK", {}, "a.docx: it is damaged"),
        ("a.txt", b"\0\1", {}, "a.txt: it holds NUL"),
        ("a.json", b"{", {}, "a.json: line 1"),
        ("a.txt", SPANISH.encode(), {"source": "auto"}, "seems to be in es"),
        ("a.txt", "Привет, мир".encode() + b"\xff", {}, "the field encoding"),
        ("a.txt", b"Hello", {"encoding": "klingon"}, "not a known encoding"),
        ("a.txt", b"Hello", {"beam_size": "99"}, "beam_size"),
        ("a.txt", b"Hello", {"target": "ja"}, "en-de"),
        (None, b"Hello", {}, "file is needed"),
    ],
)
def test_bad_input(t5_server, name, content, fields, words):
    answer = send(t5_server, name, content, **fields)
    assert answer.status_code == 400 and words in answer.json()["error"]


def test_keys_and_limits(zoo):
    with serve(zoo.bundle("mt5"), "--api-key", "k", "--max-characters", 50, "--max-depth", 3) as server:
        assert send(server, "a.txt", b"Hello").status_code == 403
        assert send(server, "a.txt", b"Hello", api_key="k").status_code == 200
        assert send(server, "a.txt", b"Hello " * 9, api_key="k").status_code == 413
        assert send(server, "a.md", b">>>> Hello", api_key="k").status_code == 413


def test_a_glossary(t5_server):
    answer = send(t5_server, "a.md", b"I sold my *bicycle*.", glossary='{"bicycle": "Drahtesel"}')
    assert "Drahtesel" in answer.text and "verkauft" in answer.text


def test_a_named_encoding(t5_server):
    answer = send(t5_server, "a.txt", "Mulţumesc".encode("cp1250"), source="ro", target="ro", encoding="cp1250")
    assert answer.text == "Mulţumesc"


@pytest.mark.parametrize("name", office.SAMPLES)
def test_office_files_are_the_same_from_the_route_the_command_and_python(t5_server, t5, zoo, tmp_path, name):
    (source := tmp_path / name).write_bytes(office.SAMPLES[name]())
    answer = send(t5_server, name, source.read_bytes(), source="auto")
    assert (
        answer.headers["Content-Type"].startswith("application/vnd.")
        and "charset" not in answer.headers["Content-Type"]
    )
    flags = ["--models", str(zoo.bundle("t5-small", "int8")), "--target", "de", "--output", str(tmp_path / "out")]
    assert main(["translate", str(source), *flags]) == 0
    assert answer.content == (tmp_path / "out").read_bytes() == t5.translate_file(source, target="de").content
    assert any(b"Das Haus ist sehr " in part for part in office.members(answer.content).values())


def test_an_office_file_counts_by_its_text_and_not_by_its_pictures(zoo):
    def with_picture(text, size):
        document = docx.Document()
        document.add_paragraph(text)
        document.add_picture(office.picture(random.Random(0).randbytes(size)))
        return office.saved(document)

    with serve(zoo.bundle("mt5"), "--max-characters", 50, "--max-body", 50_000, "--max-file", 500_000) as server:
        assert (
            len(docx.Document(io.BytesIO(send(server, "a.docx", with_picture("Hello", 300_000)).content)).inline_shapes)
            == 1
        )
        assert "50 characters" in send(server, "a.docx", with_picture("Hello " * 9, 30)).text
        assert "500000 bytes" in send(server, "a.docx", with_picture("Hello", 600_000)).text
        assert "50000 bytes" in send(server, "a.txt", b" " * 60_000).text


@pytest.mark.parametrize(
    ("name", "content", "places"),
    [
        ("a.json", '[\n"Hello",\n"出口"\n]', ["line 3"]),
        ("a.txt", "Hello.\n\n出口\n" + "Thank you.\n" * 500 + "入口", ["line 3", "line 504"]),
        ("a.md", "# Hello\n\n```\ncode\n```\n\n- Yes.\n- **出口**\n", ["line 8"]),
        ("a.html", "<p>Hello.</p>\n<p>Yes.</p>\n<p><b>出口</b></p>\n<p>No.</p>", ["line 3"]),
        ("a.docx", office.word_file(office.run("Hello."), office.run("出口")), ["document, paragraph 2"]),
    ],
    ids=["json", "text", "markdown", "html", "docx"],
)
def test_an_answer_in_json_says_where_each_warning_arose(t5_server, name, content, places):
    answer = send(t5_server, name, content, source="en", answer="json").json()
    assert [warning["place"] for warning in answer["warnings"]] == places
    assert (answer["warnings"][0]["code"], answer["warnings"][0]["excerpt"]) == ("untranslated", "出口")
    translated = base64.b64decode(answer["content"])
    assert translated == send(t5_server, name, content, source="en").content
    assert b"Hallo" in (office.members(translated)["word/document.xml"] if name == "a.docx" else translated)
