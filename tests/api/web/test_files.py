"""Translating a file."""

import io
import os
import re

import docx
import pytest
from playwright.sync_api import expect

from dragoman.formats.registry import FORMATS
from tests.api.web.page_object import MAX_CHARACTERS
from tests.support import office


def test_a_dropped_file_is_translated_and_the_typed_text_is_kept(screen):
    files = {"Grüße.md": "# Hello world!\n\nThank you.\n"}
    invitation = screen.page.get_by_text("Drop a file to translate it")
    screen.translate("Thank you.", "Vielen Dank.")
    screen.drag("dragenter", files)
    expect(invitation).to_be_visible()
    screen.drag("drop", files)
    expect(invitation).to_be_hidden()
    assert screen.downloaded() == ("Grüße.de.md", b"# Hallo Welt!\n\nVielen Dank.\n")

    screen.target.select_option("fr")
    name, content = screen.downloaded()
    assert name == "Grüße.fr.md"
    assert b"merci" in content.lower()

    screen.button("Clear").click()
    expect(screen.text).to_have_value("Thank you.")
    expect(screen.translation).to_have_text(re.compile("merci", re.IGNORECASE))
    expect(screen.download).to_be_hidden()


def test_a_chosen_file_shows_its_name_as_text_and_its_warnings(screen):
    with screen.page.expect_file_chooser() as chooser:
        screen.button("Translate a file").press("Enter")
    content = "Hello world!\n\nСегодня хорошая погода\n".encode()
    chooser.value.set_files({"name": "<b>note.txt", "mimeType": "text/plain", "buffer": content})
    expect(screen.warnings).to_have_text([re.compile(r"can't read the script.* \(line 3\)\.")])
    expect(screen.page.get_by_text("<b>note.txt")).to_be_visible()
    expect(screen.page.locator("main b")).to_have_count(0)
    assert screen.downloaded()[1] == content.replace(b"Hello world", b"Hallo Welt")


def test_a_word_file(screen):
    with screen.page.expect_file_chooser() as chooser:
        screen.button("Translate a file").press("Enter")
    chooser.value.set_files({"name": "report.docx", "mimeType": "application/zip", "buffer": office.report()})
    name, content = screen.downloaded()
    assert (name, docx.Document(io.BytesIO(content)).paragraphs[1].text) == (
        "report.de.docx",
        "Das Haus ist sehr klein.",
    )


def test_files_that_cannot_be_translated(screen):
    screen.drag("drop", {"a.txt": "One.", "b.txt": "Two."})
    expect(screen.status).to_have_text("Drop one file at a time.")
    screen.drag("drop", {"photo.png": "not text"})
    expect(screen.error).to_contain_text(".srt")
    assert not [request for request in screen.requests if request.url.endswith("/documents")]
    screen.drag("drop", {"broken.json": '{"a": '})
    expect(screen.error).to_contain_text("JSON")
    expect(screen.download).to_be_hidden()


def test_the_page_takes_every_kind_of_file_that_the_server_does(screen):
    offered = screen.page.locator("input[type=file]").get_attribute("accept").split(",")
    assert set(offered) == {extension for kind in FORMATS.values() for extension in kind.extensions}


@pytest.mark.parametrize(("size", "limit"), [(30 * 2**20, "10.4 MB"), (MAX_CHARACTERS + 1, "10,000 characters")])
def test_a_file_past_a_limit_is_refused_in_plain_words(screen, tmp_path, size, limit):
    (tmp_path / "huge.txt").write_bytes(b"a" * size)
    screen.choose_file(tmp_path / "huge.txt")
    expect(screen.error).to_have_text(f"huge.txt is too large for this server, which takes up to {limit}.")
    expect(screen.button("Try again")).to_be_hidden()


def test_a_file_that_is_too_large_for_a_proxy(screen):
    screen.page.route("**/documents", lambda route: route.fulfill(status=413, body="<h1>Too Large</h1>"))
    screen.drag("drop", {"note.txt": "Hello world!"})
    expect(screen.error).to_have_text("note.txt is too large for this server.")


@pytest.mark.parametrize("name", ["broken.json", "my broken file.json", "$&.json"])
def test_an_error_spells_the_files_name_as_it_is(screen, name):
    screen.drag("drop", {name: '{"a": '})
    expect(screen.error).to_contain_text(f"{name} can't be translated: ")
    assert screen.error.text_content().lower().count(name) == 1


@pytest.mark.parametrize("change", ["edited", "emptied", "deleted"])
def test_a_file_that_has_changed_on_disk_is_asked_for_again(screen, tmp_path, change):
    path = tmp_path / "note.txt"
    path.write_text("Hello world!")
    os.utime(path, (1e9, 1e9))  # the browser goes by the date, which a quick edit might not change
    screen.choose_file(path)
    expect(screen.download).to_be_visible()
    if change == "deleted":
        path.unlink()
    else:
        path.write_text("Good morning." if change == "edited" else "")
    screen.target.select_option("fr")
    expect(screen.error).to_have_text("note.txt has been changed or moved since it was chosen. Choose it again.")
    expect(screen.button("Try again")).to_be_hidden()
    expect(screen.download).to_be_hidden()

    screen.target.select_option("de")
    path.write_text("Thank you.")
    screen.choose_file(path)
    assert screen.downloaded() == ("note.de.txt", b"Vielen Dank.")


def test_a_lost_connection_is_not_blamed_on_the_file(screen, tmp_path):
    (tmp_path / "note.txt").write_text("Hello world!")
    screen.page.context.set_offline(True)
    screen.choose_file(tmp_path / "note.txt")
    expect(screen.error).to_have_text("The server can't be reached.")
    screen.page.context.set_offline(False)
    screen.button("Try again").click()
    assert screen.downloaded() == ("note.de.txt", b"Hallo Welt!")
