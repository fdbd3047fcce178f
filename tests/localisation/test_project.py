"""Translating a project's folders and keeping them up to date, with the default model."""

import json
import logging
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import polib
import pytest

from dragoman.cli import main
from tests.support import office, samples
from tests.support.programs import needs
from tests.support.zoo import ROOT

SOURCE, GERMAN, LOCK = Path("locales/en/app.json"), Path("locales/de/app.json"), Path("locales/.dragoman.lock")
MESSAGES = {"hello": "Hello world!", "menu": {"house": "The house is small.", "size": 1}, "thanks": "Thank you."}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SOURCE.parent.mkdir(parents=True)
    save(SOURCE, MESSAGES)


@pytest.fixture
def translate(zoo, capsys):
    """Gives the summary."""
    bundle = zoo.bundle("t5-small", "int8")

    def run(*flags, path="locales/en", target="de", output="locales/{target}", models=bundle, status=0):
        capsys.readouterr()
        arguments = [path, "--source=en", f"--target={target}", f"--output={output}", f"--models={models}", *flags]
        ended, summary = main(["translate", *arguments]), capsys.readouterr().err
        assert ended == status, summary
        return summary

    return run


def save(path, content):
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False), "utf-8")


def load(path=GERMAN):
    return json.loads(Path(path).read_text("utf-8"))


def everything():
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in Path().rglob("*") if path.is_file()}


def test_the_command_in_the_manual(zoo, monkeypatch, caplog):
    command = re.search(r"```sh\n(dragoman translate .*?)\n```", (ROOT / "docs/localising.md").read_text(), re.DOTALL)[
        1
    ]
    Path("terms").mkdir()
    Path("terms/de.csv").write_text("house,Häuschen\n", "utf-8")
    Path("terms/fr.csv").write_text("English;French\nhouse;maisonnette\n", "utf-8")
    monkeypatch.setenv("DRAGOMAN_MODELS", str(zoo.bundle("t5-small", "int8")))
    with caplog.at_level(logging.INFO):
        assert main([word.strip("'") for word in command.replace("\\\n", "").split()[1:]]) == 0
    assert "Häuschen" in load()["menu"]["house"] and "maisonnette" in load("locales/fr/app.json")["menu"]["house"]
    assert load()["hello"] == "Hallo Welt!" and "merci" in load("locales/fr/app.json")["thanks"].lower()
    assert sum(record.msg.startswith("loaded ") for record in caplog.records) == 1


def test_a_folder_of_every_format_and_a_second_run_with_nothing_to_do(translate):
    shutil.copytree(samples.FOLDER, "locales/en/deep")
    Path("locales/en/deep/messages.po").rename("locales/en/messages.pot")
    Path("locales/en/report.docx").write_bytes(office.report())
    Path("locales/en/logo.png").write_bytes(b"\x89PNG")
    summary = translate("--update", "--target=ro")
    assert "locales/en/logo.png: skipped" in summary and f"{2 * (len(samples.SAMPLES) + 2)} written" in summary
    assert "Café" in Path("locales/de/deep/strings.xml").read_text("utf-8")
    assert polib.pofile("locales/ro/messages.po").metadata["Language"] == "ro"
    before = everything()
    assert "0 written" in translate("--update", "--target=ro", models="absent")
    assert everything() == before


def test_a_bad_file_is_named_and_stops_no_other(translate):
    Path("locales/en/a.json").write_text("{")
    Path("locales/en/z.md").write_text("Hello world!\n\n出口\n", "utf-8")
    summary = translate(target="de,ja", status=1)
    assert "error: locales/en/a.json: line 1" in summary and "does not translate en to ja" in summary
    assert "locales/de/z.md: warning: line 3: untranslated" in summary
    assert sorted(path.name for path in GERMAN.parent.iterdir()) == ["app.json", "z.md"]
    assert list(load(LOCK)["outputs"]) == ["de/app.json", "de/z.md"] and not Path("locales/ja").exists()


def test_corrections_stay_and_only_what_changed_is_translated(translate):
    translate("--update")
    save(GERMAN, {"hello": "Moin!", "menu": {"house": "Die Hütte ist lütt.", "size": 2}, "thanks": "Vielen Dank."})
    translate("--update", models="absent")
    save(SOURCE, {"new": "Good question.", "hello": "Hello world!", "menu": {"house": "The house is big.", "size": 1}})
    summary = translate("--update")
    assert load() == {"new": "Gute Frage.", "hello": "Moin!", "menu": {"house": "Das Haus ist groß.", "size": 2}}
    assert "menu.house: replaced: “Die Hütte ist lütt.”" in summary and "Vielen Dank" not in summary
    assert "2 translated, 2 kept" in summary


def test_on_the_first_run_existing_translations_are_current(translate):
    GERMAN.parent.mkdir()
    GERMAN.write_text(text := '{"thanks":"Merci","hello":"Moin!","menu":{"house":"Hütte","size":1}}', "utf-8")
    translate("--update", models="absent")
    assert GERMAN.read_text("utf-8") == text and load(LOCK)["version"] == 1
    save(SOURCE, MESSAGES | {"thanks": "Good question."})
    assert "“Merci”" in translate("--update", path=str(SOURCE), output=GERMAN)
    assert (load()["hello"], load()["thanks"]) == ("Moin!", "Gute Frage.")


def test_dropping_a_key_needs_no_model_and_an_item_that_moves_keeps_its_correction(translate):
    save(SOURCE, {"list": ["Hello world!", "Thank you."]})
    translate("--update")
    save(GERMAN, {"list": ["Hallo Welt!", "Merci."]})
    save(SOURCE, {"list": ["Thank you."]})
    translate("--update", models="absent")
    assert load() == {"list": ["Merci."]}


def test_kept_keys_are_copied(translate):
    translate("--keep=house", "--keep=th*", "--update")
    assert load() == MESSAGES | {"hello": "Hallo Welt!"}
    assert "0 written" in translate("--keep=house", "--keep=th*", "--update", models="absent")


def test_a_file_without_keys_goes_by_the_whole(translate):
    for name in ("edited", "plain", "gone", "edited-and-gone"):
        Path(f"locales/en/{name}.md").write_text("Hello world!")
    translate("--update")
    for name in ("edited", "edited-and-gone"):
        Path(f"locales/de/{name}.md").write_text("Moin!")
    for name in ("edited", "plain"):
        Path(f"locales/en/{name}.md").write_text("Good question.")
    for name in ("gone", "edited-and-gone"):
        Path(f"locales/en/{name}.md").unlink()
    for _ in range(2):
        summary = translate("--update")
        assert "edited.md: warning: its source has changed" in summary and "edited-and-gone.md: warning" in summary
    found = {path.stem: path.read_text() for path in GERMAN.parent.glob("*.md")}
    assert found == {"edited": "Moin!", "plain": "Gute Frage.", "edited-and-gone": "Moin!"}


def test_outputs_within_the_source_folder_are_no_sources(translate):
    translate("--update", output="locales/en/{target}")
    translate("--update", target="fr", output="locales/en/{target}")
    assert sorted(map(str, Path().rglob("*.json"))) == [f"locales/en/{folder}app.json" for folder in ("", "de/", "fr/")]
    assert load("locales/en/de/app.json")["hello"] == "Hallo Welt!"


@pytest.mark.parametrize(("content", "words"), [("<<<<<<< HEAD", "damaged"), ('{"version": 2}', "later release")])
def test_a_memory_that_cannot_be_read_stops_the_run(translate, content, words):
    LOCK.write_text(content)
    assert words in translate("--update", status=1) and not GERMAN.exists()


def test_a_damaged_output_is_not_overwritten(translate):
    GERMAN.parent.mkdir()
    GERMAN.write_text('{"hello": "Moin!",,')
    assert "error: locales/de/app.json: line 1" in translate("--update", status=1)
    assert "Moin!" in GERMAN.read_text()


def template(*messages):
    Path("app.pot").write_text("".join(f'#: app.c\nmsgid "{text}"\nmsgstr ""\n\n' for text in messages))


@pytest.mark.slow
@pytest.mark.parametrize("path", ["app.pot", "de.po"], ids=["from the template", "in place"])
@pytest.mark.parametrize("flags", [[], ["--previous"]])
def test_what_msgmerge_guessed_is_translated_again_and_stays_fuzzy(translate, path, flags):
    template("The house is small.", "Hello world!")
    translate("--update", path="app.pot", output="de.po")
    Path("de.po").write_text(
        Path("de.po").read_text().replace("Hallo Welt!", "Moin!").replace("#: app.c", "# Checked\n#: app.c")
    )
    template("The house is big.", "Hello world!")
    subprocess.run([needs("msgmerge"), "--quiet", "--update", *flags, "de.po", "app.pot"], check=True)
    assert "1 fuzzy entry was left" in translate(path="de.po", output="copy.po")
    translate("--update", path=path, output="de.po")
    entries = [(one.msgstr, one.fuzzy, one.previous_msgid, "Checked" in one.tcomment) for one in polib.pofile("de.po")]
    assert entries == [("Das Haus ist groß.", True, None, True), ("Moin!", False, None, True)]
    before = everything()
    translate("--update", path=path, output="de.po", models="absent")
    assert everything() == before


def test_xliff_keeps_a_reviewers_target_and_state(translate):
    Path("en.xlf").write_text(samples.SAMPLES["messages.xlf"], "utf-8")
    translate("--update", path="en.xlf", output="{target}.xlf")
    reviewed = re.sub(
        r'<target state="needs[^>]*>Hallo', '<target state="final">Moin', Path("de.xlf").read_text("utf-8")
    )
    Path("de.xlf").write_text(reviewed, "utf-8")
    Path("en.xlf").write_text(samples.SAMPLES["messages.xlf"].replace("Bread", "Wine"), "utf-8")
    assert "1 translated, 2 kept" in translate("--update", path="en.xlf", output="{target}.xlf")
    assert all(words in Path("de.xlf").read_text("utf-8") for words in ('<target state="final">Moin', "Wein"))


def updated(translate, name, source, existing, *flags, changed=None):
    """The output and the summary. With `changed`, those of a second run, on that source."""
    Path("locales/en/app.json").unlink()
    GERMAN.parent.mkdir()
    Path("locales/de", name).write_text(existing, "utf-8")
    for text in filter(None, (source, changed)):
        Path("locales/en", name).write_text(text, "utf-8")
        summary = translate("--update", *flags)
    before = everything()
    translate("--update", *flags, models="absent")
    assert everything() == before
    return Path("locales/de", name).read_text("utf-8"), summary


def android(body, namespace=""):
    return f"<resources{namespace}>{body}</resources>"


def xliff(*units):
    body = "".join(f'<trans-unit id="{number}"{unit}</trans-unit>' for number, unit in enumerate(units))
    return f'<xliff version="1.2"><file source-language="en"><body>{body}</body></file></xliff>'


NEW_UNIT = "><source>Hello world!</source>"
OBSOLETE = '#~ msgid "Gone"\n#~ msgstr "Fort"\n'
PEOPLES_WORK = {
    "a plural form and the translators": (
        "a.json",
        '{"@metadata": {"authors": ["A"]}, "f_one": "A file", "f_other": "{{count}} files", "a": "Hello world!"}',
        '{"@metadata": {"authors": ["B"]}, "f_zero": "Nichts", "f_one": "Eine", "f_other": "Viele", "a": null}',
        ['["B"]', '"f_zero": "Nichts"'],
    ),
    "aliases and nulls": (
        "a.yml",
        "en:\n  a: &a Gate\n  b: *a\n  c:\n  d: Door\n  e: Hello world!\n",
        "de:\n  a: &x Tor\n  b: Pforte\n  c: Nichts\n  d: *x\n",
        ["de:\n  a: &x Tor\n  b: Pforte\n  c: Nichts\n  d: *x\n"],
    ),
    "attributes and namespaces": (
        "a.xml",
        android('<string name="a">Half</string><string name="b">Hello world!</string>'),
        android('<string name="a" formatted="false"><x:g>50 %</x:g></string>', ' xmlns:x="urn:x"'),
        ['formatted="false"><x:g>50 %</x:g>', 'xmlns:x="urn:x"'],
    ),
    "notes, locks and forgotten states": (
        "a.xlf",
        xliff("><source>The  gate</source>", "><source>Door</source>", NEW_UNIT),
        xliff(
            ' translate="no"><source>The gate</source><target>Das Tor</target><note>Agreed</note>',
            '><source>Door</source><target state="new">Pforte</target>',
        ),
        ['translate="no"', "Das Tor</target><note>Agreed</note>", "Pforte"],
    ),
    "obsolete entries": (
        "a.po",
        'msgid "Back"\nmsgstr ""\n\nmsgid "Hello world!"\nmsgstr ""\n',
        f'msgid ""\nmsgstr "Language: de\\n"\n\n{OBSOLETE}\n#~ msgid "Back"\n#~ msgstr "Wieder da"\n',
        [OBSOLETE, '\nmsgstr "Wieder da"'],
    ),
}


@pytest.mark.parametrize(("name", "source", "existing", "kept"), PEOPLES_WORK.values(), ids=PEOPLES_WORK)
def test_adding_a_message_loses_nothing_that_people_did(translate, name, source, existing, kept):
    output, summary = updated(translate, name, source, existing)
    assert all(words in output for words in [*kept, "Hallo Welt!"]) and "Warnings: 0" in summary, output


@pytest.mark.parametrize(
    ("name", "source", "existing"),
    [
        (
            "a.xml",
            android('<string name="a">Hello <b id="1">world</b>!</string>'),
            android('<string name="a">Moin</string>'),
        ),
        ("a.xml", android('<color name="a" id="1"/>'), android('<color name="a" id="1"/>')),
        (
            "a.xlf",
            xliff('><source>Hello <x id="1"/>!</source>'),
            xliff('><source>Hello <x id="1"/>!</source><target>Moin</target>'),
        ),
    ],
    ids=["android", "a copied resource", "xliff"],
)
def test_a_change_of_markup_alone_is_a_change(translate, name, source, existing):
    output, summary = updated(translate, name, source, existing, changed=source.replace('id="1"', 'id="2"'))
    assert 'id="1"' not in output and "replaced" in summary
    assert ("Hallo" in output) == ("Hello" in source)


def test_what_the_model_could_not_translate_is_named_in_every_summary(translate):
    save(SOURCE, {"exit": "出口"})
    translate("--update")
    assert "exit: the model could not translate it" in translate("--update", models="absent")
    save(GERMAN, {"exit": "Ausgang"})
    assert "Warnings: 0" in translate("--update", models="absent")


def test_a_key_that_is_kept_later_or_no_longer(translate):
    for flags, expected in (([], "Hallo Welt!"), (["--keep=hello"], "Hello world!"), ([], "Hallo Welt!")):
        translate("--update", *flags)
        assert load()["hello"] == expected


def test_the_language_is_detected_from_the_whole_file_and_not_from_what_is_new(translate):
    messages = {f"line {number}": f"The committee will publish report {number} next week." for number in range(9)}
    save(SOURCE, messages)
    translate("--update", "--source=auto")
    save(SOURCE, messages | {"dish": "Paella de mariscos con arroz y verduras"})
    assert "1 translated, 9 kept" in translate("--update", "--source=auto")
    assert "Bericht" in load()["line 0"]


def test_one_file_of_a_project_is_not_overwritten_by_itself_either(translate):
    translate("--update")
    save(GERMAN, load() | {"hello": "Moin!"})
    assert "--force" in translate(path=str(SOURCE), output=GERMAN, models="absent", status=1)
    translate("--force", path=str(SOURCE), output=GERMAN)
    assert load()["hello"] == "Hallo Welt!" and "1 written" in translate()


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGHUP, None], ids=["kill -9", "SIGHUP", "two runs at once"])
def test_every_output_has_its_record_however_runs_end(translate, zoo, ending):
    """A run is held up by reading a pipe, once it has written its first outputs."""
    SOURCE.unlink()
    sources = [Path(f"locales/en/{number:02}.json") for number in range(40)]
    for source in sources:
        save(source, ["It costs 10 euros."])
    os.mkfifo("locales/en/z.txt")
    models = zoo.bundle("t5-small", "int8")
    flags = ["--source=en", "--target=de", "--output=locales/{target}", "--update", f"--models={models}"]
    command = [sys.executable, "-m", "dragoman", "translate", "locales/en", *flags]
    with (
        subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)) as process,
        Path("locales/en/z.txt").open("w"),
    ):
        Path("locales/en/z.txt").unlink()
        assert Path("locales/de/00.json").exists()
        if ending:
            process.send_signal(ending)
            process.wait()
        else:
            translate("--update", target="fr")
    for source in sources:
        save(source, ["It costs 99 euros."])
    translate("--update", target="de,fr")
    assert all("99" in load(f"locales/{target}/{source.name}")[0] for source in sources for target in ("de", "fr"))
    assert not list(Path("locales").glob("*.journal"))
